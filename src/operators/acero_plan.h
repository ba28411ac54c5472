#pragma once

#include <arrow/type_fwd.h>

#include <memory>
#include <vector>

#include "operators/bounded_query.h"

namespace inlet {

/// One node of Acero, Arrow's query engine, that is fed batch by batch and works on the caller's
/// thread alone. So it sees the rows in order, and the caller decides when to stop.
class AceroPlan {
 public:
  /// Groups by the first `key_count` columns, and applies one of Arrow's `hash_*` functions to
  /// each of the others. The result has the same columns.
  static Result<std::unique_ptr<AceroPlan>> GroupBy(const std::shared_ptr<arrow::Schema>& schema,
                                                    int key_count,
                                                    const std::vector<const char*>& functions);
  /// Equal rows keep their order.
  static Result<BatchPtr> Sort(const BatchPtr& rows, const std::vector<SortColumn>& order);

  virtual ~AceroPlan() = default;
  virtual Status Push(const arrow::RecordBatch& batch) = 0;
  virtual Result<BatchPtr> Finish() = 0;
};

}  // namespace inlet
