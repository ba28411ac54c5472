#include "connectors/kafka/fetch_scheduler.h"

#include <algorithm>

#include "connectors/kafka/probe.h"

namespace inlet::kafka {
namespace {

constexpr int64_t kFirstSlots = 4;
// Giving up a slot throws away about one queue, so it is kept for many.
constexpr int64_t kQueuesPerSlot = 16;

bool IsRunning(const Cursor& cursor) { return cursor.queue && cursor.queue->running(); }

}  // namespace

FetchScheduler::FetchScheduler(const ReadContext& context, std::vector<Cursor>& cursors)
    : context_(context), cursors_(cursors), limits_(FetchLimits::Share(context, cursors.size())) {}

Status FetchScheduler::ResumePaused() {
  const Clock::time_point now = Clock::now();
  const size_t first = next_in_line_;
  int64_t free_slots = FreeSlots();
  some_wait_for_a_slot_ = false;
  for (size_t index = first; index < first + cursors_.size(); ++index) {
    Cursor& cursor = cursors_[index % cursors_.size()];
    if (!cursor.queue || cursor.queue->running()) continue;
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
    ARROW_RETURN_NOT_OK(cursor.queue->Start(cursor.position.offset));
  }
  return Status::OK();
}

Status FetchScheduler::AfterPoll(Cursor& cursor, const PollResult& result) {
  if (result.records > 0) {
    ++poll_count_;
    record_bytes_ = kRecordOverhead + result.bytes / result.records;
    queue_bytes_ = std::max(queue_bytes_, record_bytes_ * result.queued);
    cursor.active_at = Clock::now();
    cursor.bytes_since_start += record_bytes_ * result.records;
  }
  const bool large = 2 * result.records >= std::min(limits_.queue_records, context_.batch_rows) ||
                     2 * result.bytes >= limits_.queue_bytes;
  if (large && cursor.queue && cursor.LatestEnd() - cursor.position.offset >= result.records) {
    PauseCaughtUp();
  }
  if (!some_wait_for_a_slot_) return Status::OK();
  if (cursor.queue && cursor.bytes_since_start > kQueuesPerSlot * queue_bytes_)
    cursor.queue->Stop();
  return ResumePaused();
}

// Until the size of a record is known, any backlog may be too much.
bool FetchScheduler::NeedsSlot(const Cursor& cursor) const {
  const int64_t backlog = std::min(cursor.end, *cursor.limit) - cursor.position.offset;
  const int64_t share = context_.max_buffer_bytes() / std::ssize(cursors_);
  return !cursor.caught_up && backlog > (record_bytes_ > 0 ? share / record_bytes_ : 0);
}

int64_t FetchScheduler::FreeSlots() const {
  // They are added one at a time, since the first queues seen may not be typical.
  int64_t slots = kFirstSlots + poll_count_;
  if (queue_bytes_ > 0)
    slots = std::clamp<int64_t>(context_.max_buffer_bytes() / queue_bytes_, 2, slots);
  // A partition whose leader is down must not keep the others waiting.
  const Clock::time_point recently = Clock::now() - Probe::kInterval;
  return slots - std::ranges::count_if(cursors_, [&](const Cursor& cursor) {
           return IsRunning(cursor) && NeedsSlot(cursor) &&
                  (cursor.active_at > recently || cursor.queue->waiting() > 0);
         });
}

void FetchScheduler::PauseCaughtUp() {
  busy_until_ = Clock::now() + Probe::kInterval;
  for (Cursor& cursor : cursors_) {
    if (!IsRunning(cursor) || cursor.queue->waiting() > 0) continue;
    if (cursor.caught_up || cursor.position.offset == cursor.LatestEnd()) cursor.queue->Stop();
  }
}

}  // namespace inlet::kafka
