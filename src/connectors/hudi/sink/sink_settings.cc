#include "connectors/hudi/sink/sink_settings.h"

#include <algorithm>
#include <map>
#include <thread>

#include "base/text.h"
#include "connectors/hudi/table/option_checks.h"
#include "connectors/hudi/table/options.h"

namespace inlet::hudi {
namespace {

using Overwrite = SinkSettings::Overwrite;

Result<int64_t> GetMegabytes(const Properties& options, const Option<int64_t>& option) {
  ARROW_ASSIGN_OR_RAISE(const int64_t megabytes, options.Get(option));
  return megabytes << 20;
}

// Scripts ask for tasks by the size of a cluster. More threads than cores only cost memory.
int LimitThreads(int64_t wanted) {
  return static_cast<int>(
      std::min<int64_t>(wanted, std::max(std::thread::hardware_concurrency(), 2U)));
}

Status ReadOperation(const WriteRequest& request, SinkSettings& settings) {
  const Properties& options = settings.table.options;
  ARROW_ASSIGN_OR_RAISE(std::string operation, options.Get(option::kOperation));
  if (request.overwrite) {
    ARROW_ASSIGN_OR_RAISE(const std::string mode, options.Get(option::kOverwriteMode));
    const bool is_partial = !request.static_partition.empty() || mode == "DYNAMIC";
    operation = is_partial ? "insert_overwrite" : "insert_overwrite_table";
  }
  settings.operation = ToUpper(operation);
  if (operation == "insert_overwrite") settings.overwrite = Overwrite::kWrittenPartitions;
  if (operation == "insert_overwrite_table") settings.overwrite = Overwrite::kTable;
  // From here on the table's options say what is done.
  settings.table.options.Set(option::kOperation.name, operation, {},
                             options.SpanOf(option::kOperation));

  WriteConfig& writing = settings.writing;
  ARROW_ASSIGN_OR_RAISE(const bool precombine, options.Get(option::kPrecombine));
  ARROW_ASSIGN_OR_RAISE(const bool cluster, options.Get(option::kInsertCluster));
  writing.replaces = settings.overwrite != Overwrite::kNothing;
  writing.appends = writing.replaces ? !precombine : operation != "upsert";
  writing.appends_to_small_files = operation == "insert" && cluster;
  writing.precombines = writing.appends_to_small_files && precombine;
  writing.replaces_table = settings.overwrite == Overwrite::kTable;
  if (writing.replaces && !request.bounded) {
    return ErrorAt(options.SpanOf(option::kOperation),
                   "overwriting table {} needs an input that ends", settings.table.name.ToString());
  }
  if (request.changelog && writing.appends) {
    return ErrorAt(options.SpanOf(option::kOperation),
                   "the query gives updates and deletes, but table {} only adds rows, as its "
                   "operation is '{}'; use 'upsert'",
                   settings.table.name.ToString(), operation);
  }
  return Status::OK();
}

Status ReadFileSizes(const Properties& options, WriteConfig& writing) {
  ARROW_ASSIGN_OR_RAISE(const int64_t max_bytes, GetMegabytes(options, option::kMaxFileMegabytes));
  ARROW_ASSIGN_OR_RAISE(const auto exact_bytes, options.Find(option::kMaxFileBytes));
  writing.max_file_bytes = exact_bytes.value_or(max_bytes);
  ARROW_ASSIGN_OR_RAISE(const int64_t small_bytes, options.Get(option::kSmallFileBytes));
  writing.small_file_bytes = std::min(small_bytes, writing.max_file_bytes);
  ARROW_ASSIGN_OR_RAISE(writing.base_file.row_group_bytes,
                        GetMegabytes(options, option::kRowGroupMegabytes));
  ARROW_ASSIGN_OR_RAISE(writing.base_file.page_bytes,
                        GetMegabytes(options, option::kPageMegabytes));
  // A block is held whole, by the writer and by every reader, so Flink's 128 MB is only a limit.
  ARROW_ASSIGN_OR_RAISE(const int64_t block_bytes,
                        GetMegabytes(options, option::kLogBlockMegabytes));
  writing.log_block_bytes = std::min(writing.log_block_bytes, block_bytes);
  ARROW_ASSIGN_OR_RAISE(const std::string codec, options.Get(option::kCodec));
  ARROW_ASSIGN_OR_RAISE(writing.base_file.compression,
                        Locate(ParseBaseFileCodec(codec), options.SpanOf(option::kCodec)));
  return Status::OK();
}

Status ReadPolicies(const Properties& options, ServicePolicies& policies) {
  using Trigger = CompactionPolicy::Trigger;
  static const std::map<std::string, Trigger> triggers = {
      {"num_commits", Trigger::kCommits},
      {"num_commits_after_last_request", Trigger::kCommitsAfterRequest},
      {"time_elapsed", Trigger::kTime},
      {"num_and_time", Trigger::kCommitsAndTime},
      {"num_or_time", Trigger::kCommitsOrTime}};
  CompactionPolicy& compaction = policies.compaction;
  ARROW_ASSIGN_OR_RAISE(compaction.enabled, options.Get(option::kCompactionSchedule));
  ARROW_ASSIGN_OR_RAISE(const std::string trigger, options.Get(option::kCompactionTrigger));
  compaction.trigger = triggers.at(trigger);
  ARROW_ASSIGN_OR_RAISE(compaction.delta_commits, options.Get(option::kCompactionCommits));
  ARROW_ASSIGN_OR_RAISE(compaction.delta_seconds, options.Get(option::kCompactionSeconds));
  ARROW_ASSIGN_OR_RAISE(compaction.target_io_bytes,
                        GetMegabytes(options, option::kCompactionTargetMegabytes));

  using Keep = CleanPolicy::Keep;
  static const std::map<std::string, Keep> keeps = {
      {"KEEP_LATEST_COMMITS", Keep::kCommits},
      {"KEEP_LATEST_FILE_VERSIONS", Keep::kFileVersions},
      {"KEEP_LATEST_BY_HOURS", Keep::kHours}};
  CleanPolicy& clean = policies.clean;
  ARROW_ASSIGN_OR_RAISE(clean.enabled, options.Get(option::kClean));
  ARROW_ASSIGN_OR_RAISE(const std::string keep, options.Get(option::kCleanPolicy));
  clean.keep = keeps.at(keep);
  ARROW_ASSIGN_OR_RAISE(clean.commits, options.Get(option::kRetainCommits));
  ARROW_ASSIGN_OR_RAISE(clean.file_versions, options.Get(option::kRetainVersions));
  ARROW_ASSIGN_OR_RAISE(clean.hours, options.Get(option::kRetainHours));

  const bool says_what_to_keep = std::ranges::any_of(
      OptionList{&option::kCleanPolicy, &option::kRetainCommits, &option::kRetainVersions,
                 &option::kRetainHours},
      [&](const OptionSpec* option) { return options.FindEntry(*option) != nullptr; });
  ARROW_ASSIGN_OR_RAISE(const auto changes, options.Find(option::kRetainChanges));
  clean.change_millis = changes.value_or(std::chrono::hours(says_what_to_keep ? 0 : 6)).count();

  ArchivePolicy& archive = policies.archive;
  ARROW_ASSIGN_OR_RAISE(archive.min_commits, options.Get(option::kArchiveMinCommits));
  ARROW_ASSIGN_OR_RAISE(archive.max_commits, options.Get(option::kArchiveMaxCommits));
  // A script for Hudi 0.10, whose default minimum was lower, may set only the maximum.
  if (options.FindEntry(option::kArchiveMinCommits) == nullptr) {
    archive.min_commits = std::clamp<int64_t>(archive.max_commits - 10, 1, archive.min_commits);
  }
  if (archive.max_commits > archive.min_commits) return Status::OK();
  return ErrorAt(options.SpanOf(option::kArchiveMinCommits), "'{}' ({}) must be above '{}' ({})",
                 option::kArchiveMaxCommits.name, archive.max_commits,
                 option::kArchiveMinCommits.name, archive.min_commits);
}

Status ReadTakeOver(const Properties& options, TakeOver& take_over) {
  ARROW_ASSIGN_OR_RAISE(const auto keeps_metadata, options.Find(option::kMetadataTable));
  take_over.drops_metadata_table = keeps_metadata == false;
  ARROW_ASSIGN_OR_RAISE(const auto list, options.Find(option::kTakeOver));
  for (const std::string& item : SplitFieldList(list.value_or(""))) {
    if (EqualsIgnoreCase(item, "all")) {
      take_over.all_writes = true;
    } else if (IsInstantTime(item)) {
      take_over.instants.insert(item);
    } else {
      return ErrorAt(options.SpanOf(option::kTakeOver),
                     "option '{}' takes instants, as yyyyMMddHHmmssSSS, or 'all'",
                     option::kTakeOver.name);
    }
  }
  return Status::OK();
}

}  // namespace

Result<WriteLayout> SinkSettings::ResolveLayout() const {
  ARROW_ASSIGN_OR_RAISE(WriteLayout layout, ResolveWriteLayout(table));
  if (layout.keys.buckets > 0 && needs_no_router()) {
    return Error("the Hudi table at {} has the bucket index; give table {} 'index.type' = 'BUCKET'",
                 table.location, table.name.ToString());
  }
  if (sync) ARROW_RETURN_NOT_OK(CheckHiveSync(*sync, ToSyncedTable(layout)));
  return layout;
}

int SinkSettings::WriteThreads(int task_count) const {
  return LimitThreads(write_tasks.value_or(task_count));
}

Result<SinkSettings> MakeSinkSettings(HudiTable table, const TableContext& context,
                                      const WriteRequest& request) {
  table.takes_changes = request.changelog;
  ARROW_RETURN_NOT_OK(CheckWriteOptions(table));
  ARROW_RETURN_NOT_OK(CheckDeclaredLayout(table));
  SinkSettings settings{.table = std::move(table),
                        .takes_added_columns = request.takes_added_columns};
  const Properties& options = settings.table.options;
  WriteConfig& writing = settings.writing;
  writing.declared = settings.table.columns;
  ARROW_RETURN_NOT_OK(ReadOperation(request, settings));
  ARROW_RETURN_NOT_OK(ReadFileSizes(options, writing));
  ARROW_ASSIGN_OR_RAISE(const std::string deletes, options.Get(option::kDeleteBlock));
  writing.delete_encoding = deletes == "avro" ? DeleteEncoding::kAvro : DeleteEncoding::kKryo;
  ARROW_ASSIGN_OR_RAISE(const auto new_keys, options.Find(option::kNewKeys));
  // Flink's streaming read drops the deletes of a file group that has a new base file.
  if (new_keys || !request.changelog) writing.inserts_to_base_files = new_keys != "log";
  ARROW_ASSIGN_OR_RAISE(writing.global_index, options.Get(option::kGlobalIndex));
  ARROW_ASSIGN_OR_RAISE(const std::string index, options.Get(option::kIndexType));
  settings.declares_buckets = index == "BUCKET";
  // Flink takes Spark's partitioned indexes for its global one, which may not be what was meant.
  const bool names_global_index =
      settings.table.Sets(option::kIndexType) &&
      (index.starts_with("GLOBAL_") || index == "RECORD_INDEX" || index == "FLINK_STATE");
  writing.is_index_assumed = !settings.table.Sets(option::kGlobalIndex) && !names_global_index;
  ARROW_ASSIGN_OR_RAISE(settings.rows_per_second, options.Get(option::kRateLimit));

  ARROW_ASSIGN_OR_RAISE(settings.write_tasks, options.Find(option::kWriteTasks));

  ARROW_RETURN_NOT_OK(ReadPolicies(options, settings.policies));
  ARROW_RETURN_NOT_OK(ReadTakeOver(options, settings.take_over));
  writing.keeps_changes =
      settings.policies.clean.enabled && settings.policies.clean.change_millis > 0;
  ARROW_ASSIGN_OR_RAISE(const bool compacts, options.Get(option::kCompactionAsync));
  // An overwrite commits once, and so can neither wait for a compaction nor be told from its
  // repeat.
  settings.compacts = compacts && !writing.replaces;
  if (writing.replaces) settings.policies.compaction.enabled = false;
  ARROW_ASSIGN_OR_RAISE(const int64_t compaction_tasks, options.Get(option::kCompactionTasks));
  settings.compaction_threads = LimitThreads(compaction_tasks);

  ARROW_ASSIGN_OR_RAISE(settings.sync, ReadHiveSyncSettings(context.table));
  return settings;
}

SyncedTable ToSyncedTable(const WriteLayout& layout) {
  SyncedTable synced{.location = layout.table.uri,
                     .merge_on_read = layout.table.config.type == TableType::kMergeOnRead,
                     .columns = layout.schema.fields(),
                     .has_operation = layout.schema.has_operation(),
                     .partition_fields = layout.keys.partition_fields,
                     .hive_style = layout.keys.hive_style,
                     .url_encoded = layout.keys.url_encode};
  synced.key_generator = layout.table.config.key_generator;
  return synced;
}

}  // namespace inlet::hudi
