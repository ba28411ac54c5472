#include "connectors/mysql/table_options.h"

#include <algorithm>

#include "base/log.h"
#include "base/text.h"
#include "connectors/mysql/client_options.h"

namespace inlet::mysql {

const Option<std::string> kServerId({
    .name = "server-id",
    .help = "The reader's id among the server's replicas; of a range, the first. By default a "
            "random one above 2^31.",
});
const Option<std::string> kServerTimeZone({
    .name = "server-time-zone",
    .help = "The zone in which a MySQL TIMESTAMP becomes a wall clock. It must agree with the "
            "server's, which is the default.",
});
const Option<std::string> kChunkKeyColumn({
    .name = "scan.incremental.snapshot.chunk.key-column",
    .help = "For a table without a key: a NOT NULL column by which to cut the snapshot.",
});
const Option<bool> kAppendOnly({
    .name = "scan.read-changelog-as-append-only.enabled",
    .default_value = "false",
    .help =
        "Whether every change is an insert, so that it can go to Hive; see metadata `row_kind`.",
});
const Option<std::string> kOnPurgedBinlog({
    .name = "inlet.mysql.on-purged-binlog",
    .default_value = "fail",
    .choices = {"fail", "snapshot"},
    .help = "What to do if the server no longer has the job's position. `snapshot` reads the "
            "tables again, and deletes from Hudi the rows that are gone.",
});
const Option<std::string> kOnUnloggedChange({
    .name = "inlet.mysql.on-unlogged-change",
    .default_value = "fail",
    .choices = {"fail", "ignore", "snapshot"},
    .help = "What to do when rows change without being logged, as by TRUNCATE or a cascade.",
});

namespace {

const Option<std::string> kDatabaseName({
    .name = "database-name",
    .help = "A regular expression for the databases.",
});
const Option<std::string> kTableName({
    .name = "table-name",
    .help = "One for the tables. Joined by a dot, the two must match all of `database.table`.",
});
const Option<std::string> kStartupMode({
    .name = "scan.startup.mode",
    .default_value = "initial",
    .choices = {"initial", "snapshot", "latest-offset", "earliest-offset", "specific-offset",
                "timestamp"},
    .help = "Where a job without a checkpoint starts. `initial` reads the rows and follows their "
            "changes; `snapshot` ends once it has the rows.",
});
const Option<std::string> kStartupFile({
    .name = "scan.startup.specific-offset.file",
    .help = "The binlog file to start in.",
});
const Option<int64_t> kStartupOffset({
    .name = "scan.startup.specific-offset.pos",
    .help = "The position in it.",
});
const Option<std::string> kStartupGtids({
    .name = "scan.startup.specific-offset.gtid-set",
    .help = "Instead: the transactions to start after.",
});
const Option<int64_t> kSkipEvents({
    .name = "scan.startup.specific-offset.skip-events",
    .default_value = "0",
    .help = "How many events of the first transaction to pass over, from its BEGIN on.",
});
const Option<int64_t> kSkipRows({
    .name = "scan.startup.specific-offset.skip-rows",
    .default_value = "0",
    .help = "How many changes to pass over after those.",
});
const Option<int64_t> kStartupMillis({
    .name = "scan.startup.timestamp-millis",
    .help = "The time to start at. The binlog has whole seconds, so it is rounded down.",
});
const Option<bool> kIncrementalSnapshot({
    .name = "scan.incremental.snapshot.enabled",
    .default_value = "true",
    .help =
        "If false, 'debezium.snapshot.mode' decides where to start. No lock is taken either way.",
});
const Option<std::string> kSnapshotMode({
    .name = "debezium.snapshot.mode",
    .choices = {"initial", "when_needed", "initial_only", "schema_only", "no_data",
                "schema_only_recovery", "never"},
    .help = "As in Flink, only `initial_only` counts, unless the incremental snapshot is off.",
});
const Option<int64_t> kChunkRows({
    .name = "scan.incremental.snapshot.chunk.size",
    .default_value = "8096",
    .help = "The most rows that one query of the snapshot reads.",
});
const Option<int64_t> kPoolSize({
    .name = "connection.pool.size",
    .default_value = "20",
    .help =
        "The most queries that the snapshot runs at once. The job's parallelism also limits them.",
});
const Option<Duration> kHeartbeat({
    .name = "heartbeat.interval",
    .default_value = "30 s",
    .help = "How often an idle server reports its position. It is never more than 1 s.",
});
const Option<bool> kLegacyJson({
    .name = "use.legacy.json.format",
    .default_value = "false",
    .help = "Whether JSON from the binlog lacks the spaces that it has in the snapshot.",
});
const Option<std::string> kBinaryMode({
    .name = "debezium.binary.handling.mode",
    .default_value = "bytes",
    .choices = {"bytes", "base64", "hex"},
    .help = "The form of binary values.",
});
const Option<std::string> kTimeAdjuster({
    .name = "debezium.enable.time.adjuster",
    .choices = {"false"},
    .help = "Years below 100 are always kept as they are.",
});
const Option<std::string> kUnsignedMode({
    .name = "debezium.bigint.unsigned.handling.mode",
    .choices = {"precise", "long"},
    .help = "No effect: the declared type decides.",
});

const Option<std::string> kTimePrecisionMode({
    .name = "debezium.time.precision.mode",
    .choices = {"adaptive_time_microseconds"},
    .help = "Times are always read as with this default.",
});
const Option<std::string> kSkippedOperations({
    .name = "debezium.skipped.operations",
    .help = "The changes in the binlog to leave out, with commas: `c` for inserts, `u` for updates "
            "and `d` for deletes. `t` and `none` leave out nothing.",
});

/// Flink's ways to tune its own snapshot, which has other needs.
const std::vector<OptionSpec>& OptionsWithoutEffect() {
  static const auto options = [] {
    std::vector<OptionSpec> specs;
    for (const char* name :
         {"scan.snapshot.fetch.size", "connect.max-retries", "chunk-meta.group.size",
          "chunk-key.even-distribution.factor.*", "split-key.even-distribution.factor.*",
          "scan.newly-added-table.enabled", "scan.incremental.close-idle-reader.enabled",
          "scan.incremental.snapshot.backfill.skip", "scan.parse.online.schema.changes.enabled",
          "scan.incremental.snapshot.unbounded-chunk-first.enabled",
          "scan.binlog.newly-added-table.enabled", "scan.parallel-deserialize-changelog.*",
          "scan.only.deserialize.captured.tables.changelog.enabled"}) {
      specs.push_back({.name = name, .help = "Accepted, and not needed."});
    }
    return specs;
  }();
  return options;
}

Result<int64_t> GetAtLeast(const Properties& options, const Option<int64_t>& option,
                           int64_t least) {
  ARROW_ASSIGN_OR_RAISE(const int64_t value, options.Get(option));
  if (value >= least) return value;
  return ErrorAt(options.SpanOf(option), "'{}' must be at least {}", option.name, least);
}

/// A comma outside braces and brackets starts another whole pattern, as in Debezium's lists.
std::string AsAlternatives(std::string_view list) {
  std::string pattern;
  int depth = 0;
  for (size_t at = 0; at < list.size(); ++at) {
    if (list[at] == '\\') {
      pattern += list.substr(at++, 2);
    } else if (list[at] == ',' && depth == 0) {
      pattern = std::string(Trim(pattern)) + "|";
      while (list.substr(at + 1).starts_with(' ')) ++at;
    } else {
      depth += list[at] == '{' || list[at] == '[' ? 1 : list[at] == '}' || list[at] == ']' ? -1 : 0;
      pattern += list[at];
    }
  }
  return pattern;
}

Status ReadSkippedOperations(const Properties& options, Capture& capture) {
  for (const std::string& item :
       SplitText(options.GetText(kSkippedOperations.name).value_or(""), ',')) {
    const std::string operation = ToLower(Trim(item));
    if (operation == "c") {
      capture.skips_inserts = true;
    } else if (operation == "u") {
      capture.skips_updates = true;
    } else if (operation == "d") {
      capture.skips_deletes = true;
    } else if (operation != "t" && operation != "none" && !operation.empty()) {
      return ErrorAt(options.SpanOf(kSkippedOperations), "'{}' takes c, u, d, t or none, not '{}'",
                     kSkippedOperations.name, Excerpt(operation));
    }
  }
  return Status::OK();
}

Result<Capture> ReadCapture(const TableContext& context, const ScanRequest& request) {
  const Properties& options = context.table.definition.options;
  ARROW_ASSIGN_OR_RAISE(const std::string database, options.Get(kDatabaseName));
  ARROW_ASSIGN_OR_RAISE(const std::string table, options.Get(kTableName));
  ARROW_RETURN_NOT_OK(Locate(Regex::Compile(database), options.SpanOf(kDatabaseName)));
  ARROW_RETURN_NOT_OK(Locate(Regex::Compile(table), options.SpanOf(kTableName)));
  const std::string regex =
      fmt::format("(?i)\\A(?:{})\\z", AsAlternatives(database + "\\." + table));
  ARROW_ASSIGN_OR_RAISE(Regex pattern, Regex::Compile(regex));
  Capture capture{.sql_name = context.table.name.ToString(),
                  .display_name = context.table.name.name.ToString(),
                  .pattern_text = database + "." + table,
                  .regex_text = regex,
                  .pattern = std::move(pattern),
                  .key = database + "." + table,
                  .columns = request.columns,
                  .takes_added_columns = request.takes_added_columns,
                  .chunk_key_column = options.GetText(kChunkKeyColumn.name).value_or(""),
                  .may_lack_key = context.batch_mode};
  for (const inlet::Column& column : context.table.definition.columns) {
    capture.declared_names.push_back(column.name);
  }
  ARROW_ASSIGN_OR_RAISE(capture.is_append_only, options.Get(kAppendOnly));
  ARROW_RETURN_NOT_OK(ReadSkippedOperations(options, capture));
  ARROW_ASSIGN_OR_RAISE(capture.compacts_logged_json, options.Get(kLegacyJson));
  ARROW_ASSIGN_OR_RAISE(capture.chunk_rows, GetAtLeast(options, kChunkRows, 1));
  if (const std::optional<std::string> zone = options.GetText(kServerTimeZone.name)) {
    ARROW_ASSIGN_OR_RAISE(capture.zone,
                          Locate(TimeZone::Find(*zone), options.SpanOf(kServerTimeZone)));
  }
  ARROW_ASSIGN_OR_RAISE(const std::string form, options.Get(kBinaryMode));
  if (form == "base64") capture.binary_form = Capture::BinaryForm::kBase64;
  if (form == "hex") capture.binary_form = Capture::BinaryForm::kHex;
  return capture;
}

Result<uint32_t> ReadServerId(const Properties& options) {
  const std::optional<std::string> text = options.GetText(kServerId.name);
  if (!text) return 0;
  const std::vector<std::string> ends = SplitText(*text, '-');
  const int64_t first = ParseInteger(Trim(ends.front())).value_or(0);
  const int64_t last = ParseInteger(Trim(ends.back())).value_or(0);
  if (ends.size() <= 2 && first >= 1 && first <= last && last <= UINT32_MAX) return first;
  return ErrorAt(options.SpanOf(kServerId),
                 "'{}' is a number from 1 to {}, or a range such as '5400-5408'", kServerId.name,
                 UINT32_MAX);
}

/// A startup mode is `scan.startup.mode`, unless Debezium's own mode changes it.
struct StartupMode {
  std::string name;
  /// If Debezium's mode is ignored, this is the mode that it stands for.
  std::string ignored;
};

Result<StartupMode> ReadMode(const Properties& options) {
  ARROW_ASSIGN_OR_RAISE(const std::string mode, options.Get(kStartupMode));
  ARROW_ASSIGN_OR_RAISE(const std::optional<std::string> other, options.Find(kSnapshotMode));
  ARROW_ASSIGN_OR_RAISE(const bool is_incremental, options.Get(kIncrementalSnapshot));
  if (!other) return StartupMode{.name = mode};
  const std::string meant = *other == "initial_only"                         ? "snapshot"
                            : *other == "initial" || *other == "when_needed" ? "initial"
                            : *other == "never"                              ? "earliest-offset"
                                                                             : "latest-offset";
  const bool is_in_past = mode == "specific-offset" || mode == "timestamp";
  if (meant == mode || (is_in_past && meant.ends_with("offset"))) return StartupMode{.name = mode};
  if (!is_incremental || (meant == "snapshot" && mode == "initial"))
    return StartupMode{.name = meant};
  return StartupMode{mode, meant};
}

Status ReadSpecificOffset(const Properties& options, Startup& startup) {
  ARROW_ASSIGN_OR_RAISE(startup.skip_events, GetAtLeast(options, kSkipEvents, 0));
  ARROW_ASSIGN_OR_RAISE(startup.skip_rows, GetAtLeast(options, kSkipRows, 0));
  if (const std::optional<std::string> text = options.GetText(kStartupGtids.name)) {
    const std::optional<GtidSet> gtids = GtidSet::Parse(*text);
    if (!gtids) {
      return ErrorAt(options.SpanOf(kStartupGtids),
                     "this is not a set of MySQL's GTIDs, such as "
                     "'24da167c-0c0f-11e8-8442-00059a3c7b00:1-19'");
    }
    startup.mode = Startup::Mode::kGtids;
    startup.gtids = *gtids;
    return Status::OK();
  }
  if (options.FindEntry(kStartupFile) == nullptr || options.FindEntry(kStartupOffset) == nullptr) {
    return ErrorAt(options.SpanOf(kStartupMode), "this mode needs '{}' and '{}', or '{}'",
                   kStartupFile.name, kStartupOffset.name, kStartupGtids.name);
  }
  startup.mode = Startup::Mode::kFilePosition;
  ARROW_ASSIGN_OR_RAISE(startup.file_position.file, options.Get(kStartupFile));
  return GetAtLeast(options, kStartupOffset, 0).Value(&startup.file_position.offset);
}

Status ReadStartup(const Properties& options, bool batch_mode, SourceSpec& spec) {
  ARROW_ASSIGN_OR_RAISE(const StartupMode startup, ReadMode(options));
  const std::string mode = batch_mode ? "snapshot" : startup.name;
  spec.is_bounded = mode == "snapshot";
  spec.captures[0].takes_snapshot = spec.is_bounded || mode == "initial";
  if (mode == "specific-offset") return ReadSpecificOffset(options, spec.startup);
  if (mode == "earliest-offset") spec.startup.mode = Startup::Mode::kEarliest;
  if (mode != "timestamp") return Status::OK();
  spec.startup.mode = Startup::Mode::kTime;
  return Locate(options.Get(kStartupMillis), options.SpanOf(kStartupMode))
      .Value(&spec.startup.epoch_millis);
}

Result<GapPolicy> ReadPolicy(const TableContext& context, const Option<std::string>& option,
                             const SourceSpec& spec) {
  const Properties& options = context.table.definition.options;
  ARROW_ASSIGN_OR_RAISE(const std::string policy, options.Get(option));
  if (policy != "snapshot") return policy == "fail" ? GapPolicy::kFail : GapPolicy::kIgnore;
  // A batch job commits once, so its next run takes a new snapshot anyway.
  if (context.batch_mode) return GapPolicy::kFail;
  if (spec.captures[0].skips_deletes) {
    return ErrorAt(options.SpanOf(option),
                   "'{}' = 'snapshot' would delete the rows that '{}' keeps", option.name,
                   kSkippedOperations.name);
  }
  if (!spec.is_bounded) return GapPolicy::kSnapshot;
  return ErrorAt(options.SpanOf(option), "'{}' = 'snapshot' needs a job that follows the binlog",
                 option.name);
}

std::string MakeMergeKey(const SourceSpec& spec) {
  const Endpoint& at = spec.endpoint;
  const Startup& start = spec.startup;
  return Json{at.host,
              at.port,
              at.user,
              at.tls,
              at.authority,
              at.certificate,
              at.tls_versions,
              at.retrieves_public_key,
              spec.is_bounded,
              spec.on_purged,
              spec.on_unlogged,
              start.mode,
              start.file_position.ToString(),
              start.gtids.ToString(),
              start.epoch_millis,
              start.skip_events,
              start.skip_rows}
      .dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace

OptionList TableOptions() {
  OptionList options = ClientOptions();
  options.insert(options.end(),
                 {&kDatabaseName,   &kTableName,       &kServerId,          &kServerTimeZone,
                  &kStartupMode,    &kStartupFile,     &kStartupOffset,     &kStartupGtids,
                  &kSkipEvents,     &kSkipRows,        &kStartupMillis,     &kIncrementalSnapshot,
                  &kSnapshotMode,   &kChunkRows,       &kChunkKeyColumn,    &kPoolSize,
                  &kHeartbeat,      &kAppendOnly,      &kLegacyJson,        &kBinaryMode,
                  &kTimeAdjuster,   &kUnsignedMode,    &kTimePrecisionMode, &kSkippedOperations,
                  &kOnPurgedBinlog, &kOnUnloggedChange});
  for (const OptionSpec& option : OptionsWithoutEffect()) options.push_back(&option);
  return options;
}

Status WarnOfIgnoredOptions(const Properties& options) {
  ARROW_ASSIGN_OR_RAISE(const StartupMode mode, ReadMode(options));
  if (mode.ignored.empty()) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(const std::optional<std::string> other, options.Find(kSnapshotMode));
  LogWarning("{}: as in Flink, '{}' = '{}' is not consulted, and '{}' is '{}'; set that to '{}'",
             options.SpanOf(kSnapshotMode).ToString(), kSnapshotMode.name, *other,
             kStartupMode.name, mode.name, mode.ignored);
  return Status::OK();
}

Result<SourceSpec> ReadTableOptions(const TableContext& context, const ScanRequest& request) {
  const Properties& options = context.table.definition.options;
  OptionList known = TableOptions();
  ARROW_ASSIGN_OR_RAISE(const bool is_incremental, options.Get(kIncrementalSnapshot));
  ARROW_RETURN_NOT_OK(CheckLibraryKeys(options, known, is_incremental));
  const OptionSpec library_keys[] = {{.name = "debezium.*"}, {.name = "jdbc.properties.*"}};
  known.insert(known.end(), {&library_keys[0], &library_keys[1]});
  std::ranges::copy(CommonTableOptions(), std::back_inserter(known));
  ARROW_RETURN_NOT_OK(options.CheckKeys(known, "connector 'mysql-cdc'"));
  ARROW_RETURN_NOT_OK(options.Find(kTimeAdjuster));
  ARROW_RETURN_NOT_OK(options.Find(kUnsignedMode));
  ARROW_RETURN_NOT_OK(options.Find(kTimePrecisionMode));

  SourceSpec spec;
  ARROW_ASSIGN_OR_RAISE(spec.endpoint, ReadEndpoint(options));
  ARROW_ASSIGN_OR_RAISE(Capture capture, ReadCapture(context, request));
  spec.captures.push_back(std::move(capture));
  ARROW_ASSIGN_OR_RAISE(spec.server_id, ReadServerId(options));
  ARROW_ASSIGN_OR_RAISE(spec.most_connections, GetAtLeast(options, kPoolSize, 1));
  // They also tell that the server is alive, so they cannot be turned off.
  constexpr Duration kLongestHeartbeat{1'000};
  ARROW_ASSIGN_OR_RAISE(const Duration heartbeat, options.Get(kHeartbeat));
  spec.heartbeat =
      heartbeat > Duration(0) ? std::min(heartbeat, kLongestHeartbeat) : kLongestHeartbeat;
  ARROW_RETURN_NOT_OK(ReadStartup(options, context.batch_mode, spec));
  ARROW_ASSIGN_OR_RAISE(spec.on_purged, ReadPolicy(context, kOnPurgedBinlog, spec));
  ARROW_ASSIGN_OR_RAISE(spec.on_unlogged, ReadPolicy(context, kOnUnloggedChange, spec));
  spec.merge_key = MakeMergeKey(spec);
  return spec;
}

}  // namespace inlet::mysql
