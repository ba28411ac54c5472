#include "connectors/hudi/table/options.h"

#include <limits>

#include "hudi/services/take_over.h"

namespace inlet::hudi::option {

const Option<std::string> kPath(
    {.name = "path",
     .help = "The table's directory. A sink creates the table there if there is none."});
const Option<std::string> kTableType(
    {.name = "table.type",
     .old_names = {"hoodie.table.type"},
     .default_value = "COPY_ON_WRITE",
     .choices = {"COPY_ON_WRITE", "MERGE_ON_READ"},
     .help = "Whether a change rewrites its base file, or goes to a log that is compacted later."});
const Option<std::string> kTableName(
    {.name = "hoodie.table.name",
     .help = "The name recorded in a new table. By default, its name in SQL."});
const Option<std::string> kDatabaseName({.name = "hoodie.database.name",
                                         .help = "The database recorded in a new table."});
const Option<int64_t> kTableVersion(
    {.name = "hoodie.write.table.version",
     .old_names = {"write.table.version", "hoodie.table.version"},
     .default_value = "6",
     .help = "The version of a new table: 6, or 3 for Hudi 0.11.0 readers and writers older than "
             "0.14. An existing table keeps its own."});
const Option<std::string> kRecordKey(
    {.name = "hoodie.datasource.write.recordkey.field",
     .default_value = "uuid",
     .help = "The key's columns, with commas. A PRIMARY KEY overrides it."});
const Option<std::string> kPartitionFields(
    {.name = "hoodie.datasource.write.partitionpath.field",
     .help = "The partition columns, with commas. PARTITIONED BY overrides it."});
const Option<bool> kHiveStyle(
    {.name = "hoodie.datasource.write.hive_style_partitioning",
     .old_names = {"write.partition.hive_style"},
     .default_value = "false",
     .help = "Names a partition's folder `column=value`, not just `value`."});
const Option<bool> kUrlEncode({.name = "hoodie.datasource.write.partitionpath.urlencode",
                               .old_names = {"write.partition.url_encode"},
                               .default_value = "false",
                               .help = "Escapes `/`, `:` and the like in partition values."});
const Option<std::string> kPartitionFormat(
    {.name = "write.partition.format",
     .help = "The pattern for a lone TIMESTAMP or DATE partition column. By default `yyyyMMddHH` "
             "or `yyyyMMdd`."});
const Option<std::string> kDefaultPartitionName(
    {.name = "partition.default_name",
     .default_value = "__HIVE_DEFAULT_PARTITION__",
     .help = "The folder name that a reader takes for NULL. As in Flink, it does not change what "
             "is written."});
const Option<std::string> kKeyGeneratorClass(
    {.name = "hoodie.datasource.write.keygenerator.class",
     .help = "One of Hudi's Simple, Complex and Nonpartitioned generators. By default it follows "
             "from the key and the partition columns."});
const Option<std::string> kKeyGeneratorType(
    {.name = "hoodie.datasource.write.keygenerator.type",
     .help = "The same by type: `SIMPLE`, `COMPLEX` or `NON_PARTITION`."});
const Option<std::string> kGeneratorFormat(
    {.name = "hoodie.keygen.timebased.output.dateformat",
     .old_names = {"hoodie.deltastreamer.keygen.timebased.output.dateformat"},
     .help = "Replaces `write.partition.format` where the script names the generator's class."});
const Option<std::string> kGeneratorZone(
    {.name = "hoodie.keygen.timebased.timezone",
     .old_names = {"hoodie.deltastreamer.keygen.timebased.timezone",
                   "hoodie.keygen.timebased.output.timezone",
                   "hoodie.deltastreamer.keygen.timebased.output.timezone"},
     .help = "The zone of a formatted partition path. Any but UTC is refused."});
const Option<bool> kTimestampsAsText(
    {.name = "hoodie.datasource.write.keygenerator.consistent.logical.timestamp.enabled",
     .default_value = "false",
     .help = "Whether a TIMESTAMP in a key or an unformatted path is its text in the host's zone, "
             "rather than its stored number."});
const Option<std::string> kPrecombineField(
    {.name = "ordering.fields",
     .old_names = {"precombine.field", "write.precombine.field",
                   "hoodie.datasource.write.precombine.field"},
     .default_value = "ts",
     .help = "Of two rows with one key, the one with the higher value here wins. With "
             "`no_precombine`, or `ts` and no such column, the later row wins. So it does in a "
             "change stream, unless the script sets this or an event-time payload."});
const Option<std::string> kPayloadClass(
    {.name = "payload.class",
     .old_names = {"write.payload.class", "hoodie.datasource.write.payload.class",
                   "hoodie.compaction.payload.class"},
     .default_value = "org.apache.hudi.common.model.EventTimeAvroPayload",
     .help = "With this one or `DefaultHoodieRecordPayload` a late row loses to the stored one; "
             "with `OverwriteWithLatestAvroPayload` it wins. Others are refused."});
const Option<std::string> kMergeMode(
    {.name = "hoodie.write.record.merge.mode",
     .old_names = {"write.merge.mode", "hoodie.record.merge.mode"},
     .choices = {"EVENT_TIME_ORDERING", "COMMIT_TIME_ORDERING"},
     .help = "Hudi 1's name for the payload class. With commit time the later row always wins."});
const Option<std::string> kTimelineZone(
    {.name = "hoodie.table.timeline.timezone",
     .default_value = "LOCAL",
     .choices = {"LOCAL", "UTC"},
     .help = "The zone in which a new table's instants are named."});
const Option<bool> kChangelog({.name = "changelog.enabled",
                               .default_value = "false",
                               .help = "Keeps every change of a row in a merge-on-read table's "
                                       "logs, with its kind, until compaction."});

const Option<std::string> kOperation({.name = "write.operation",
                                      .default_value = "upsert",
                                      .choices = {"upsert", "insert", "bulk_insert",
                                                  "insert_overwrite", "insert_overwrite_table"},
                                      .help = "An upsert replaces the row with the same key. The "
                                              "others add rows without looking at keys."});
const Option<bool> kPrecombine(
    {.name = "write.precombine",
     .old_names = {"write.insert.drop.duplicates"},
     .default_value = "false",
     .help = "Whether INSERT OVERWRITE, or a commit of an insert with "
             "`write.insert.cluster`, keeps only the winner of each key. An upsert always does."});
const Option<bool> kInsertCluster(
    {.name = "write.insert.cluster",
     .default_value = "false",
     .help =
         "An insert into a copy-on-write table fills small files instead of starting new ones."});
const Option<int64_t> kWriteTasks(
    {.name = "write.tasks",
     .help =
         "The threads that write file groups at a checkpoint. By default, `parallelism.default`."});
const Option<int64_t> kRateLimit({.name = "write.rate.limit",
                                  .default_value = "0",
                                  .help = "The most rows written in a second, shared evenly among "
                                          "the job's tasks; 0 for no limit."});
const Option<int64_t> kMaxFileMegabytes(
    {.name = "write.parquet.max.file.size",
     .default_value = "120",
     .help = "The size in MB at which a file group takes no more new keys."});
const Option<int64_t> kMaxFileBytes({.name = "hoodie.parquet.max.file.size",
                                     .help = "The same in bytes. It overrides the other."});
const Option<int64_t> kSmallFileBytes(
    {.name = "hoodie.parquet.small.file.limit",
     .default_value = "104857600",
     .help = "New keys go to file groups smaller than this many bytes before new groups start. "
             "Unless it is set, "
             "a merge-on-read table rewrites only those under 32 MB for them."});
const Option<int64_t> kRowGroupMegabytes(
    {.name = "write.parquet.block.size",
     .default_value = "120",
     .help = "The size of a Parquet row group in MB, if memory allows."});
const Option<int64_t> kPageMegabytes({.name = "write.parquet.page.size",
                                      .default_value = "1",
                                      .help = "The size of a Parquet page in MB."});
const Option<int64_t> kLogBlockMegabytes(
    {.name = "write.log_block.size",
     .default_value = "128",
     .help = "The size of a log block in MB, if memory allows."});
const Option<std::string> kCodec(
    {.name = "hoodie.parquet.compression.codec",
     .default_value = "snappy",
     .help = "The compression of base files, such as `snappy`, `gzip` or `zstd`."});
const Option<std::string> kDeleteBlock(
    {.name = "inlet.write.delete-block",
     .default_value = "kryo",
     .choices = {"kryo", "avro"},
     .help = "How a merge-on-read table logs deletes. Every Java release of Hudi reads the first; "
             "0.14 and later, and hudi-rs, the second."});
const Option<std::string> kNewKeys(
    {.name = "inlet.write.new-keys",
     .choices = {"log", "base-file"},
     .help =
         "Where a merge-on-read table puts a new key of an existing file group. Spark's writers "
         "find no key in a log, and Flink's streams miss deletes beside a new base file. By "
         "default `log` for a change stream, unless Spark made the table; else `base-file`."});
const Option<std::string> kOverwriteMode(
    {.name = "write.partition.overwrite.mode",
     .default_value = "STATIC",
     .choices = {"STATIC", "DYNAMIC"},
     .help = "Whether INSERT OVERWRITE without a PARTITION clause replaces the whole table, or "
             "only the partitions that get rows."});

const Option<std::string> kTakeOver(
    {.name = kTakeOverOption,
     .help = "The pending instants, with commas, of other programs that have stopped for good. "
             "Their writes and clusterings are rolled back, and their compactions are run. `all` "
             "stands for every pending write that is no table service."});
const Option<bool> kMetadataTable(
    {.name = "metadata.enabled",
     .old_names = {"hoodie.metadata.enable"},
     .help = "Inlet keeps no metadata table. `false` lets it delete the one that a table has."});

const Option<std::string> kIndexType(
    {.name = "index.type",
     .old_names = {"hoodie.index.type"},
     .default_value = "FLINK_STATE",
     .choices = {"FLINK_STATE", "BUCKET", "BLOOM", "GLOBAL_BLOOM", "SIMPLE", "GLOBAL_SIMPLE",
                 "INMEMORY", "RECORD_INDEX"},
     .help = "A key finds its file group by its hash with `BUCKET`, and otherwise through an index "
             "that is rebuilt from the table."});
const Option<bool> kGlobalIndex(
    {.name = "index.global.enabled",
     .default_value = "true",
     .help =
         "A key whose partition changes leaves the old one. The bucket index is never global."});
const Option<int64_t> kBucketCount(
    {.name = "hoodie.bucket.index.num.buckets",
     .default_value = "4",
     .help = "The buckets in each partition. It must never change."});
const Option<std::string> kBucketFields(
    {.name = "hoodie.bucket.index.hash.field",
     .help = "The key columns that choose the bucket. By default, all."});

const Option<bool> kCompactionSchedule({.name = "compaction.schedule.enabled",
                                        .default_value = "true",
                                        .help = "Plans compactions of a merge-on-read table."});
const Option<bool> kCompactionAsync(
    {.name = "compaction.async.enabled",
     .default_value = "true",
     .help = "Runs the plans in the background. If not, they are left to another program."});
const Option<int64_t> kCompactionTasks({.name = "compaction.tasks",
                                        .default_value = "1",
                                        .help = "The threads that compact."});
const Option<std::string> kCompactionTrigger(
    {.name = "compaction.trigger.strategy",
     .old_names = {"hoodie.compact.inline.trigger.strategy"},
     .default_value = "num_commits",
     .choices = {"num_commits", "num_commits_after_last_request", "time_elapsed", "num_and_time",
                 "num_or_time"},
     .help = "Which of the next two options makes a compaction due."});
const Option<int64_t> kCompactionCommits({.name = "compaction.delta_commits",
                                          .old_names = {"hoodie.compact.inline.max.delta.commits"},
                                          .default_value = "5",
                                          .help = "Commits since the last compaction."});
const Option<int64_t> kCompactionSeconds({.name = "compaction.delta_seconds",
                                          .old_names = {"hoodie.compact.inline.max.delta.seconds"},
                                          .default_value = "3600",
                                          .help = "Seconds since the last compaction."});
const Option<int64_t> kCompactionTargetMegabytes(
    {.name = "compaction.target_io",
     .old_names = {"hoodie.compaction.target.io"},
     .default_value = "512000",
     .help = "The most MB that one compaction reads and writes."});
const Option<bool> kClean({.name = "clean.async.enabled",
                           .old_names = {"hoodie.clean.async.enabled"},
                           .default_value = "true",
                           .help = "Deletes old versions of files."});
const Option<std::string> kCleanPolicy(
    {.name = "clean.policy",
     .old_names = {"hoodie.clean.policy", "hoodie.cleaner.policy"},
     .default_value = "KEEP_LATEST_COMMITS",
     .choices = {"KEEP_LATEST_COMMITS", "KEEP_LATEST_FILE_VERSIONS", "KEEP_LATEST_BY_HOURS"},
     .help = "Which of the next three options says what cleaning keeps."});
const Option<int64_t> kRetainCommits({.name = "clean.retain_commits",
                                      .old_names = {"hoodie.clean.commits.retained",
                                                    "hoodie.cleaner.commits.retained"},
                                      .default_value = "30",
                                      .help = "The newest commits that stay readable."});
const Option<int64_t> kRetainVersions({.name = "clean.retain_file_versions",
                                       .old_names = {"hoodie.clean.fileversions.retained",
                                                     "hoodie.cleaner.fileversions.retained"},
                                       .default_value = "5",
                                       .help = "The versions kept of each file group."});
const Option<int64_t> kRetainHours({.name = "clean.retain_hours",
                                    .old_names = {"hoodie.clean.hours.retained",
                                                  "hoodie.cleaner.hours.retained"},
                                    .default_value = "24",
                                    .help = "The hours for which a commit stays readable."});
const Option<Duration> kRetainChanges(
    {.name = "inlet.clean.retain-changes",
     .help = "How long each commit's changes stay readable for Inlet's streams once cleaning has "
             "taken its files. By default 6 h, or 0 if the script says what cleaning keeps."});
const Option<int64_t> kArchiveMinCommits(
    {.name = "archive.min_commits",
     .old_names = {"hoodie.keep.min.commits"},
     .default_value = "40",
     .help = "The commits that archiving leaves on the timeline."});
const Option<int64_t> kArchiveMaxCommits(
    {.name = "archive.max_commits",
     .old_names = {"hoodie.keep.max.commits"},
     .default_value = "50",
     .help = "Archiving starts when the timeline has more commits than this."});

const Option<std::string> kQueryType(
    {.name = "hoodie.datasource.query.type",
     .default_value = "snapshot",
     .choices = {"snapshot", "read_optimized", "incremental"},
     .help = "The current rows, the base files alone, or the rows of some commits."});
const Option<std::string> kMergeType(
    {.name = "hoodie.datasource.merge.type",
     .default_value = "payload_combine",
     .choices = {"payload_combine", "skip_merge"},
     .help = "Whether logs are merged with their base file, or just follow it."});
const Option<bool> kStreaming({.name = "read.streaming.enabled",
                               .default_value = "false",
                               .help = "Follows the table, commit by commit."});
const Option<int64_t> kCheckIntervalSeconds({.name = "read.streaming.check-interval",
                                             .default_value = "60",
                                             .help = "Seconds between looks for new commits."});
const Option<std::string> kStartCommit({.name = "read.start-commit",
                                        .old_names = {"read.streaming.start-commit"},
                                        .help = "The first instant to read, or `earliest`. A "
                                                "stream without it starts at the newest commit."});
const Option<std::string> kEndCommit({.name = "read.end-commit",
                                      .help = "The last instant to read."});
const Option<bool> kSkipCompaction(
    {.name = "read.streaming.skip_compaction",
     .default_value = "true",
     .help = "No effect: a stream never reads a compaction's rows again."});
const Option<bool> kSkipClustering(
    {.name = "read.streaming.skip_clustering",
     .default_value = "true",
     .help = "No effect: a stream never reads a clustering's rows again."});
const Option<bool> kSkipOverwrite({.name = "read.streaming.skip_insertoverwrite",
                                   .default_value = "false",
                                   .help = "A stream passes over the rows of INSERT OVERWRITE."});
const Option<int64_t> kCommitsLimit({.name = "read.commits.limit",
                                     .help = "The most commits that a stream takes at one look."});
const Option<bool> kReadUtc(
    {.name = "read.utc-timezone",
     .default_value = "true",
     .help = "Whether a stored TIMESTAMP is a wall clock counted as if in UTC."});
const Option<std::string> kOnGap(
    {.name = "inlet.scan.on-gap",
     .default_value = "fail",
     .choices = {"fail", "skip"},
     .help = "What a stream does when files that it has yet to read were cleaned."});
const Option<bool> kReadDeletes(
    {.name = "inlet.read.deletes",
     .help =
         "`false` makes a stream give each new version of a row as an insert, and no delete. "
         "`true` gives deletes in any case, and with `changelog.enabled` relies on the old rows "
         "in the table."});
const Option<Duration> kLookupTtl(
    {.name = "lookup.join.cache.ttl",
     .default_value = "60 min",
     .help = "How long a lookup join uses the table's rows before it reads them again."});

const OptionList& Effective() {
  static const OptionList options = {&kPath,
                                     &kTableType,
                                     &kTableName,
                                     &kDatabaseName,
                                     &kTableVersion,
                                     &kRecordKey,
                                     &kPartitionFields,
                                     &kHiveStyle,
                                     &kUrlEncode,
                                     &kPartitionFormat,
                                     &kDefaultPartitionName,
                                     &kKeyGeneratorClass,
                                     &kKeyGeneratorType,
                                     &kGeneratorFormat,
                                     &kGeneratorZone,
                                     &kTimestampsAsText,
                                     &kPrecombineField,
                                     &kPayloadClass,
                                     &kMergeMode,
                                     &kTimelineZone,
                                     &kChangelog,
                                     &kOperation,
                                     &kPrecombine,
                                     &kInsertCluster,
                                     &kWriteTasks,
                                     &kRateLimit,
                                     &kMaxFileMegabytes,
                                     &kMaxFileBytes,
                                     &kSmallFileBytes,
                                     &kRowGroupMegabytes,
                                     &kPageMegabytes,
                                     &kLogBlockMegabytes,
                                     &kCodec,
                                     &kDeleteBlock,
                                     &kNewKeys,
                                     &kOverwriteMode,
                                     &kTakeOver,
                                     &kMetadataTable,
                                     &kIndexType,
                                     &kGlobalIndex,
                                     &kBucketCount,
                                     &kBucketFields,
                                     &kCompactionSchedule,
                                     &kCompactionAsync,
                                     &kCompactionTasks,
                                     &kCompactionTrigger,
                                     &kCompactionCommits,
                                     &kCompactionSeconds,
                                     &kCompactionTargetMegabytes,
                                     &kClean,
                                     &kCleanPolicy,
                                     &kRetainCommits,
                                     &kRetainVersions,
                                     &kRetainHours,
                                     &kRetainChanges,
                                     &kArchiveMinCommits,
                                     &kArchiveMaxCommits,
                                     &kQueryType,
                                     &kMergeType,
                                     &kStreaming,
                                     &kCheckIntervalSeconds,
                                     &kStartCommit,
                                     &kEndCommit,
                                     &kSkipCompaction,
                                     &kSkipClustering,
                                     &kSkipOverwrite,
                                     &kCommitsLimit,
                                     &kReadUtc,
                                     &kOnGap,
                                     &kReadDeletes,
                                     &kLookupTtl};
  return options;
}

Status CheckValues(const Properties& options) {
  for (const auto* choice : {&kTableType, &kMergeMode, &kTimelineZone, &kOperation, &kDeleteBlock,
                             &kNewKeys, &kOverwriteMode, &kIndexType, &kCompactionTrigger,
                             &kCleanPolicy, &kQueryType, &kMergeType, &kOnGap}) {
    ARROW_RETURN_NOT_OK(options.Find(*choice));
  }
  for (const auto* flag : {&kHiveStyle, &kUrlEncode, &kChangelog, &kPrecombine, &kInsertCluster,
                           &kGlobalIndex, &kCompactionSchedule, &kCompactionAsync, &kClean,
                           &kStreaming, &kSkipCompaction, &kSkipClustering, &kSkipOverwrite,
                           &kReadUtc, &kReadDeletes, &kMetadataTable, &kTimestampsAsText}) {
    ARROW_RETURN_NOT_OK(options.Find(*flag));
  }
  ARROW_RETURN_NOT_OK(options.Find(kLookupTtl));
  const auto check_range = [&](const Option<int64_t>* number, int64_t least, int64_t most) {
    const Result<std::optional<int64_t>> value = options.Find(*number);
    if (!value.ok() || !*value || (**value >= least && **value <= most)) return value.status();
    return ErrorAt(options.SpanOf(*number), "option '{}' must be from {} to {}", number->name,
                   least, most);
  };
  // Small enough that no unit makes it overflow.
  constexpr int64_t kMost = std::numeric_limits<int32_t>::max();
  for (const auto* number :
       {&kTableVersion, &kWriteTasks, &kMaxFileMegabytes, &kRowGroupMegabytes, &kPageMegabytes,
        &kLogBlockMegabytes, &kCompactionTasks, &kCompactionCommits, &kCompactionTargetMegabytes,
        &kRetainCommits, &kRetainVersions, &kArchiveMinCommits, &kArchiveMaxCommits,
        &kCommitsLimit}) {
    ARROW_RETURN_NOT_OK(check_range(number, 1, kMost));
  }
  for (const auto* number :
       {&kRateLimit, &kCompactionSeconds, &kRetainHours, &kCheckIntervalSeconds}) {
    ARROW_RETURN_NOT_OK(check_range(number, 0, kMost));
  }
  // A file's id has eight digits for its bucket.
  ARROW_RETURN_NOT_OK(check_range(&kBucketCount, 1, 99'999'999));
  ARROW_RETURN_NOT_OK(check_range(&kSmallFileBytes, 0, kMost << 20));
  return check_range(&kMaxFileBytes, 1, kMost << 20);
}

}  // namespace inlet::hudi::option
