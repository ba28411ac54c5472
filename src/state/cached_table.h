#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>

#include "state/database.h"

namespace inlet {

/// A cache context is what the tables of one task share. The task's StateStore owns it.
struct CacheContext {
  /// This is null until something has been written back or restored.
  Database* database = nullptr;
  /// The first failure stays here, so that look-ups need no check each. After it they find nothing.
  Status status;
  /// Records are stamped with this time, in milliseconds, and expire by it.
  int64_t now = 0;
  /// This rises with each use of a record, and so tells the least recently used.
  uint64_t tick = 0;

  /// The tables keep count of their memory here, and call `relieve` when it passes `next_check`.
  int64_t bytes = 0;
  int64_t next_check = 0;
  std::function<void()> relieve;

  /// Evicts records if memory is short. REQUIRES: nobody holds a view of one.
  void MaybeEvict() const {
    if (bytes > next_check) relieve();
  }
};

/// A use histogram has the bytes of the cached records, by when they were last used.
struct UseHistogram {
  static constexpr uint64_t kBuckets = 64;

  uint64_t first_tick = 0;
  uint64_t ticks_per_bucket = 1;
  std::array<int64_t, kBuckets> bytes = {};

  void Add(uint64_t tick, int64_t more) { bytes[(tick - first_tick) / ticks_per_bucket] += more; }
};

/// A cached table is a range of the database with its newest or hottest part in memory.
class CachedTable {
 public:
  virtual ~CachedTable() = default;

  /// Returns whether the database lacks some change.
  virtual bool is_dirty() const = 0;
  /// Writes the changes that were last used before this tick, in the order of their keys.
  virtual void WriteBack(Database::Writer& writer, uint64_t before) = 0;
  /// Forgets the records that were last used before this tick. REQUIRES: they are written back.
  virtual void Evict(uint64_t /*before*/) {}
  virtual void CountUse(UseHistogram& /*histogram*/) const {}
  /// Returns about how much the table has grown by what the database lacks.
  virtual int64_t unwritten_bytes() const = 0;
};

}  // namespace inlet
