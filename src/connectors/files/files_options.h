#pragma once

#include <string>

#include "base/options.h"

namespace inlet::files {

extern const Option<std::string> kPath;
extern const Option<std::string> kFormat;
extern const Option<std::string> kDefaultPartitionName;
extern const Option<std::string> kDefaultScheme;
extern const Option<Duration> kMonitorInterval;
extern const Option<std::string> kPathPattern;
extern const Option<bool> kStreamingSource;
extern const Option<Duration> kStreamingInterval;
extern const Option<std::string> kPartitionInclude;
extern const Option<std::string> kPartitionOrder;
extern const Option<std::string> kStartOffset;
extern const Option<std::string> kOnRewrite;
extern const Option<Duration> kLookupTtl;

extern const Option<MemorySize> kRollingSize;
extern const Option<Duration> kRolloverInterval;
extern const Option<Duration> kInactivityInterval;
extern const Option<Duration> kRollingCheckInterval;
extern const Option<bool> kShuffleByPartition;
extern const Option<bool> kAutoCompaction;
extern const Option<MemorySize> kCompactionSize;
extern const Option<bool> kCompactOnCommit;

extern const Option<std::string> kCommitTrigger;
extern const Option<Duration> kCommitDelay;
extern const Option<std::string> kWatermarkZone;
extern const Option<Duration> kCommitIdleTimeout;
extern const Option<std::string> kCommitPolicy;
extern const Option<std::string> kSuccessFileName;
extern const Option<std::string> kExtractorKind;
extern const Option<std::string> kExtractorPattern;
extern const Option<std::string> kExtractorFormatter;

const OptionList& FilesystemOptions();
const OptionList& HiveOptions();
const OptionList& SessionOptions();

}  // namespace inlet::files
