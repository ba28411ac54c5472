#pragma once

#include <optional>

#include "base/json.h"
#include "base/status.h"
#include "runtime/api/abilities/ability.h"

namespace inlet {

/// A Sink with this ability carries its committer's state over from one job to another. That
/// happens when an edit of the script gives a job another identity, and the new job takes over.
class SupportsHandOver {
 public:
  virtual ~SupportsHandOver() = default;
  /// Returns the new job's `state`, with what it must carry on from the old job's. Both have been
  /// published, and `old_state` has nothing staged. Either may be null.
  virtual Result<Json> Inherit(const Json& state, const Json& old_state) const = 0;
};

/// A SinkCommitter needs this ability if files can stay staged after a commit, as those that wait
/// to be merged do. The old job must publish them before it hands over.
class SupportsReleasing {
 public:
  virtual ~SupportsReleasing() = default;
  /// Returns a state whose publication leaves nothing staged, or nothing if that holds already.
  /// `state` has been published.
  virtual Result<std::optional<Json>> Release(const Json& state) = 0;
};

}  // namespace inlet
