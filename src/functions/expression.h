#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "types/batch.h"
#include "types/time_zone.h"
#include "types/type.h"

namespace inlet {

/// A FunctionContext holds the settings of a session that change what functions give.
struct FunctionContext {
  /// The zone is `table.local-time-zone`.
  TimeZone zone;
  /// After LOAD MODULE hive, arguments are converted to and from strings as freely as in Hive.
  bool hive_module = false;
  /// `table.exec.legacy-cast-behaviour`: CAST gives NULL where it would fail, and keeps lengths.
  bool legacy_cast = false;
  /// In batch mode, CURRENT_TIMESTAMP and its kin give `query_start_millis` for every row.
  bool batch_mode = false;
  int64_t query_start_millis = 0;
  /// CURRENT_DATABASE() gives this.
  std::string current_database;
};

class Expression;
using ExpressionPtr = std::shared_ptr<const Expression>;
using Expressions = std::vector<ExpressionPtr>;

struct BoundCall;

/// An Expression is a typed scalar expression over the columns of a batch. It is immutable and
/// thread-safe. The factories below make them, and fold constants as they go.
class Expression {
 public:
  enum class Kind { kColumn, kLiteral, kSymbol, kCall };

  /// Deeper trees are refused, so that walking one cannot overflow the stack.
  static constexpr int kMaxDepth = 1'000;

  Kind kind() const { return kind_; }
  const Type& type() const { return type_; }
  /// Returns a column's label, a symbol, or a function in upper case (`CAST` for a cast).
  const std::string& name() const { return name_; }
  /// Returns a kColumn's position in the batch.
  int column() const { return column_; }
  /// Returns a kLiteral's value, as an array of one.
  const ArrayPtr& value() const { return value_; }
  /// Returns a kCall's arguments, after coercion.
  const Expressions& arguments() const { return arguments_; }
  /// Returns false if the expression reads the clock or a random number.
  bool is_deterministic() const { return deterministic_; }

  /// Returns one value for each row, in the form `ToArrow(type())`. Fails as a whole if one row
  /// does.
  Result<ArrayPtr> Evaluate(const arrow::RecordBatch& batch) const;

  /// Returns the positions of the columns that it reads.
  std::set<int> UsedColumns() const;

  /// Returns the expression as SQL, with columns by their labels, for EXPLAIN and messages.
  std::string ToString() const;
  /// Returns a text with columns by position and literals with their types, so that equal keys mean
  /// equal expressions.
  std::string Key() const;

 private:
  friend class ExpressionTree;

  Kind kind_ = Kind::kLiteral;
  Type type_;
  std::string name_;
  int column_ = -1;
  ArrayPtr value_;
  Expressions arguments_;
  std::shared_ptr<const BoundCall> call_;
  Span span_;
  bool deterministic_ = true;
  int depth_ = 1;
};

ExpressionPtr MakeColumn(int position, Type type, std::string label);

/// `value` is an array of one value of the form `ToArrow(type)`.
ExpressionPtr MakeLiteral(ArrayPtr value, Type type);
/// Returns a bare NULL, which takes its type from where it is used, or a typed one.
ExpressionPtr MakeNullLiteral(Type type = {});
ExpressionPtr MakeBooleanLiteral(bool value);
/// Returns INT if it fits, else BIGINT.
ExpressionPtr MakeIntegerLiteral(int64_t value);
/// Parses a number as written, with any minus sign: `-1` is an INT, `1.50` a DECIMAL(3, 2), and
/// `1e3` a DOUBLE.
Result<ExpressionPtr> MakeNumberLiteral(std::string_view text);
/// These return a CHAR(n) of valid UTF-8, and a BINARY(n).
ExpressionPtr MakeStringLiteral(std::string_view value);
ExpressionPtr MakeBinaryLiteral(std::string_view bytes);
/// Parses `DATE '...'`, `TIME '...'` or `TIMESTAMP '...'`.
Result<ExpressionPtr> MakeTemporalLiteral(TypeId type, std::string_view text);
/// `amount` is in months or in milliseconds, as `type` says.
ExpressionPtr MakeIntervalLiteral(TypeId type, int64_t amount);

/// Returns a keyword that is an argument, in upper case: `YEAR`, `BOTH`.
ExpressionPtr MakeSymbol(std::string name);

/// Resolves a function or operator by its name, in any case, and coerces its arguments. Errors
/// have no place: the caller adds it.
///
/// Operators and functions with a syntax of their own are called as the parser gives them (see
/// sql::Expr): `+`, `NEGATE`, `AND`, `IS NOT NULL`, `BETWEEN`, `IN`, `CASE` (when, then, ...,
/// else), `ITEM`, `ARRAY`, `MAP`, `ROW`, `EXTRACT` (symbol, x), `TRIM` (symbol, characters, x) and
/// so on. The type after RETURNING is one more argument, the last: a NULL literal of that type.
Result<ExpressionPtr> MakeCall(std::string_view name, Expressions arguments,
                               const FunctionContext& context);

/// Returns a CAST. The result is nullable if the input is, whatever `type` says.
Result<ExpressionPtr> MakeCast(ExpressionPtr input, const Type& type,
                               const FunctionContext& context);
/// Returns a TRY_CAST, which gives NULL where CAST fails.
Result<ExpressionPtr> MakeTryCast(ExpressionPtr input, const Type& type,
                                  const FunctionContext& context);
/// Returns the conversion of a query's column to a sink's. Fails if Flink would need an explicit
/// CAST. As in Flink, a string is cut or padded only if its declared length does not fit the
/// column.
Result<ExpressionPtr> MakeAssignment(ExpressionPtr input, const Type& type,
                                     const FunctionContext& context);

/// Returns the expression with its span in the script, with which its errors at run time then
/// start. One that has a span keeps it.
ExpressionPtr WithSpan(ExpressionPtr expression, const Span& span);

/// Returns `row.name`.
Result<ExpressionPtr> MakeFieldAccess(ExpressionPtr row, std::string_view name);

/// Replaces each outermost part for which `replace` gives an expression, which has the same type.
Result<ExpressionPtr> ReplaceParts(
    const ExpressionPtr& expression,
    const std::function<Result<ExpressionPtr>(const Expression& part)>& replace);
/// Replaces each column with what `replace` gives for it, which has the same type. Renumbering
/// columns and merging two projections are both this.
Result<ExpressionPtr> ReplaceColumns(
    const ExpressionPtr& expression,
    const std::function<ExpressionPtr(const Expression& column)>& replace);

/// Returns the narrowest type that holds values of all the types, as for UNION and CASE, if there
/// is one.
std::optional<Type> CommonType(const std::vector<Type>& types);

/// A FunctionInfo describes one function or operator, for the reference page and for completion.
struct FunctionInfo {
  std::string name;
  /// The family is the heading under which the function is listed: `Strings`.
  std::string family;
  /// A signature reads `(STRING, STRING, INT) -> STRING`.
  std::vector<std::string> signatures;
  std::string summary;
  /// The example is a condition that is true: `SPLIT_INDEX('eu/2026/05', '/', 1) = '2026'`.
  std::string example;
};

/// Returns the functions by family, then by name.
std::vector<FunctionInfo> ListFunctions();

}  // namespace inlet
