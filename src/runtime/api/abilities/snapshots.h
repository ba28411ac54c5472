#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "runtime/api/abilities/ability.h"
#include "runtime/api/source.h"

namespace inlet {

/// Snapshot traits say how a source reads the rows that its tables already hold.
struct SnapshotTraits {
  /// This says that the source mirrors its tables, so a row that a snapshot lacks has been deleted.
  bool mirrors_tables = false;
  /// This says whether a new job begins with a snapshot, rather than with the changes alone.
  bool starts_with_snapshot = false;
  /// If the source may resnapshot by itself, this is the option that allows it, for messages.
  std::string resnapshot_option;
};

/// A snapshot state says how far the snapshot of one table is.
struct SnapshotState {
  /// The round changes when the source begins a resnapshot: it reads the table again, because it
  /// has missed changes.
  int64_t round = 0;
  bool is_complete = true;
};

/// A Source with this ability reads a snapshot of a table, and then its changes. After a
/// resnapshot the job deletes from the sink the rows that are gone; see row_tags.h.
class SupportsSnapshots {
 public:
  virtual ~SupportsSnapshots() = default;
  virtual SnapshotTraits snapshot_traits() const = 0;
  /// Returns the state of one table's snapshot at these positions. `table` is as in SplitBatch.
  virtual SnapshotState FindSnapshot(const std::vector<Split>& splits, size_t table) const = 0;
};

/// Returns the source's snapshot traits, which are all unset if it takes no snapshots.
inline SnapshotTraits SnapshotTraitsOf(const Source& source) {
  const auto* snapshots = FindAbility<SupportsSnapshots>(&source);
  return snapshots != nullptr ? snapshots->snapshot_traits() : SnapshotTraits();
}

/// Returns the state of a table's snapshot, which is complete if the source takes no snapshots.
inline SnapshotState SnapshotStateOf(const Source& source, const std::vector<Split>& splits,
                                     size_t table) {
  const auto* snapshots = FindAbility<SupportsSnapshots>(&source);
  return snapshots != nullptr ? snapshots->FindSnapshot(splits, table) : SnapshotState();
}

}  // namespace inlet
