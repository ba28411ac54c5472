#pragma once

#include <arrow/type_fwd.h>

#include <memory>

#include "base/status.h"
#include "operators/rows.h"

namespace arrow::compute {
class Grouper;
}  // namespace arrow::compute

namespace inlet {

/// An array that Arrow can hash, whose values are equal where those of `values` are.
Result<ArrayPtr> HashableKey(const ArrayPtr& values);

/// Numbers the distinct rows of some columns, densely from 0. NULL equals NULL.
class RowKeys {
 public:
  RowKeys();
  RowKeys(RowKeys&&) noexcept;
  ~RowKeys();

  /// The number of each of the `rows`. Without columns, all are equal.
  Result<RowNumbers> Add(const arrow::ArrayVector& columns, int64_t rows);
  /// As Add, but a row that was never added gives kNoRow.
  Result<RowNumbers> Find(const arrow::ArrayVector& columns, int64_t rows);
  /// More than any number given so far.
  int64_t size() const;

 private:
  Result<RowNumbers> Number(const arrow::ArrayVector& columns, int64_t rows, bool add);

  std::unique_ptr<arrow::compute::Grouper> grouper_;
};

}  // namespace inlet
