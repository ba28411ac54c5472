// The options of `'connector' = 'hudi'`, each under its newest Flink spelling.
#pragma once

#include <string>

#include "base/options.h"

namespace inlet::hudi::option {

// What the table is. An existing table fills in those that the DDL omits.
extern const Option<std::string> kPath;
extern const Option<std::string> kTableType;
extern const Option<std::string> kTableName;
extern const Option<std::string> kDatabaseName;
extern const Option<int64_t> kTableVersion;
extern const Option<std::string> kRecordKey;
extern const Option<std::string> kPartitionFields;
extern const Option<bool> kHiveStyle;
extern const Option<bool> kUrlEncode;
extern const Option<std::string> kPartitionFormat;
extern const Option<std::string> kDefaultPartitionName;
extern const Option<std::string> kKeyGeneratorClass;
extern const Option<std::string> kKeyGeneratorType;
extern const Option<std::string> kGeneratorFormat;
extern const Option<std::string> kGeneratorZone;
extern const Option<bool> kTimestampsAsText;
extern const Option<std::string> kPrecombineField;
extern const Option<std::string> kPayloadClass;
extern const Option<std::string> kMergeMode;
extern const Option<std::string> kTimelineZone;
extern const Option<bool> kChangelog;

// Writing.
extern const Option<std::string> kOperation;
extern const Option<bool> kPrecombine;
extern const Option<bool> kInsertCluster;
extern const Option<int64_t> kWriteTasks;
extern const Option<int64_t> kRateLimit;
extern const Option<int64_t> kMaxFileMegabytes;
extern const Option<int64_t> kMaxFileBytes;
extern const Option<int64_t> kSmallFileBytes;
extern const Option<int64_t> kRowGroupMegabytes;
extern const Option<int64_t> kPageMegabytes;
extern const Option<int64_t> kLogBlockMegabytes;
extern const Option<std::string> kCodec;
extern const Option<std::string> kDeleteBlock;
extern const Option<std::string> kNewKeys;
extern const Option<std::string> kOverwriteMode;
extern const Option<std::string> kTakeOver;
extern const Option<bool> kMetadataTable;

// The index.
extern const Option<std::string> kIndexType;
extern const Option<bool> kGlobalIndex;
extern const Option<int64_t> kBucketCount;
extern const Option<std::string> kBucketFields;

// Compaction, cleaning and archiving.
extern const Option<bool> kCompactionSchedule;
extern const Option<bool> kCompactionAsync;
extern const Option<int64_t> kCompactionTasks;
extern const Option<std::string> kCompactionTrigger;
extern const Option<int64_t> kCompactionCommits;
extern const Option<int64_t> kCompactionSeconds;
extern const Option<int64_t> kCompactionTargetMegabytes;
extern const Option<bool> kClean;
extern const Option<std::string> kCleanPolicy;
extern const Option<int64_t> kRetainCommits;
extern const Option<int64_t> kRetainVersions;
extern const Option<int64_t> kRetainHours;
extern const Option<Duration> kRetainChanges;
extern const Option<int64_t> kArchiveMinCommits;
extern const Option<int64_t> kArchiveMaxCommits;

// Reading.
extern const Option<std::string> kQueryType;
extern const Option<std::string> kMergeType;
extern const Option<bool> kStreaming;
extern const Option<int64_t> kCheckIntervalSeconds;
extern const Option<std::string> kStartCommit;
extern const Option<std::string> kEndCommit;
extern const Option<bool> kSkipCompaction;
extern const Option<bool> kSkipClustering;
extern const Option<bool> kSkipOverwrite;
extern const Option<int64_t> kCommitsLimit;
extern const Option<bool> kReadUtc;
extern const Option<std::string> kOnGap;
extern const Option<bool> kReadDeletes;
extern const Option<Duration> kLookupTtl;

/// Returns the options above. The options of Hive sync are in sync/sync_options.h, and those that
/// have no effect or are refused in table/option_checks.h.
const OptionList& Effective();
/// Fails at the first of them whose value is malformed or out of range.
Status CheckValues(const Properties& options);

}  // namespace inlet::hudi::option
