// These evaluate calls. Everywhere in this module, an array of one value may stand for a constant
// column of any length.
#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/status.h"
#include "functions/expression.h"

namespace arrow::compute {
class FunctionOptions;
}

namespace inlet {

/// A Selection is the rows whose results are needed. A kernel may give anything for the others, but
/// must not fail for them: that is how CASE guards a division.
struct Selection {
  int64_t length = 0;
  /// There is one bit for each row, or no buffer if all rows are needed.
  std::shared_ptr<arrow::Buffer> bits;

  /// Returns the rows that are, or are not, set in a bitmap. Without one, all rows count as set.
  Result<Selection> Where(const uint8_t* bitmap, int64_t offset, bool is_set = true) const;
  /// Returns the rows where `values` is not null, or is.
  Result<Selection> WhereValid(const arrow::Array& values, bool is_valid = true) const;
  /// Returns the rows where a condition has this value. NULL has neither.
  Result<Selection> WhereEqual(const ArrayPtr& condition, bool value) const;
  Result<Selection> Without(const Selection& other) const;
};

struct Operands {
  /// These are the values of the arguments that are not symbols.
  std::vector<ArrayPtr> values;
  Selection rows;
  const Type& result_type;
};

using Kernel = std::function<Result<ArrayPtr>(const Operands&)>;

/// A LazyKernel chooses the rows on which each of its arguments is evaluated, as CASE does.
using LazyKernel = std::function<Result<ArrayPtr>(const Expressions& arguments,
                                                  const arrow::RecordBatch&, const Selection&)>;

/// A BoundCall is what an Expression keeps of the function that it calls.
struct BoundCall {
  /// One of the two is set.
  Kernel kernel;
  LazyKernel lazy_kernel;
  bool deterministic = true;
  /// Whether constant arguments make it a literal.
  bool foldable = true;
};

/// ExpressionTree is the only code that sees inside an Expression.
class ExpressionTree {
 public:
  static ExpressionPtr Leaf(Expression::Kind kind, Type type, std::string name, int column = -1,
                            ArrayPtr value = nullptr);
  /// Returns a call, or its value if that is constant.
  static Result<ExpressionPtr> Node(std::string name, Expressions arguments, Type type,
                                    std::shared_ptr<const BoundCall> call);
  static Result<ExpressionPtr> WithArguments(const Expression& call, Expressions arguments);

  static Result<ArrayPtr> Evaluate(const Expression& expression, const arrow::RecordBatch& batch,
                                   const Selection& rows);
  static ExpressionPtr WithSpan(ExpressionPtr expression, const Span& span);

 private:
  static Result<ArrayPtr> EvaluateCall(const Expression& expression,
                                       const arrow::RecordBatch& batch, const Selection& rows);
};

/// Repeats a constant; any other array is returned as it is.
Result<ArrayPtr> Broadcast(const ArrayPtr& values, int64_t length);

/// Returns the full column, with NULL in each row that is not selected.
Result<ArrayPtr> KeepSelected(const ArrayPtr& values, const Selection& rows);

/// Runs one of Arrow's kernels. It sees every row, so it must be one that no value can fail.
Result<ArrayPtr> CallArrow(const std::string& function, const std::vector<ArrayPtr>& values,
                           const arrow::compute::FunctionOptions* options = nullptr);
Kernel ArrowKernel(std::string function);

}  // namespace inlet
