#include "connectors/mysql/mysql_connector.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "connectors/mysql/enumerator.h"
#include "connectors/mysql/reader.h"
#include "connectors/mysql/rows/converter.h"
#include "connectors/mysql/snapshot/worker.h"
#include "connectors/mysql/source_state.h"
#include "connectors/mysql/start/survey.h"
#include "connectors/mysql/table_options.h"
#include "runtime/api/abilities/merging.h"
#include "runtime/api/abilities/schema_evolution.h"
#include "runtime/api/abilities/workers.h"

namespace inlet {
namespace mysql {
namespace {

/// In the order of Metadata.
std::vector<MetadataKey> MetadataKeys() {
  const Type text = Type::String().WithNullable(false);
  return {{"database_name", text},
          {"table_name", text},
          {"op_ts", Type::TimestampLtz(3).WithNullable(false)},
          {"row_kind", text}};
}

std::string DescribeStartup(const SourceSpec& spec) {
  const Startup& startup = spec.startup;
  switch (startup.mode) {
    case Startup::Mode::kEarliest:
      return "earliest-offset";
    case Startup::Mode::kFilePosition:
      return "specific-offset " + startup.file_position.ToString();
    case Startup::Mode::kGtids:
      return "specific-offset " + startup.gtids.ToString();
    case Startup::Mode::kTime:
      return fmt::format("timestamp {}", startup.epoch_millis);
    default:
      return spec.captures[0].takes_snapshot ? "a snapshot" : "latest-offset";
  }
}

SourceTraits TraitsOf(const SourceSpec& spec) {
  std::set<std::string> patterns;
  for (const Capture& capture : spec.captures) patterns.insert(capture.pattern_text);
  return {.identity = fmt::format("{}{}", kIdentityStart, fmt::join(patterns, ";")),
          .startup = DescribeStartup(spec),
          .split_noun = "MySQL stream",
          .backlog_noun = "byte",
          .bounded = spec.is_bounded,
          .changelog = !spec.captures[0].is_append_only};
}

class MysqlSource : public Source,
                    public SupportsMerging,
                    public SupportsSchemaEvolution,
                    public SupportsSnapshots,
                    public SupportsSurvey,
                    public SupportsWorkers {
 public:
  explicit MysqlSource(SourceSpec spec) : spec_(std::make_shared<SourceSpec>(std::move(spec))) {}

  SourceTraits traits() const override { return TraitsOf(*spec_); }

  Result<std::unique_ptr<SplitEnumerator>> MakeEnumerator(const ReadContext&) const override {
    return MakeMysqlEnumerator(spec_);
  }

  Result<std::unique_ptr<SourceReader>> MakeReader(const ReadContext& context) const override {
    return MakeMysqlReader(spec_, context);
  }

  Result<std::unique_ptr<SourceReader>> MakeWorker(const ReadContext& context) const override {
    return MakeSnapshotWorker(spec_, context);
  }

  std::string merge_key() const override { return spec_->merge_key; }

  Result<std::shared_ptr<const Source>> Merge(
      const std::vector<std::shared_ptr<const Source>>& tables, bool is_extra) const override {
    SourceSpec merged = *spec_;
    merged.captures.clear();
    std::map<std::string, int> seen;
    for (const auto& table : tables) {
      const SourceSpec& spec = *static_cast<const MysqlSource&>(*table).spec_;
      Capture& capture = merged.captures.emplace_back(spec.captures[0]);
      if (const int count = ++seen[capture.key]; count > 1)
        capture.key += fmt::format("#{}", count);
      if (merged.server_id == 0) merged.server_id = spec.server_id;
    }
    // Two readers with one server id would cut each other off.
    if (is_extra) merged.server_id = 0;
    return std::make_shared<MysqlSource>(std::move(merged));
  }

  Result<std::unique_ptr<SourceSurvey>> Survey() const override { return SurveyTables(spec_); }

  Result<std::vector<Split>> MergePositions(
      const std::vector<std::vector<Split>>& tables) const override {
    return MergeCapturePositions(*spec_, tables);
  }

  Json SelectTables(const Json& position, const std::vector<size_t>& tables) const override {
    return SelectCaptures(*spec_, position, tables);
  }

  SnapshotTraits snapshot_traits() const override {
    const Capture& capture = spec_->captures[0];
    SnapshotTraits traits{.mirrors_tables = !capture.is_append_only && !capture.skips_deletes,
                          .starts_with_snapshot = capture.takes_snapshot};
    for (const auto& [policy, option] : {std::pair(spec_->on_unlogged, &kOnUnloggedChange),
                                         std::pair(spec_->on_purged, &kOnPurgedBinlog)}) {
      if (policy != GapPolicy::kSnapshot) continue;
      traits.resnapshot_option = fmt::format("'{}' = 'snapshot'", option->name);
    }
    return traits;
  }

  SnapshotState FindSnapshot(const std::vector<Split>& splits, size_t table) const override {
    if (splits.empty()) return {};
    return SourceState::SnapshotOf(splits[0].position, spec_->captures[table].key);
  }

  Result<AddedColumns> FindAddedColumns(const std::vector<Split>& splits) const override {
    AddedColumns added;
    if (splits.empty()) return added;
    ARROW_ASSIGN_OR_RAISE(SourceState state, SourceState::Parse(splits[0].position));
    for (const Capture& capture : spec_->captures) {
      for (const Column& column : state.captures[capture.key].added) {
        const auto is_it = [&](const std::string& name) {
          return SameColumnName(name, column.name);
        };
        if (std::ranges::any_of(capture.declared_names, is_it)) continue;
        added[capture.sql_name].push_back({column.name, *NaturalType(column)});
      }
    }
    return added;
  }

 private:
  const std::shared_ptr<const SourceSpec> spec_;
};

class MysqlConnector : public Connector {
 public:
  std::string name() const override { return "mysql-cdc"; }
  std::string summary() const override {
    return "Reads the rows of MySQL tables, and then their changes from the binlog.";
  }
  OptionList options() const override { return TableOptions(); }

  Result<std::vector<MetadataKey>> ListMetadata(const TableContext&) const override {
    return MetadataKeys();
  }

  Result<SourceInfo> DescribeSource(const TableContext& context) const override {
    ARROW_ASSIGN_OR_RAISE(const SourceSpec spec, ReadTableOptions(context, {}));
    ARROW_RETURN_NOT_OK(WarnOfIgnoredOptions(context.table.definition.options));
    SourceInfo info(TraitsOf(spec));
    info.append_option = fmt::format("'{}'", kAppendOnly.name);
    info.follows_added_columns = !spec.is_bounded;
    return info;
  }

  Result<std::shared_ptr<const Source>> MakeSource(const TableContext& context,
                                                   const ScanRequest& request) const override {
    ARROW_ASSIGN_OR_RAISE(SourceSpec spec, ReadTableOptions(context, request));
    const std::vector<MetadataKey> keys = MetadataKeys();
    for (const std::string& key : request.metadata) {
      const auto index = std::ranges::find(keys, key, &MetadataKey::key) - keys.begin();
      spec.captures[0].metadata.push_back(static_cast<Metadata>(index));
    }
    return std::make_shared<MysqlSource>(std::move(spec));
  }
};

}  // namespace
}  // namespace mysql

std::unique_ptr<Connector> MakeMysqlCdcConnector() {
  return std::make_unique<mysql::MysqlConnector>();
}

}  // namespace inlet
