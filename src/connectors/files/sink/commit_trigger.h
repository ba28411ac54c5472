#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "connectors/files/file_table.h"
#include "connectors/files/sink/partition_time.h"

namespace inlet::files {

/// Decides when a partition commits, and says why one has not yet.
class CommitTrigger {
 public:
  static Result<CommitTrigger> Make(const FileTable& table, const Properties& options,
                                    const TimeZone& session_zone);

  bool uses_watermark() const { return extractor_.has_value(); }

  /// What the watermark or the clock must pass, for a partition whose oldest waiting row came at
  /// `first_seen`. Nothing if it commits at every checkpoint.
  Result<std::optional<int64_t>> Deadline(const PartitionValues& values, int64_t first_seen) const;
  bool IsDue(std::optional<int64_t> deadline, const CommitContext& context) const;
  /// What a partition that is not due waits for, and the option that changes that.
  std::string Reason(std::optional<int64_t> deadline, const CommitContext& context) const;

  /// A warning if the watermark-time-zone does not fit the kind of watermark; else "".
  std::string CheckZone(const CommitContext& context) const;

 private:
  /// Set for `partition-time`.
  std::optional<PartitionTimeExtractor> extractor_;
  Duration delay_{0};
  std::optional<Duration> idle_timeout_;
  TimeZone watermark_zone_;
  TimeZone session_zone_;
};

}  // namespace inlet::files
