#pragma once

#include "base/json.h"
#include "base/status.h"
#include "runtime/api/abilities/ability.h"

namespace inlet {

/// A SinkCommitter with this ability tells its writers something at each barrier, such as the name
/// of the commit that their files belong to.
class SupportsBarrierMetadata {
 public:
  virtual ~SupportsBarrierMetadata() = default;
  /// Returns the next Barrier::metadata. `state` has been published, and nothing more is published
  /// until every writer has flushed.
  virtual Result<Json> MakeBarrierMetadata(const Json& state) = 0;
};

}  // namespace inlet
