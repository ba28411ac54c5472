#pragma once

#include <vector>

#include "runtime/api/abilities/ability.h"
#include "runtime/api/source.h"

namespace inlet {

/// A SplitEnumerator with this ability learns which positions are committed, as Kafka's does to
/// store a consumer group's offsets. It serves monitoring only, since a crash can lose a call.
class SupportsCommitListening {
 public:
  virtual ~SupportsCommitListening() = default;
  /// Reports that a checkpoint with these positions is published. It must not block for long.
  virtual void OnCommitted(const std::vector<Split>& splits) = 0;
};

/// Tells the enumerator of committed positions, if it listens.
inline void NotifyCommitted(SplitEnumerator& enumerator, const std::vector<Split>& splits) {
  if (auto* listener = FindAbility<SupportsCommitListening>(&enumerator)) {
    listener->OnCommitted(splits);
  }
}

}  // namespace inlet
