#include "connectors/files/files_options.h"

#include "formats/format.h"

namespace inlet::files {

const Option<std::string> kPath({.name = "path",
                                 .old_names = {"connector.path"},
                                 .help = "The table's directory, or one file to read."});
const Option<std::string> kFormat({.name = "format",
                                   .old_names = {"format.type"},
                                   .help = "The format of the files, such as 'json'."});
const Option<std::string> kDefaultPartitionName(
    {.name = "partition.default-name",
     .default_value = "__DEFAULT_PARTITION__",
     .help = "Stands for a NULL or empty partition value in a directory's name."});
const Option<std::string> kDefaultScheme(
    {.name = "fs.default-scheme",
     .default_value = "file:///",
     .help = "With any other value, the 'path' of a filesystem table must name its scheme."});
const Option<Duration> kMonitorInterval(
    {.name = "source.monitor-interval",
     .help = "How often to look for new files. Without it, the path is read once."});
const Option<std::string> kPathPattern(
    {.name = "source.path.regex-pattern",
     .help = "Reads only files whose whole absolute path matches this regular expression."});
const Option<bool> kStreamingSource(
    {.name = "streaming-source.enable",
     .default_value = "false",
     .help = "Follows the table as it grows, and reads each of its files once."});
const Option<Duration> kStreamingInterval(
    {.name = "streaming-source.monitor-interval",
     .help = "How often to look for new files: by default 1 min, and 60 min in a lookup join."});
const Option<std::string> kPartitionInclude(
    {.name = "streaming-source.partition.include",
     .default_value = "all",
     .choices = {"all", "latest"},
     .help = "Which partitions a lookup join sees. Other reads ignore it."});
const Option<std::string> kPartitionOrder(
    {.name = "streaming-source.partition-order",
     .old_names = {"streaming-source.consume-order"},
     .default_value = "partition-name",
     .choices = {"partition-name", "partition-time", "create-time"},
     .help = "What the start offset is compared with, and what makes a partition the latest."});
const Option<std::string> kStartOffset(
    {.name = "streaming-source.consume-start-offset",
     .help = "Leaves out what is before this partition name or time. By default all is read."});
const Option<std::string> kOnRewrite(
    {.name = "inlet.streaming-source.on-rewrite",
     .default_value = "fail",
     .choices = {"fail", "skip", "read"},
     .help = "What a stream does with files that replace those that it has read."});
const Option<Duration> kLookupTtl(
    {.name = "lookup.join.cache.ttl",
     .default_value = "60 min",
     .help = "How long a lookup join uses its copy of the table before it loads it again."});

const Option<MemorySize> kRollingSize({.name = "sink.rolling-policy.file-size",
                                       .default_value = "128MB",
                                       .help = "Starts a new file once one is larger than this."});
const Option<Duration> kRolloverInterval(
    {.name = "sink.rolling-policy.rollover-interval",
     .old_names = {"sink.rolling-policy.time-interval"},
     .default_value = "30 min",
     .help = "Closes a file of this age. Every checkpoint closes all files anyway."});
const Option<Duration> kInactivityInterval(
    {.name = "sink.rolling-policy.inactivity-interval",
     .default_value = "30 min",
     .help = "Closes a file that has had no row for this long."});
const Option<Duration> kRollingCheckInterval(
    {.name = "sink.rolling-policy.check-interval",
     .default_value = "1 min",
     .help = "How often the two intervals of the rolling policy are checked."});
const Option<bool> kShuffleByPartition(
    {.name = "sink.shuffle-by-partition.enable",
     .default_value = "true",
     .help = "Sends a partition's rows to one task, for one file per partition per checkpoint. "
             "With `--cluster` it is false by default."});
const Option<bool> kAutoCompaction(
    {.name = "auto-compaction",
     .default_value = "false",
     .help = "Merges the small files that one checkpoint adds to a partition."});
const Option<MemorySize> kCompactionSize(
    {.name = "compaction.file-size",
     .help = "The size up to which files are merged; by default the rolling policy's."});
const Option<bool> kCompactOnCommit(
    {.name = "inlet.compaction.on-commit",
     .default_value = "false",
     .help = "Keeps a partition's files hidden until it commits, and merges them then."});

const Option<std::string> kCommitTrigger(
    {.name = "sink.partition-commit.trigger",
     .default_value = "process-time",
     .choices = {"process-time", "partition-time"},
     .help = "Whether the clock or the watermark decides when a partition commits."});
const Option<Duration> kCommitDelay(
    {.name = "sink.partition-commit.delay",
     .default_value = "0 s",
     .help = "Added to the partition's time, or to when its first row came: '1 h' for hours."});
const Option<std::string> kWatermarkZone(
    {.name = "sink.partition-commit.watermark-time-zone",
     .default_value = "UTC",
     .help = "UTC for a TIMESTAMP watermark; the session's zone for a TIMESTAMP_LTZ one, which is "
             "the default west of UTC."});
const Option<Duration> kCommitIdleTimeout(
    {.name = "inlet.partition-commit.idle-timeout",
     .help = "Commits partitions that wait for the watermark once the source is quiet this long."});
const Option<std::string> kCommitPolicy(
    {.name = "sink.partition-commit.policy.kind",
     .help = "What a commit does, in order: 'metastore', 'success-file', or both with a comma."});
const Option<std::string> kSuccessFileName(
    {.name = "sink.partition-commit.success-file.name",
     .default_value = "_SUCCESS",
     .help = "The empty file that the 'success-file' policy writes."});
const Option<std::string> kExtractorKind(
    {.name = "partition.time-extractor.kind",
     .default_value = "default",
     .choices = {"default", "custom"},
     .help = "How a partition's time is found. 'custom' needs a Java class, and is refused."});
const Option<std::string> kExtractorPattern(
    {.name = "partition.time-extractor.timestamp-pattern",
     .help = "A partition's time from its keys, as in '$dt $hr:00:00'; by default the first key."});
const Option<std::string> kExtractorFormatter(
    {.name = "partition.time-extractor.timestamp-formatter",
     .help = "A Java date pattern for that time; by default 'yyyy-MM-dd' with 'HH:mm:ss' or not."});

namespace {

const OptionSpec kPolicyClass{.name = "sink.partition-commit.policy.class",
                              .help = "For the 'custom' policy, which is refused."};
const OptionSpec kPolicyParameters{.name = "sink.partition-commit.policy.class.parameters",
                                   .help = "For the 'custom' policy, which is refused."};
const OptionSpec kExtractorClass{.name = "partition.time-extractor.class",
                                 .help = "For the 'custom' extractor, which is refused."};
const OptionSpec kCompactionParallelism{.name = "compaction.parallelism",
                                        .help = "Has no effect: the committer merges files."};
const OptionSpec kSmallFileSize{.name = "compaction.small-files.avg-size",
                                .help = "Has no effect: any files that fit together are merged."};
const OptionSpec kReportStatistics{.name = "source.report-statistics",
                                   .help = "Has no effect: plans use no statistics."};
const OptionSpec kHiveTuning{
    .name = "table.exec.hive.*",
    .help = "Have no effect: they choose among Flink's Java readers and writers, and tune them."};

OptionList WithSinkOptions(OptionList options) {
  options.insert(options.end(),
                 {&kRollingSize,           &kRolloverInterval,   &kInactivityInterval,
                  &kRollingCheckInterval,  &kShuffleByPartition, &kAutoCompaction,
                  &kCompactionSize,        &kCompactOnCommit,    &kCompactionParallelism,
                  &kCommitTrigger,         &kCommitDelay,        &kWatermarkZone,
                  &kCommitIdleTimeout,     &kCommitPolicy,       &kSuccessFileName,
                  &kPolicyClass,           &kPolicyParameters,   &kExtractorKind,
                  &kExtractorPattern,      &kExtractorFormatter, &kExtractorClass,
                  &TextCompressionOption()});
  return options;
}

}  // namespace

const OptionList& FilesystemOptions() {
  static const OptionList options =
      WithSinkOptions({&kPath, &kFormat, &kDefaultPartitionName, &kMonitorInterval, &kPathPattern,
                       &kLookupTtl, &kReportStatistics, &kSmallFileSize});
  return options;
}

const OptionList& HiveOptions() {
  static const OptionList options =
      WithSinkOptions({&kStreamingSource, &kStreamingInterval, &kPartitionInclude, &kPartitionOrder,
                       &kStartOffset, &kOnRewrite, &kLookupTtl, &kSmallFileSize});
  return options;
}

const OptionList& SessionOptions() {
  static const OptionList options = {&kCommitIdleTimeout, &kCompactOnCommit, &kShuffleByPartition,
                                     &kHiveTuning, &kDefaultScheme};
  return options;
}

}  // namespace inlet::files
