#include "connectors/hudi/source/scan.h"

#include <algorithm>

#include "base/text.h"
#include "connectors/hudi/table/option_checks.h"
#include "connectors/hudi/table/options.h"
#include "hudi/files/schema.h"

namespace inlet::hudi::source {
namespace {

constexpr int64_t kMaxCheckSeconds = int64_t{365} * 24 * 3600;

Result<std::string> ReadInstantOption(const Properties& options, const Option<std::string>& bound) {
  ARROW_ASSIGN_OR_RAISE(const std::optional<std::string> value, options.Find(bound));
  if (!value) return "";
  const bool is_start = &bound == &option::kStartCommit;
  if (is_start && EqualsIgnoreCase(*value, kEarliest)) return std::string(kEarliest);
  if (!value->empty() && value->find_first_not_of("0123456789") == std::string::npos) return *value;
  return ErrorAt(options.SpanOf(bound), "option '{}' must be an instant, as yyyyMMddHHmmssSSS{}",
                 bound.name, is_start ? ", or 'earliest'" : "");
}

Status ReadQuery(const Properties& options, Reading reading, Scan* scan) {
  ARROW_ASSIGN_OR_RAISE(scan->start, ReadInstantOption(options, option::kStartCommit));
  ARROW_ASSIGN_OR_RAISE(scan->end, ReadInstantOption(options, option::kEndCommit));
  if (scan->start != kEarliest && !scan->end.empty() && scan->end < scan->start) {
    return ErrorAt(options.SpanOf(option::kEndCommit), "option '{}' is before '{}'",
                   option::kEndCommit.name, option::kStartCommit.name);
  }
  ARROW_ASSIGN_OR_RAISE(const std::string type, options.Get(option::kQueryType));
  ARROW_ASSIGN_OR_RAISE(const bool streaming, options.Get(option::kStreaming));
  if (streaming && type == "read_optimized") {
    return ErrorAt(options.SpanOf(option::kQueryType),
                   "a read_optimized query cannot be a stream; leave out '{}' or '{}'",
                   option::kQueryType.name, option::kStreaming.name);
  }
  if (streaming && reading == Reading::kCurrentRows) {
    scan->start = scan->end = "";
  } else if (streaming && reading == Reading::kUpToNow && scan->end.empty()) {
    if (scan->start == kEarliest) scan->start = "";
    if (!scan->start.empty()) scan->query = Query::kIncremental;
  } else if (streaming) {
    scan->query = Query::kStream;
  } else if (type == "incremental" || !scan->start.empty() || !scan->end.empty()) {
    scan->query = Query::kIncremental;
  } else if (type == "read_optimized") {
    scan->query = Query::kReadOptimized;
  }
  ARROW_ASSIGN_OR_RAISE(const std::string merge_type, options.Get(option::kMergeType));
  ARROW_ASSIGN_OR_RAISE(const std::string on_gap, options.Get(option::kOnGap));
  scan->merges = merge_type != "skip_merge";
  scan->skips_gaps = on_gap == "skip";
  return Status::OK();
}

Status ReadStreamOptions(const Properties& options, Scan* scan) {
  ARROW_ASSIGN_OR_RAISE(const int64_t seconds, options.Get(option::kCheckIntervalSeconds));
  ARROW_ASSIGN_OR_RAISE(scan->commits_limit, options.Find(option::kCommitsLimit));
  if (seconds <= 0 || scan->commits_limit.value_or(1) <= 0) {
    const OptionSpec& bad = seconds <= 0 ? option::kCheckIntervalSeconds : option::kCommitsLimit;
    return ErrorAt(options.SpanOf(bad), "option '{}' must be above 0", bad.name);
  }
  scan->check_interval = std::chrono::seconds(std::min(seconds, kMaxCheckSeconds));
  return options.Get(option::kSkipOverwrite).Value(&scan->skips_overwrites);
}

/// Returns the record key, or nothing if the DDL does not have all its columns.
std::vector<std::string> DeclaredKey(const HudiTable& table) {
  const auto key = table.key_fields.value_or(std::vector{*option::kRecordKey.default_value});
  const auto is_column = [&](const std::string& name) { return table.FindColumn(name) != nullptr; };
  return std::ranges::all_of(key, is_column) ? key : std::vector<std::string>();
}

// The plan cannot wait for the stored table, which may not exist yet, so the DDL decides.
Status ChooseChanges(const ScanRequest& request, Scan* scan) {
  const Properties& options = scan->table.options;
  ARROW_ASSIGN_OR_RAISE(const std::string operation, options.Get(option::kOperation));
  ARROW_ASSIGN_OR_RAISE(const std::string table_type, options.Get(option::kTableType));
  ARROW_ASSIGN_OR_RAISE(const bool changelog, options.Get(option::kChangelog));
  ARROW_ASSIGN_OR_RAISE(const std::optional<bool> asked, options.Find(option::kReadDeletes));
  const bool has_logs = table_type == "MERGE_ON_READ";
  scan->appends = operation == "insert" || operation == "bulk_insert";
  if (!scan->appends) scan->key = DeclaredKey(scan->table);
  const bool may_change = !scan->appends && (has_logs || !scan->key.empty());
  scan->gives_deletes = asked.value_or(may_change && !request.only_inserts);
  // Flink streams a copy-on-write table as inserts, and scripts rely on that.
  scan->offers_inserts = !asked && may_change && (!has_logs || scan->key.empty());
  // The old rows of a copy-on-write table go with its files, long before its kept changes do.
  scan->replays = changelog && scan->gives_deletes && (has_logs || asked);
  // A log has only the old rows that its writer was given, so it takes the script's word for them.
  scan->has_old_rows = scan->appends || (scan->replays && asked);
  scan->stops_at_deletes = !asked && !scan->gives_deletes && request.needs_deletes;
  scan->stops_at_updates = !asked && !scan->gives_deletes && request.needs_updates;
  return Status::OK();
}

Status CheckSupported(const Scan& scan) {
  const Properties& options = scan.table.options;
  const Properties::Entry* cdc = options.FindEntry({.name = "cdc.enabled"});
  if (cdc != nullptr && EqualsIgnoreCase(cdc->value, "true") && scan.query >= Query::kIncremental) {
    return ErrorAt(cdc->value_span,
                   "reading with 'cdc.enabled' is not supported; leave it out, since a stream of "
                   "a table with a key has its updates and deletes anyway");
  }
  ARROW_ASSIGN_OR_RAISE(const bool utc, options.Get(option::kReadUtc));
  if (!utc && DependsOnHostZone(scan.table)) {
    return ErrorAt(options.SpanOf(option::kReadUtc),
                   "'{}' = 'false' is not supported; leave it out, and shift with CONVERT_TZ",
                   option::kReadUtc.name);
  }
  for (const Field& column : scan.table.columns) {
    if (!IsMetaColumn(column.name) || column.type.is_string()) continue;
    return Error("column '{}' of table {} is one of Hudi's own, and must be declared as STRING",
                 column.name, scan.table.name.ToString());
  }
  return Status::OK();
}

}  // namespace

Result<Scan> DescribeScan(HudiTable table, const TableContext& context, const ScanRequest& request,
                          Reading reading) {
  Scan scan{.table = std::move(table),
            .columns = request.columns,
            .partition_filter = request.partition_filter,
            .partition_keys = context.table.definition.partition_keys};
  for (const std::string& key : request.metadata) scan.columns.push_back({key, Type::String()});
  ARROW_RETURN_NOT_OK(ReadQuery(scan.table.options, reading, &scan));
  if (scan.query == Query::kStream) {
    ARROW_RETURN_NOT_OK(ReadStreamOptions(scan.table.options, &scan));
    ARROW_RETURN_NOT_OK(ChooseChanges(request, &scan));
  }
  ARROW_RETURN_NOT_OK(CheckSupported(scan));
  return scan;
}

}  // namespace inlet::hudi::source
