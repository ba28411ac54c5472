#include "base/memory_budget.h"

#include <algorithm>
#include <utility>

namespace inlet {

int64_t MemoryBudget::CapacityFor(int64_t limit) {
  constexpr int64_t kProgramBytes = 80 << 20;
  return (limit - kProgramBytes) / 3 * 2;
}

int64_t MemoryBudget::reserved() const {
  const MutexLock lock(mutex_);
  return pinned_bytes_ + spillable_bytes_;
}

void MemoryBudget::ResizePinned(int64_t from, int64_t to) {
  const MutexLock lock(mutex_);
  pinned_bytes_ += to - from;
  is_short_ = spillable_bytes_ > SpillableCapacity();
}

bool MemoryBudget::TryPin(int64_t bytes) {
  const MutexLock lock(mutex_);
  if (pinned_bytes_ + bytes > capacity_ / 2) return false;
  pinned_bytes_ += bytes;
  return true;
}

void MemoryBudget::ResizeSpillable(int64_t from, int64_t to) {
  const MutexLock lock(mutex_);
  if (from > 0) spillable_sizes_.erase(spillable_sizes_.find(from));
  if (to > 0) spillable_sizes_.insert(to);
  spillable_bytes_ += to - from;
  is_short_ = spillable_bytes_ > SpillableCapacity();
}

// This is max-min fairness: the holders above the allowance share what those below it leave.
int64_t MemoryBudget::AllowanceOf(int64_t held) const {
  const MutexLock lock(mutex_);
  int64_t room = SpillableCapacity() - (spillable_bytes_ - held);
  int64_t sharers = 1;
  bool has_passed_own = false;
  for (const int64_t size : spillable_sizes_) {
    if (size == held && !std::exchange(has_passed_own, true)) continue;
    if (size <= room / sharers) break;
    room += size;
    ++sharers;
  }
  return room / sharers;
}

int64_t MemoryBudget::SpillableCapacity() const {
  return std::clamp(capacity_ - pinned_bytes_, capacity_ / 3, capacity_ / 2);
}

MemoryReservation::MemoryReservation(MemoryBudget* budget, Kind kind, int64_t bytes)
    : budget_(budget), kind_(kind) {
  Resize(bytes);
}

MemoryReservation::MemoryReservation(MemoryReservation&& other) noexcept
    : budget_(other.budget_), kind_(other.kind_), bytes_(std::exchange(other.bytes_, 0)) {}

MemoryReservation& MemoryReservation::operator=(MemoryReservation&& other) noexcept {
  if (this == &other) return *this;
  Resize(0);
  budget_ = other.budget_;
  kind_ = other.kind_;
  bytes_ = std::exchange(other.bytes_, 0);
  return *this;
}

void MemoryReservation::Resize(int64_t bytes) {
  const int64_t before = std::exchange(bytes_, bytes);
  if (budget_ == nullptr || bytes == before) return;
  if (kind_ == Kind::kPinned) {
    budget_->ResizePinned(before, bytes);
  } else {
    budget_->ResizeSpillable(before, bytes);
  }
}

bool MemoryReservation::TryGrow(int64_t more_bytes) {
  if (budget_ != nullptr && !budget_->TryPin(more_bytes)) return false;
  bytes_ += more_bytes;
  return true;
}

int64_t MemoryReservation::allowance() const {
  if (budget_ == nullptr) return CapacityOf(nullptr) / 2;
  return budget_->AllowanceOf(kind_ == Kind::kSpillable ? bytes_ : 0);
}

int64_t CapacityOf(const MemoryBudget* budget) {
  return budget != nullptr ? budget->capacity() : MemoryBudget::CapacityFor(int64_t{512} << 20);
}

}  // namespace inlet
