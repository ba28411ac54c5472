#include "connectors/hudi/source/hudi_source.h"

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
            .split_noun = is_stream() ? "Hudi stream" : "file group",
            .backlog_noun = is_stream() ? "commit" : "file slice",
            .bounded = !is_stream() || !scan_->end.empty(),
            .changelog = scan_->gives_deletes,
            .omits_old_rows = scan_->gives_deletes && !scan_->replays};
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

}  // namespace

std::vector<MetadataKey> HudiMetadataKeys() {
  std::vector<MetadataKey> keys;
  for (const Field& column : MetaFields(/*with_operation=*/true)) {
    keys.push_back({.key = column.name, .type = column.type});
  }
  return keys;
}

Result<std::shared_ptr<const Source>> MakeHudiSource(HudiTable table, const TableContext& context,
                                                     const ScanRequest& request) {
  ARROW_ASSIGN_OR_RAISE(source::Scan scan,
                        source::DescribeScan(std::move(table), context, request));
  const auto made = std::make_shared<HudiSource>(std::move(scan));
  // A query over the whole of such a stream keeps each key's last row.
  if (made->traits().bounded && made->traits().omits_old_rows &&
      context.table.definition.primary_key.empty()) {
    return Error("table {} needs a PRIMARY KEY to be a stream with deletes and with '{}'",
                 context.table.name.ToString(), option::kEndCommit.name);
  }
  return made;
}

}  // namespace inlet::hudi
