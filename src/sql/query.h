#pragma once

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/options.h"
#include "sql/expression.h"

namespace inlet::sql {

struct TableRef;
using TableRefPtr = std::shared_ptr<const TableRef>;

struct NamedTable {
  Name name;
  /// The options come from `/*+ OPTIONS(...) */`. Hints that only steer Flink's optimiser are
  /// dropped.
  Properties options;
  /// FOR SYSTEM_TIME AS OF, or null.
  ExprPtr as_of;
};

struct DerivedTable {
  QueryPtr query;
  bool lateral = false;
};

/// An Unnest is UNNEST, or Hive's `LATERAL VIEW [OUTER] explode(x) t AS c` as the right side of a
/// cross or left join.
struct Unnest {
  std::vector<ExprPtr> args;
  bool with_ordinality = false;
};

/// `[LATERAL] TABLE(call)`, as in `TABLE(TUMBLE(TABLE t, DESCRIPTOR(ts), INTERVAL '1' HOUR))`.
struct TableFunction {
  ExprPtr call;
  /// SESSION's `TABLE t PARTITION BY ...`.
  std::vector<ExprPtr> partition_by;
  bool lateral = false;
};

struct Join {
  /// A comma and CROSS APPLY are kCross; OUTER APPLY is kLeft with no condition.
  enum class Kind { kCross, kInner, kLeft, kRight, kFull };

  Kind kind = Kind::kCross;
  TableRefPtr left;
  TableRefPtr right;
  /// At most one of these three is set.
  ExprPtr condition;
  std::vector<Identifier> using_columns;
  bool natural = false;
};

struct SelectItem {
  ExprPtr expr;
  /// Empty if there is none.
  std::string alias;
};

/// A pattern term is a variable with its quantifier. `most` is INT64_MAX for no limit.
struct PatternTerm {
  Identifier variable;
  int64_t least = 1;
  int64_t most = 1;
  bool is_greedy = true;
};

struct PatternDefinition {
  Identifier variable;
  ExprPtr condition;
};

struct MatchRecognize {
  enum class Skip { kToNextRow, kPastLastRow, kToFirst, kToLast };

  TableRefPtr input;
  std::vector<ExprPtr> partition_by;
  std::vector<SortKey> order_by;
  std::vector<SelectItem> measures;
  Skip skip = Skip::kToNextRow;
  /// For kToFirst and kToLast.
  Identifier skip_variable;
  std::vector<PatternTerm> pattern;
  /// Null if there is none.
  ExprPtr within;
  std::vector<PatternDefinition> definitions;
};

/// A TableRef is anything that can follow FROM.
struct TableRef {
  std::variant<NamedTable, DerivedTable, Unnest, TableFunction, Join, MatchRecognize> node;
  /// Empty if there is none.
  std::string alias;
  std::vector<Identifier> column_aliases;
  Span span;
  int height = 1;
};

struct NamedWindow {
  Identifier name;
  Window window;
};

struct Hint {
  Identifier name;
  Properties options;
};

/// These come from `/*+ STATE_TTL(...), LOOKUP(...) */`.
struct SelectHints {
  Properties state_ttls;
  std::vector<Hint> lookups;
};

/// `TABLE t` is SELECT * FROM t. What is absent is null.
struct Select {
  SelectHints hints;
  bool distinct = false;
  std::vector<SelectItem> items;
  TableRefPtr from;
  ExprPtr where;
  std::vector<ExprPtr> group_by;
  ExprPtr having;
  std::vector<NamedWindow> windows;
};

struct Values {
  struct Row {
    std::vector<ExprPtr> values;
    Span span;
  };

  std::vector<Row> rows;
};

/// A run of the same operator is one node; it applies from left to right.
struct SetOperation {
  enum class Kind { kUnion, kIntersect, kExcept };

  Kind kind = Kind::kUnion;
  bool all = false;
  std::vector<QueryPtr> inputs;
};

struct CommonTable {
  Identifier name;
  std::vector<Identifier> columns;
  QueryPtr query;
};

struct Query {
  std::vector<CommonTable> with;
  /// QueryPtr is a query in parentheses that has clauses of its own.
  std::variant<Select, Values, SetOperation, QueryPtr> body;
  std::vector<SortKey> order_by;
  std::optional<int64_t> limit;
  int64_t offset = 0;
  Span span;
  int height = 1;
};

}  // namespace inlet::sql
