#include "operators/keyed/updating_operator.h"

namespace inlet {

void UpdatingOperator::EmitChange(Row before, Row after) {
  if (before && after) {
    if (*before == *after && !repeats_rows()) return;
    Emit(RowKind::kUpdateBefore, *before);
    Emit(RowKind::kUpdateAfter, *after);
  } else if (after) {
    Emit(RowKind::kInsert, *after);
  } else if (before) {
    Emit(RowKind::kDelete, *before);
  }
}

void UpdatingOperator::Change(std::string_view key, Row before, Row after, int64_t count) {
  constexpr size_t kMostHeldBytes = 4 << 20;
  if (!mini_batch_) return EmitChange(before, after);
  const auto [entry, is_new] = held_.try_emplace(key);
  HeldChange& change = entry->second;
  if (is_new) {
    change.before = before;
    held_order_.push_back(&change);
    held_bytes_ +=
        sizeof(*entry) + key.size() + before.value_or("").size() + after.value_or("").size();
  }
  change.after = after;
  if (!flush_time_) flush_time_ = clock().WallMillis() + mini_batch_->latency.count();
  held_rows_ += count;
  if (held_rows_ >= mini_batch_->rows || held_bytes_ >= kMostHeldBytes) Flush();
}

void UpdatingOperator::Flush() {
  for (const HeldChange* change : held_order_) EmitChange(change->before, change->after);
  held_.clear();
  held_order_.clear();
  held_rows_ = 0;
  held_bytes_ = 0;
  flush_time_.reset();
}

void UpdatingOperator::BeforeWatermark(int64_t millis) {
  if (mini_batch_ && (mini_batch_->ends_at_watermarks || millis == kFinalWatermark)) Flush();
}

Status UpdatingOperator::OnBarrier() {
  Flush();
  return Status::OK();
}

}  // namespace inlet
