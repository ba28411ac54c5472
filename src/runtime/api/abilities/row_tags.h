// When a source takes a resnapshot, a keyed table must delete the rows that the new snapshot lacks,
// and keep those of its other sources. That is done by mark and sweep: each row is stored with a
// tag that names its snapshot, and a sweep then deletes the source's rows that have an older tag.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "runtime/api/abilities/ability.h"
#include "runtime/api/sink.h"

namespace inlet {

/// A row tag's upper half is its family, which stands for one query's load of one source table. The
/// lower half is drawn anew for each snapshot. Rows that have no tag count as 0.
using RowTag = uint64_t;
using TagFamily = uint32_t;

inline TagFamily FamilyOf(RowTag tag) { return tag >> 32; }

/// A sweep deletes the rows of some families that the latest snapshot did not write again.
struct Sweep {
  std::vector<TagFamily> families;
  RowTag kept = 0;

  bool Deletes(RowTag tag) const {
    return tag != kept && std::ranges::count(families, FamilyOf(tag)) > 0;
  }
};

/// A Sink with this ability has writers with SupportsRowTags.
class SupportsSweeps {
 public:
  virtual ~SupportsSweeps() = default;
  /// Returns whether the table's options allow a sweep. A table that only appends cannot have one.
  virtual bool can_sweep() const = 0;
};

inline bool CanSweep(const Sink& sink) {
  const auto* sweeps = FindAbility<SupportsSweeps>(&sink);
  return sweeps != nullptr && sweeps->can_sweep();
}

/// A SinkWriter with this ability stores a tag with each row, and carries out sweeps.
class SupportsRowTags {
 public:
  virtual ~SupportsRowTags() = default;
  /// Reports, before the first Write, that a resnapshot is under way. Until the sweep, a row then
  /// replaces the stored one even if it looks older.
  virtual void ExpectSweep() = 0;
  /// Sets the tag of the rows of the following writes.
  virtual void SetTag(RowTag tag) = 0;
  /// Makes the next Flush delete this task's share of the rows that any of the sweeps deletes.
  virtual void ScheduleSweeps(std::vector<Sweep> sweeps) = 0;
};

}  // namespace inlet
