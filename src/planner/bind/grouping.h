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

/// Whether it is a call of an aggregate without OVER, or of GROUPING, TUMBLE_START or their kin.
bool NeedsGrouping(const sql::Expr& expr);
/// The first such call in the expression, not looking into subqueries, or null.
const sql::Expr* FindGroupedCall(const sql::Expr& expr);
Status NotGrouped(std::string_view column);

/// The GROUP BY of one SELECT. It gains aggregates as the clauses after it are bound.
class Grouping {
 public:
  Grouping(const Environment& environment, const Relation& input);
  Grouping(const Grouping&) = delete;
  Grouping& operator=(const Grouping&) = delete;

  /// Called once, first. `origin` stands for the clause, or for the first aggregate without one.
  Status BindKeys(const std::vector<sql::ExprPtr>& group_by, Origin origin);

  /// The key that equals the value, as a column of the groups, or null.
  ExpressionPtr FindKey(const Expression& value) const;
  ExpressionPtr FindKey(const sql::Expr& expr) const;
  /// For a call that NeedsGrouping.
  Term BindCall(const sql::Expr& call);

  /// The groups, for the later clauses to build on.
  PlanBuilder& output() { return *output_; }

 private:
  /// Positions in `keys_`.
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
  /// By the `Key()` of the value that was grouped by.
  std::map<std::string, size_t> key_positions_;
  KeySets sets_;
  /// With several sets: which one a row is of, from 1.
  ExpressionPtr set_number_;
  std::optional<TimeWindow> window_;
  std::shared_ptr<Node> node_;
  std::optional<PlanBuilder> output_;
};

}  // namespace inlet::planner
