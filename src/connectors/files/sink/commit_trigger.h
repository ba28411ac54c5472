#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "connectors/files/file_table.h"
#include "connectors/files/partition_time.h"

namespace inlet::files {

/// A CommitTrigger decides when a partition commits, and says why one has not yet.
class CommitTrigger {
 public:
  static Result<CommitTrigger> Make(const FileTable& table, const Properties& options,
                                    const TimeZone& session_zone);

  bool uses_watermark() const { return extractor_.has_value(); }

  /// Fails if the trigger needs a partition's time, and the values give none.
  Status CheckTime(const PartitionValues& values) const;
  /// Returns what the watermark or the clock must pass, for a partition whose oldest waiting row
  /// came at `first_seen`. Nothing if it commits at every checkpoint.
  Result<std::optional<int64_t>> Deadline(const PartitionValues& values, int64_t first_seen,
                                          const CommitContext& context) const;
  bool IsDue(std::optional<int64_t> deadline, const CommitContext& context) const;
  /// Returns what a partition that is not due waits for, and the option that changes that.
  std::string Reason(std::optional<int64_t> deadline, const CommitContext& context) const;

  /// Returns a warning if the watermark-time-zone does not fit the kind of watermark; else "".
  std::string CheckZone(const CommitContext& context) const;

 private:
  const TimeZone& ZoneFor(const CommitContext& context) const;

  /// Set for `partition-time`.
  std::optional<PartitionTimeExtractor> extractor_;
  Duration delay_{0};
  std::optional<Duration> idle_timeout_;
  TimeZone watermark_zone_;
  bool zone_is_given_ = false;
  TimeZone session_zone_;
};

}  // namespace inlet::files
