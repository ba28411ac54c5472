#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/status.h"
#include "types/type.h"

namespace inlet::sql {

/// An Identifier lacks its quotes, and keeps the case that it was written in.
struct Identifier {
  std::string text;
  Span span;
};

/// A Name has parts joined by dots, as in `a.b.c`.
struct Name {
  std::vector<std::string> parts;
  Span span;
};

struct Expr;
struct Query;
using ExprPtr = std::shared_ptr<const Expr>;
using QueryPtr = std::shared_ptr<const Query>;

struct SortKey {
  ExprPtr expr;
  bool descending = false;
  /// Unset without NULLS FIRST or NULLS LAST.
  std::optional<bool> nulls_first;
};

struct FrameBound {
  enum class Kind { kUnboundedPreceding, kPreceding, kCurrentRow, kFollowing, kUnboundedFollowing };

  Kind kind = Kind::kCurrentRow;
  /// For kPreceding and kFollowing.
  ExprPtr offset;
};

/// A Window is what follows OVER.
struct Window {
  struct Frame {
    /// Whether the frame is ROWS, and not RANGE.
    bool rows = false;
    FrameBound start;
    FrameBound end;
  };

  /// The base is the entry of the WINDOW clause that this one is or extends, or empty.
  std::string base;
  std::vector<ExprPtr> partition_by;
  std::vector<SortKey> order_by;
  std::optional<Frame> frame;
  Span span;
};

/// Operators and functions with a syntax of their own are calls too. `text` and `args` are below,
/// where #X is a symbol and [x] may be absent.
///
///   AND, OR (two or more); NOT (x)
///   = <> < <= > >= + - * / % || (two; != is <>); NEGATE (x). Unary plus is dropped.
///   IS NULL, IS NOT NULL, IS [NOT] TRUE, IS [NOT] FALSE (x); UNKNOWN is NULL
///   IS DISTINCT FROM, IS NOT DISTINCT FROM (x, y)
///   IS JSON (x, #VALUE|#OBJECT|#ARRAY|#SCALAR)
///   LIKE, SIMILAR TO (x, pattern, [escape]); RLIKE is REGEXP (x, pattern)
///   BETWEEN, BETWEEN SYMMETRIC (x, low, high)
///   IN (x, value...) or (x, subquery); EXISTS (subquery)
///   SOME, ALL (x, #operator, subquery)
///     NOT LIKE, NOT BETWEEN, NOT IN and IS NOT JSON are NOT (the call).
///   CASE (when, then, ..., else): else is a NULL literal if absent; `CASE x WHEN a, b` is
///     rewritten to x = a OR x = b
///   ITEM (x, index); ARRAY (element...); MULTISET (element...); MAP (key, value, ...)
///   ROW (field...), also for `(a, b)`
///   OVERLAPS (start, end, start, end)
///   EXTRACT, DATE_PART as EXTRACT (#unit, x); FLOOR, CEIL (x, [#unit]); CEILING is CEIL
///   TIMESTAMPADD (#unit, n, x); TIMESTAMPDIFF (#unit, x, y); SQL_TSI_DAY is DAY, and so on
///   TRIM (#BOTH|#LEADING|#TRAILING, characters, x): characters is ' ' if absent
///   POSITION (needle, x, [from]); SUBSTRING (x, from, [for]); OVERLAY (x, placing, from, [for])
///   CURRENT_DATE, CURRENT_TIME, CURRENT_TIMESTAMP, LOCALTIME, LOCALTIMESTAMP, PI: no arguments
///   JSON_EXISTS (json, path, #TRUE|#FALSE|#UNKNOWN|#ERROR)
///   JSON_VALUE (json, path, on empty, default, on error, default): each behaviour is
///     #NULL|#ERROR|#DEFAULT, and its default a NULL literal if unused. `type` is RETURNING
///   JSON_QUERY (json, path, #WITHOUT|#CONDITIONAL|#UNCONDITIONAL, on empty, on error): each
///     behaviour is #NULL|#ERROR|#EMPTY_ARRAY|#EMPTY_OBJECT. `type` is RETURNING
///   JSON_OBJECT, JSON_OBJECTAGG (#NULL|#ABSENT, key, value, ...)
///   JSON_ARRAY, JSON_ARRAYAGG (#NULL|#ABSENT, element...)
///     Clauses left out of the JSON functions are filled in with Flink's defaults.
///   In GROUP BY: ROLLUP, CUBE, GROUPING SETS (item...), where `(a, b)` and `()` are ROW
///   In table functions: DESCRIPTOR (column...); `TABLE t` is a subquery, SELECT * FROM t
struct Expr {
  enum class Kind {
    kNull,
    /// `text` is TRUE, FALSE or UNKNOWN.
    kBoolean,
    /// `text` is as written, after a minus sign if there was one: `1`, `-1.50`, `.5`, `1e3`.
    kNumber,
    /// `text` is the value.
    kString,
    /// `text` is the bytes.
    kBinary,
    /// `DATE '...'`, `TIME '...'`, `TIMESTAMP '...'`: `text` is the string, and `type` has the
    /// right id; its precision is the number of digits after the point.
    kDateTime,
    /// `type` is one of the two interval types, and `text` the months or milliseconds, in decimal.
    /// `path` is the leading unit and, after TO, the last. `INTERVAL x DAY` is x * INTERVAL '1'
    /// DAY.
    kInterval,
    /// A keyword as an argument: `text`, in upper case.
    kSymbol,
    /// `path`: a column, perhaps after its table and before fields.
    kColumn,
    /// `*` or `path.*`, in a select list or COUNT.
    kStar,
    /// Field `text` of `args[0]`, which is not a plain column: `a[1].b`.
    kField,
    /// CAST or TRY_CAST, as `text` says, of `args[0]` to `type`.
    kCast,
    /// `text` is the name in upper case.
    kCall,
    /// The subquery is in `query`.
    kSubquery,
  };

  Kind kind = Kind::kNull;
  std::string text;
  std::vector<std::string> path;
  std::vector<ExprPtr> args;
  std::optional<Type> type;
  QueryPtr query;

  /// For `f(name => x)`: one name for each argument, in upper case. Otherwise empty.
  std::vector<std::string> arg_names;
  /// For aggregates: DISTINCT, FILTER (WHERE ...), WITHIN GROUP (ORDER BY ...), IGNORE NULLS, OVER.
  bool distinct = false;
  ExprPtr filter;
  std::vector<SortKey> within_group;
  bool ignore_nulls = false;
  std::optional<Window> over;

  /// Whether it was written in Hive's dialect, where columns match in any case, `/` of integers
  /// gives a DOUBLE, and arrays count from 0.
  bool hive = false;
  Span span;
  /// The height is the number of nodes on the longest way down, at most kMaxDepth.
  int height = 1;
};

/// No tree is deeper, counting expressions, joins and subqueries together, so a pass may recurse.
inline constexpr int kMaxDepth = 256;

}  // namespace inlet::sql
