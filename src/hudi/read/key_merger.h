#pragma once

#include <cstdint>
#include <memory>
#include <memory_resource>
#include <stop_token>
#include <string_view>
#include <vector>

#include "hudi/read/row_set.h"
#include "hudi/read/version_runs.h"
#include "hudi/read/versions.h"

namespace inlet::hudi {

/// A MergeResult says which versions won, by their numbers.
struct MergeResult {
  /// These log entries beat all others of their key, base rows included.
  RowSet log_winners;
  /// These are the base rows that lost, and the probes whose key ends deleted.
  RowSet base_losers;
  /// These count what the winners did to the base file.
  int64_t inserts = 0;
  int64_t updates = 0;
  int64_t deletes = 0;
};

/// A KeyMerger finds each key's winning version in a hash table. When that outgrows its memory,
/// versions are partitioned by hash into a temporary file, and each part is merged by itself.
class KeyMerger {
 public:
  /// `rule` and `merge_result` must outlive it.
  KeyMerger(const MergeRule& rule, int64_t memory_bytes, std::stop_token stop,
            MergeResult* merge_result, int depth = 0);

  /// Adds versions. All log entries must come first, in their order.
  Status Add(const Versions& versions);
  /// Returns whether versions have gone to disk. Until then, the result for a base row is known as
  /// soon as it is added.
  bool spilled() const { return runs_ != nullptr; }
  /// Completes the result, and frees the memory.
  Status Finish();

 private:
  struct Winner;
  struct Slot {
    uint64_t hash = 0;
    Winner* winner = nullptr;
  };

  Status Add(const Version& version, uint64_t hash);
  Slot& Find(std::string_view key, uint64_t hash);
  void Store(const Version& version, Slot* slot);
  void MeetBase(const Version& base, Winner* winner);
  bool Replaces(const Version& later, const Winner& earlier) const;
  void Grow();
  Status Spill();
  size_t RunOf(uint64_t hash) const;
  void Release();

  const MergeRule& rule_;
  int64_t memory_bytes_;
  std::stop_token stop_;
  MergeResult* merge_result_;
  int depth_;

  /// The table uses open addressing, and its size is a power of two.
  std::vector<Slot> slots_;
  size_t key_count_ = 0;
  std::pmr::monotonic_buffer_resource arena_;
  int64_t arena_bytes_ = 0;
  std::unique_ptr<VersionRuns> runs_;
};

Status CheckNotStopped(const std::stop_token& stop);

}  // namespace inlet::hudi
