#pragma once

#include "base/json.h"
#include "base/status.h"
#include "runtime/api/abilities/ability.h"

namespace inlet {

/// A SinkCommitter with this ability works on threads of its own between commits, as Hudi's
/// compacts files and syncs a metastore.
class SupportsBackgroundWork {
 public:
  virtual ~SupportsBackgroundWork() = default;
  /// Returns whether some of that work has yet to be committed. A run that has read all its input
  /// commits again until this is false. A run that is stopped leaves the work to the next.
  virtual bool HasBackgroundWork(const Json& state) const = 0;
  /// Completes the work that needs no commit. It is called once, after the run's last commit.
  virtual Status Finish() = 0;
};

}  // namespace inlet
