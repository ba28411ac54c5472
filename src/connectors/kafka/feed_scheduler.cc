#include "connectors/kafka/feed_scheduler.h"

#include <algorithm>

#include "connectors/kafka/probe.h"

namespace inlet::kafka {
namespace {

constexpr int64_t kFirstSlots = 4;
// Giving up a slot throws away about one queue, so it is kept for many.
constexpr int64_t kQueuesPerStay = 16;

bool IsRunning(const Cursor& cursor) { return cursor.feed && cursor.feed->running(); }

}  // namespace

FeedScheduler::FeedScheduler(const ReadContext& context, std::vector<Cursor>& cursors)
    : context_(context), cursors_(cursors), limits_(FetchLimits::Share(context, cursors.size())) {}

Status FeedScheduler::Wake() {
  const Clock::time_point now = Clock::now();
  const size_t first = next_in_line_;
  int64_t free_slots = FreeSlots();
  some_wait_for_a_slot_ = false;
  for (size_t index = first; index < first + cursors_.size(); ++index) {
    Cursor& cursor = cursors_[index % cursors_.size()];
    if (!cursor.feed || cursor.feed->running()) continue;
    if (now < busy_until_ && cursor.position.offset >= cursor.end) continue;
    cursor.caught_up = false;
    if (NeedsSlot(cursor)) {
      if (--free_slots < 0) {
        some_wait_for_a_slot_ = true;
        continue;
      }
      next_in_line_ = (index + 1) % cursors_.size();
    }
    cursor.active_at = now;
    cursor.bytes_since_start = 0;
    ARROW_RETURN_NOT_OK(cursor.feed->Start(cursor.position.offset));
  }
  return Status::OK();
}

Status FeedScheduler::AfterTurn(Cursor& cursor, const Yield& yield) {
  if (yield.records > 0) {
    ++turn_count_;
    record_bytes_ = kRecordOverhead + yield.bytes / yield.records;
    queue_bytes_ = std::max(queue_bytes_, record_bytes_ * yield.queued);
    cursor.active_at = Clock::now();
    cursor.bytes_since_start += record_bytes_ * yield.records;
  }
  const bool large = 2 * yield.records >= std::min(limits_.queue_records, context_.batch_rows) ||
                     2 * yield.bytes >= limits_.queue_bytes;
  if (large && cursor.feed && cursor.LatestEnd() - cursor.position.offset >= yield.records) {
    ParkCaughtUp();
  }
  if (!some_wait_for_a_slot_) return Status::OK();
  if (cursor.feed && cursor.bytes_since_start > kQueuesPerStay * queue_bytes_) cursor.feed->Stop();
  return Wake();
}

// Until the size of a record is known, any backlog may be too much.
bool FeedScheduler::NeedsSlot(const Cursor& cursor) const {
  const int64_t backlog = std::min(cursor.end, *cursor.limit) - cursor.position.offset;
  const int64_t share = context_.max_buffer_bytes() / std::ssize(cursors_);
  return !cursor.caught_up && backlog > (record_bytes_ > 0 ? share / record_bytes_ : 0);
}

int64_t FeedScheduler::FreeSlots() const {
  // They are added one at a time, since the first queues seen may not be typical.
  int64_t slots = kFirstSlots + turn_count_;
  if (queue_bytes_ > 0)
    slots = std::clamp<int64_t>(context_.max_buffer_bytes() / queue_bytes_, 2, slots);
  // A partition whose leader is down must not keep the others waiting.
  const Clock::time_point recently = Clock::now() - Probe::kInterval;
  return slots - std::ranges::count_if(cursors_, [&](const Cursor& cursor) {
           return IsRunning(cursor) && NeedsSlot(cursor) &&
                  (cursor.active_at > recently || cursor.feed->waiting() > 0);
         });
}

void FeedScheduler::ParkCaughtUp() {
  busy_until_ = Clock::now() + Probe::kInterval;
  for (Cursor& cursor : cursors_) {
    if (!IsRunning(cursor) || cursor.feed->waiting() > 0) continue;
    if (cursor.caught_up || cursor.position.offset == cursor.LatestEnd()) cursor.feed->Stop();
  }
}

}  // namespace inlet::kafka
