#pragma once

#include <vector>

#include "connectors/kafka/cursor.h"

namespace inlet::kafka {

/// A fetch scheduler decides which of a reader's partitions are fetched now, and pauses the others:
///
/// - While one partition's queue is full, a fetch asks only for the others. If those have nothing,
///   the broker holds it back, and the busy partition runs dry behind it. So they wait until
///   records are seen in them, or the backlog is gone.
/// - A queue takes a producer's batch whole, however large it is once unpacked. So partitions with
///   a backlog take turns in as many slots as such queues fit in memory.
class FetchScheduler {
 public:
  /// A poll result counts the records that waited in a partition's queue, and those that were
  /// taken.
  struct PollResult {
    int64_t queued = 0;
    int64_t records = 0;
    int64_t bytes = 0;
  };

  /// `cursors` must outlive the scheduler, and keep their number.
  FetchScheduler(const ReadContext& context, std::vector<Cursor>& cursors);

  const FetchLimits& limits() const { return limits_; }
  bool some_wait_for_a_slot() const { return some_wait_for_a_slot_; }

  /// Resumes the paused partitions that may be fetched now. Call it at first, and whenever the
  /// logs' ends have been refreshed.
  Status ResumePaused();
  Status AfterPoll(Cursor& cursor, const PollResult& result);

 private:
  bool NeedsSlot(const Cursor& cursor) const;
  int64_t FreeSlots() const;
  void PauseCaughtUp();

  const ReadContext context_;
  std::vector<Cursor>& cursors_;
  const FetchLimits limits_;
  Clock::time_point busy_until_;
  /// The memory of a record at the last poll, and of the largest queue so far; 0 before any.
  int64_t record_bytes_ = 0;
  int64_t queue_bytes_ = 0;
  int64_t poll_count_ = 0;
  size_t next_in_line_ = 0;
  bool some_wait_for_a_slot_ = false;
};

}  // namespace inlet::kafka
