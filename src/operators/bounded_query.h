// Queries that keep state, over input that ends. Columns are given by position.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "functions/expression.h"
#include "runtime/job_plan.h"

namespace inlet {

class Cursor;
struct CursorContext;

/// A recipe for rows, which each run of a job opens anew. Immutable.
using BoundedQuery = std::function<Result<std::unique_ptr<Cursor>>(CursorContext&)>;

/// A table that a query reads, as the source of all its rows. The table's scans share the pointer.
using QueryInput = std::shared_ptr<const Source>;

/// Makes the query a job's source: one split, read from its start or not at all. Once that is
/// committed, each of the `inputs` is told how far it was read.
std::shared_ptr<const Source> MakeQuerySource(BoundedQuery query, std::vector<QueryInput> inputs);

/// Reads every split of `scan`, a bounded source over `input`. Those scans of an input that
/// prune no partition read the same splits, so that they agree on where the table ends.
BoundedQuery ReadSource(std::shared_ptr<const Source> scan, QueryInput input, bool prunes);
/// Rows of expressions that read no column. There is at least one.
BoundedQuery ReadValues(std::vector<Expressions> rows);
BoundedQuery ChainQuery(BoundedQuery input, TransformChain chain);
/// One input after the other.
BoundedQuery ConcatenateQueries(std::vector<BoundedQuery> inputs);
/// Stops reading its input once it has enough.
BoundedQuery LimitRows(BoundedQuery input, int64_t offset, std::optional<int64_t> limit);

/// What is left of a change stream at its end, without the row kind. A retraction removes a row
/// with the same `key`; if `unique`, so does a new row.
BoundedQuery FinalRows(BoundedQuery input, std::vector<int> key, bool unique);

struct SortColumn {
  int column = 0;
  bool descending = false;
  bool nulls_first = true;

  bool operator==(const SortColumn&) const = default;
};

/// Equal rows keep their order. With a `limit`, holds little more than that many rows.
BoundedQuery SortRows(BoundedQuery input, std::vector<SortColumn> order,
                      std::optional<int64_t> limit);

/// What SQL's aggregate and OVER functions are built from. Of no values, kCount gives 0, kMultiset
/// an empty one, and the others NULL. kSum takes BIGINT, which wraps, FLOAT, DOUBLE, or DECIMAL,
/// which gives NULL past 38 digits.
enum class Reduction { kCount, kSum, kMin, kMax, kFirst, kLast, kList, kMultiset };

struct AggregateCall {
  Reduction reduction = Reduction::kCount;
  int argument = 0;
  /// A boolean column: only rows where it is true count.
  std::optional<int> filter;
  bool distinct = false;
  /// For kFirst, kLast and kList.
  bool keeps_nulls = false;
  /// Of the result.
  Type type;

  bool operator==(const AggregateCall&) const = default;
};

/// One row for each group: the keys, then the calls. Without keys, always one row.
BoundedQuery AggregateRows(BoundedQuery input, std::vector<int> keys,
                           std::vector<AggregateCall> calls);

/// One end of the rows that an OVER function sees.
struct FrameEdge {
  enum class Kind {
    /// The partition's end.
    kUnbounded,
    /// `rows` after the current row, or before it if negative.
    kRows,
    /// The end of the rows that sort equal to the current one.
    kPeers,
    /// The end of the rows whose `key` is within the current row's `bound`. The two columns have
    /// one type, and sort as the first of the order does.
    kValue,
  };

  Kind kind = Kind::kUnbounded;
  int64_t rows = 0;
  int key = 0;
  int bound = 0;
};

struct OverCall {
  AggregateCall aggregate;
  FrameEdge start;
  FrameEdge end;
};

struct OverSpec {
  std::vector<int> partition;
  std::vector<SortColumn> order;
  /// Whether the later of two equal rows comes first.
  bool latest_first = false;
  std::vector<OverCall> calls;
};

/// Each row, followed by the calls.
BoundedQuery AggregateOver(BoundedQuery input, OverSpec spec);

enum class JoinKind {
  kInner,
  kLeft,
  kRight,
  kFull,
  /// A left join in which a second match is an error: a subquery used as a value.
  kSingle,
  /// Each left row once, followed by whether it has a match.
  kMark,
};

struct JoinSpec {
  JoinKind kind = JoinKind::kInner;
  /// Rows match if these are equal and not NULL. Each pair has one Arrow type.
  std::vector<int> left_keys;
  std::vector<int> right_keys;
  /// The rest of the condition, over the left columns and then the right. May be null.
  ExpressionPtr condition;
  Fields left_columns;
  Fields right_columns;
  Span span;
};

/// The left columns, then the right. Holds the right input, and streams the left past it.
BoundedQuery JoinRows(BoundedQuery left, BoundedQuery right, JoinSpec spec);

}  // namespace inlet
