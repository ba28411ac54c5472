#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <set>

#include "base/mutex.h"

namespace inlet {

/// A memory budget divides a job's memory among its readers, writers, exchanges and operators. It
/// only keeps count: each of them holds a MemoryReservation, and allocates as usual. It is
/// thread-safe, and must outlive its reservations.
class MemoryBudget {
 public:
  explicit MemoryBudget(int64_t capacity) : capacity_(capacity) {}

  /// Returns the capacity that keeps a process within `limit`. The rest of the limit is for the
  /// program, the batches in flight and the libraries' own buffers, which nobody reserves.
  static int64_t CapacityFor(int64_t limit);

  int64_t capacity() const { return capacity_; }
  /// Returns the sum of all reservations, which may be above the capacity.
  int64_t reserved() const;
  /// Returns whether some spillable reservation is above its allowance. It takes no lock.
  bool is_short() const { return is_short_.load(std::memory_order_relaxed); }

 private:
  friend class MemoryReservation;

  void ResizePinned(int64_t from, int64_t to);
  bool TryPin(int64_t bytes);
  void ResizeSpillable(int64_t from, int64_t to);
  int64_t AllowanceOf(int64_t held) const;
  int64_t SpillableCapacity() const REQUIRES(mutex_);

  const int64_t capacity_;
  std::atomic<bool> is_short_ = false;

  mutable Mutex mutex_;
  int64_t pinned_bytes_ GUARDED_BY(mutex_) = 0;
  int64_t spillable_bytes_ GUARDED_BY(mutex_) = 0;
  /// These are the spillable reservations that are not empty, largest first.
  std::multiset<int64_t, std::greater<>> spillable_sizes_ GUARDED_BY(mutex_);
};

/// A memory reservation is one holder's part of a budget. The holder resizes it to what it holds,
/// and destroying it gives that back. One thread uses it at a time.
class MemoryReservation {
 public:
  enum class Kind {
    /// The holder cannot give the memory back on demand: a library's buffers, rows in flight, or a
    /// hash table that cannot spill. It is always granted. What is pinned beyond half of the
    /// capacity leaves less for the spillable reservations, though never less than a third of it.
    kPinned,
    /// The holder flushes or spills whatever is above its allowance. Such holders together get half
    /// of the capacity at most, since writing their rows out takes memory too.
    kSpillable,
  };

  /// A reservation without a budget, as in a test, counts against nothing.
  MemoryReservation(MemoryBudget* budget, Kind kind, int64_t bytes = 0);
  MemoryReservation(MemoryReservation&& other) noexcept;
  MemoryReservation& operator=(MemoryReservation&& other) noexcept;
  ~MemoryReservation() { Resize(0); }

  /// Records how much the holder has now. It never fails or waits.
  void Resize(int64_t bytes);
  /// Grows a pinned reservation for something that the holder can do without. Returns false, and
  /// changes nothing, if that would leave less for the spillable reservations.
  bool TryGrow(int64_t more_bytes);
  int64_t bytes() const { return bytes_; }

  /// Returns how much a spillable holder may have now: all that the others leave, or an equal share
  /// with those that are larger. So a busy holder gets what idle ones do not use, and the largest
  /// gives way first. It changes as the others resize, so ask again after each batch.
  int64_t allowance() const;

 private:
  MemoryBudget* budget_;
  Kind kind_;
  int64_t bytes_ = 0;
};

/// Returns the budget's capacity, or that of the default limit if there is no budget.
int64_t CapacityOf(const MemoryBudget* budget);

}  // namespace inlet
