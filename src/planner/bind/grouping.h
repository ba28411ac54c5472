#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "planner/bind/binder.h"
#include "planner/bind/time_windows.h"

namespace inlet::planner {

/// Returns whether it is a call of an aggregate without OVER, or of GROUPING, TUMBLE_START or their
/// kin.
bool NeedsGrouping(const sql::Expr& expr);
/// Returns the first call in the expression that NeedsGrouping, outside subqueries, or null.
const sql::Expr* FindGroupedCall(const sql::Expr& expr);
Status NotGrouped(std::string_view column);

/// A Grouping is the GROUP BY of one SELECT. It gains aggregates as the clauses after it are bound.
class Grouping {
 public:
  Grouping(const Environment& environment, const Relation& input);
  Grouping(const Grouping&) = delete;
  Grouping& operator=(const Grouping&) = delete;

  /// Binds the keys. Call it once, first. `origin` is the clause, or the first aggregate without
  /// one.
  Status BindKeys(const std::vector<sql::ExprPtr>& group_by, Origin origin);

  /// Returns the key that equals the value, as a column of the groups, or null.
  ExpressionPtr FindKey(const Expression& value) const;
  ExpressionPtr FindKey(const sql::Expr& expr) const;
  /// Binds a call that NeedsGrouping.
  Term BindCall(const sql::Expr& call);

  /// Returns the groups, for the later clauses to build on.
  PlanBuilder& output() { return *output_; }

 private:
  /// A KeySet holds positions in `keys_`.
  using KeySet = std::set<size_t>;
  using KeySets = std::vector<KeySet>;

  Result<KeySets> BindItem(const sql::Expr& item, bool is_nested);
  Result<KeySets> BindRollupOrCube(const sql::Expr& item);
  Result<KeySet> BindKeyList(const sql::Expr& item);
  Status RepeatForSets();
  Term BindGroupingBits(const sql::Expr& call) const;
  Term BindWindowProperty(const sql::Expr& call);
  ExpressionPtr AddCall(const AggregateCall& call);

  Planning& planning_;
  PlanBuilder input_;
  Clause clause_;
  Expressions keys_;
  /// This maps the `Key()` of a value that was grouped by to its position.
  std::map<std::string, size_t> key_positions_;
  KeySets sets_;
  /// With several grouping sets, this column says which one a row is of, from 1.
  ExpressionPtr set_number_;
  std::optional<TimeWindow> window_;
  std::shared_ptr<Node> node_;
  std::optional<PlanBuilder> output_;
};

}  // namespace inlet::planner
