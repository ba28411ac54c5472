// The logical plan. A column has one number in the whole statement, so a step can move without
// being rewritten; numbers become positions in a batch only when the plan is lowered.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "operators/aggregate/aggregate.h"
#include "operators/join/join_spec.h"
#include "operators/over/over.h"
#include "operators/stateless/transforms.h"
#include "planner/stream_steps.h"
#include "planner/streaming/properties.h"

namespace inlet::planner {

/// What Flink knows of a column besides its type.
enum class Role { kPlain, kEventTime, kProcessingTime, kWindowStart, kWindowEnd };

/// Every column of a statement.
class Columns {
 public:
  static constexpr ColumnId kRowKind = 0;

  Columns();
  /// An empty label gives `$` and the number.
  ExpressionPtr Add(Type type, std::string label = {}, Role role = Role::kPlain);
  ExpressionPtr operator[](ColumnId id) const { return columns_[id]; }
  Role role(ColumnId id) const { return roles_[id]; }
  bool IsTimeAttribute(ColumnId id) const;
  /// Returns whether the columns include both ends of a window.
  bool NameWindow(const ColumnIds& ids) const;

 private:
  Expressions columns_;
  std::vector<Role> roles_;
};

struct ScannedTable;

// These are the kinds of step. Each defines new columns, and most also pass on their input's.

/// A scan defines the table's columns at `positions`, which rise. The conditions read columns by
/// position too.
struct Scan {
  std::shared_ptr<const ScannedTable> table;
  std::vector<int> positions;
  /// Filters above the scan test these again.
  Expressions conditions;
  Expressions partition_conditions;
};
/// Values define a column for each value of a row.
struct Values {
  std::vector<Expressions> rows;
};
/// A compute step defines a column for each value.
struct Compute {
  Expressions values;
};
struct Filter {
  ExpressionPtr condition;
};
/// An unnest step defines the element and its position.
struct Unnest {
  ColumnId collection = 0;
  bool outer = false;
};
/// A windows step defines the start and the end of each row's window. `time` is the wall clock of
/// the time attribute.
struct Windows {
  ColumnId time = 0;
  WindowShape shape;
  ColumnId attribute = 0;
};
/// A union defines a column for each of an input's `columns`, and passes on nothing else.
struct Union {
  std::vector<ColumnIds> columns;
};
/// An aggregate defines a column for each call, and passes on only the keys.
struct Aggregate {
  ColumnIds keys;
  std::vector<AggregateCall> calls;
};
/// An OVER defines a column for each call.
struct Over : OverSpec {
  bool is_row_number = false;
};
/// A join of kind kMark defines whether the row has a match. A column that both inputs have is the
/// left one's.
struct Join {
  JoinKind kind = JoinKind::kInner;
  Expressions conditions;
  ColumnIds left_keys;
  ColumnIds right_keys;
  JoinTiming timing;
  /// A filter above keeps only the rows with this mark.
  std::optional<bool> kept_mark;
};
struct Sort {
  std::vector<SortColumn> order;
  int64_t offset = 0;
  std::optional<int64_t> limit;
};

/// An origin says what in the script a step comes from, for the errors that refuse it.
struct Origin {
  /// `GROUP BY`.
  std::string feature;
  Span span;
  /// Whether Flink gives the step's result as a change stream. In streaming mode it does so even
  /// over bounded input, where Inlet gives the final rows, and an append-only sink then refuses
  /// both.
  bool updates = false;
  /// A STATE_TTL hint may give each input a TTL.
  std::array<std::optional<Duration>, 2> ttls = {};
};

struct Node;
using NodePtr = std::shared_ptr<const Node>;

struct Node {
  std::variant<Scan, Values, Compute, Filter, Unnest, Windows, Union, Aggregate, Over, Join, Sort,
               Sessions, Match, CurrentWatermark, WindowAggregate, Rank, TrailingOver, Normalize,
               Materialize>
      step;
  ColumnIds defines;
  std::vector<NodePtr> inputs;
  Origin origin;
  /// After pruning: the columns that later steps use.
  ColumnIds outputs;
  /// This is set by recognition.
  StreamProperties stream = {};
  /// The height is the longest way down. The size counts the steps, and a shared one each time it
  /// is used.
  int64_t height = 1;
  int64_t size = 1;

  template <typename Step>
  const Step* As() const {
    return std::get_if<Step>(&step);
  }
};

/// Fills in `height` and `size`.
std::shared_ptr<Node> MakeNode(Node node);
/// Puts steps that are listed from the top on another input, and returns the new top.
NodePtr Rebase(std::vector<Node> steps, NodePtr base);
/// Refuses a plan that is too deep or too large for passes that recurse over it.
Status CheckSize(const Node& node, const Span& span);

/// Returns the columns that the step itself reads.
ColumnSet Reads(const Node& node);
/// Returns the columns that the step can give.
ColumnSet Provides(const Node& node);
/// Returns the first node, from the top, for which `matches` holds, or null.
const Node* FindNode(const Node& node, const std::function<bool(const Node&)>& matches);

/// Returns the first scan of a table that never ends, or null.
const Node* FindUnboundedScan(const Node& node);
/// Returns the lowest step that makes the node's rows a changelog. REQUIRES: they are one.
const Node& FindChangingStep(const Node& node);
/// Returns the text of the constant that a column holds, or "".
std::string FindConstant(const Node& node, ColumnId id);
/// Returns `table db.orders` for a scan, and otherwise the step's feature.
std::string DescribeStep(const Node& node);
/// Returns a scan's columns at these positions of its table, if there are any and it reads them
/// all.
std::optional<ColumnIds> FindScanned(const Node& scan, const std::vector<int>& positions);
bool IsTemporalJoin(const Node& node);
/// A lookup join is continuous only if it must replay retractions; see InferChangelog.
bool IsLookupJoin(const Node& node);
/// Returns whether a continuous step takes an input as a changelog. Of one that ends it takes the
/// final rows, unless it needs their history.
bool TakesChanges(const Node& node, size_t input);

bool IsCallOf(const Expression& value, std::string_view name);
bool IsLosslessCast(const Type& from, const Type& to);
/// Returns the value without the casts around it that only widen its type.
ExpressionPtr WithoutWidening(const ExpressionPtr& value);
/// Returns the operands of an AND, or else the condition.
Expressions Conjuncts(const ExpressionPtr& condition);
/// Returns the value of a constant interval of days or less, cut to 70,000 years.
std::optional<int64_t> FindMillis(const Expression& value);

ColumnIds Joined(ColumnIds first, const ColumnIds& second);
Fields FieldsOf(const Columns& columns, const ColumnIds& ids);
bool Includes(const ColumnSet& all, const ColumnSet& some);
bool Overlaps(const ColumnSet& columns, const ColumnSet& others);
ColumnIds IdsOf(const Expressions& columns);

/// Puts steps on top of a plan.
class PlanBuilder {
 public:
  PlanBuilder(Columns& columns, NodePtr base) : columns_(&columns), base_(base), top_(base) {}

  /// Returns a column that holds the value. Equal values share one.
  ExpressionPtr Hold(const ExpressionPtr& value, std::string label = {}, Role role = Role::kPlain);
  /// The plan so far becomes the node's first input.
  void Add(Node node);

  const NodePtr& base() const { return base_; }
  const NodePtr& top() const { return top_; }

 private:
  Columns* columns_;
  NodePtr base_;
  NodePtr top_;
  /// The top, while it is a Compute that can take more values.
  std::shared_ptr<Node> open_;
  std::map<std::string, ExpressionPtr> held_;
};

}  // namespace inlet::planner
