#include "connectors/hudi/source/hudi_source.h"

#include <algorithm>

#include "connectors/hudi/source/path_values.h"
#include "connectors/hudi/source/readers.h"
#include "connectors/hudi/table/options.h"
#include "hudi/files/schema.h"

namespace inlet::hudi {
namespace {

class HudiSource : public Source {
 public:
  explicit HudiSource(source::Scan scan) : scan_(std::make_shared<source::Scan>(std::move(scan))) {}

  SourceTraits traits() const override {
    return {.identity = scan_->table.location,
            .startup = !is_stream()           ? ""
                       : scan_->start.empty() ? "the newest commit"
                                              : scan_->start,
            .split_noun = is_stream() ? "Hudi stream" : "file group",
            .backlog_noun = is_stream() ? "commit" : "file slice",
            .bounded = !is_stream() || !scan_->end.empty(),
            .changelog = scan_->gives_deletes,
            .omits_old_rows = scan_->gives_deletes && !scan_->has_old_rows};
  }

  Result<std::unique_ptr<SplitEnumerator>> MakeEnumerator(const ReadContext&) const override {
    return is_stream() ? source::MakeStreamEnumerator(scan_) : source::MakeBoundedEnumerator(scan_);
  }

  Result<std::unique_ptr<SourceReader>> MakeReader(const ReadContext& context) const override {
    return is_stream() ? source::MakeStreamReader(scan_, context)
                       : source::MakeBoundedReader(scan_, context);
  }

 private:
  bool is_stream() const { return scan_->query == source::Query::kStream; }

  std::shared_ptr<const source::Scan> scan_;
};

source::Reading ReadingOf(const TableContext& context) {
  return context.batch_mode ? source::Reading::kUpToNow : source::Reading::kAsDeclared;
}

Result<SourceKey> DescribeKey(const source::Scan& scan) {
  const HudiTable& table = scan.table;
  SourceKey key{.columns = scan.key, .outlives_ttl = true};
  ARROW_ASSIGN_OR_RAISE(key.scope, table.KeyScope());
  std::erase_if(key.scope,
                [&](const std::string& name) { return std::ranges::count(key.columns, name) > 0; });
  if (!key.scope.empty()) key.scope_metadata = kPartitionPathColumn;
  for (const std::string& name : table.partition_fields.value_or(std::vector<std::string>())) {
    const Field* column = table.FindColumn(name);
    if (column != nullptr && source::IsToldByPath(table, *column)) key.carried.push_back(name);
  }
  return key;
}

}  // namespace

std::vector<MetadataKey> HudiMetadataKeys() {
  std::vector<MetadataKey> keys;
  for (const Field& column : MetaFields(/*with_operation=*/true)) {
    keys.push_back({.key = column.name, .type = column.type});
  }
  return keys;
}

Result<SourceInfo> DescribeHudiSource(HudiTable table, const TableContext& context) {
  ARROW_ASSIGN_OR_RAISE(const source::Scan scan,
                        source::DescribeScan(std::move(table), context, {}, ReadingOf(context)));
  SourceInfo info(HudiSource(scan).traits());
  if (!info.changelog) return info;
  info.append_option = fmt::format("'{}' = 'false'", option::kReadDeletes.name);
  ARROW_ASSIGN_OR_RAISE(info.key, DescribeKey(scan));
  info.offers_inserts = scan.offers_inserts;
  return info;
}

Result<std::shared_ptr<const Source>> MakeHudiSource(HudiTable table, const TableContext& context,
                                                     const ScanRequest& request) {
  ARROW_ASSIGN_OR_RAISE(source::Scan scan, source::DescribeScan(std::move(table), context, request,
                                                                ReadingOf(context)));
  return std::make_shared<HudiSource>(std::move(scan));
}

Result<Lookup> MakeHudiLookup(HudiTable table, const TableContext& context,
                              const ScanRequest& request) {
  ARROW_ASSIGN_OR_RAISE(const Duration ttl, table.options.Get(option::kLookupTtl));
  ARROW_ASSIGN_OR_RAISE(source::Scan scan, source::DescribeScan(std::move(table), context, request,
                                                                source::Reading::kCurrentRows));
  return ReloadedLookup{std::make_shared<HudiSource>(std::move(scan)), ttl};
}

}  // namespace inlet::hudi
