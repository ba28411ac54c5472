#pragma once

#include <memory>
#include <vector>

#include "base/status.h"
#include "types/batch.h"

namespace inlet {

/// A transform turns one batch into another and keeps no state. All tasks share it, and it may be
/// applied to the same rows again, which is how a bad row is found.
class Transform {
 public:
  virtual ~Transform() = default;
  virtual Result<BatchPtr> Apply(const BatchPtr& batch) const = 0;
};

using TransformPtr = std::shared_ptr<const Transform>;
using TransformChain = std::vector<TransformPtr>;

/// Marks an error as the fault of one row of a batch. The job then finds that row, and either
/// stops with its place or makes it a dead letter.
Status MarkBadRow(const Status& status);
bool IsBadRow(const Status& status);

/// Applies the transforms in order, and stops early if one leaves no row. Their errors are marked
/// with MarkBadRow.
Result<BatchPtr> ApplyChain(const TransformChain& chain, BatchPtr batch);

}  // namespace inlet
