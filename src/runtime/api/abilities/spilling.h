#pragma once

#include "base/status.h"
#include "runtime/api/abilities/ability.h"

namespace inlet {

/// A SinkWriter with this ability holds a spillable MemoryReservation. It keeps to its allowance by
/// itself while it gets rows, but an idle writer must be told when others need its memory.
class SupportsSpilling {
 public:
  virtual ~SupportsSpilling() = default;
  /// Flushes or spills what the writer holds above its allowance, if anything. Its task calls this
  /// between batches while MemoryBudget::is_short, also when the task has nothing to read.
  virtual Status SpillExcess() = 0;
};

}  // namespace inlet
