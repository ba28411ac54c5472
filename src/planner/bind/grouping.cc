#include "planner/bind/grouping.h"

#include <algorithm>

#include "planner/bind/aggregates.h"

namespace inlet::planner {
namespace {

constexpr size_t kMostSets = 4096;

Status CheckSetCount(size_t count, const Span& span) {
  if (count <= kMostSets) return Status::OK();
  return ErrorAt(span, "GROUP BY may have at most {} grouping sets", kMostSets);
}

bool IsGroupingBits(std::string_view name) { return name == "GROUPING" || name == "GROUPING_ID"; }

/// Of `TUMBLE_START`, `START`; empty for any other function.
std::string_view WindowProperty(std::string_view name) {
  for (const std::string_view prefix : {"TUMBLE_", "HOP_", "SESSION_"}) {
    if (!name.starts_with(prefix)) continue;
    const std::string_view rest = name.substr(prefix.size());
    if (rest == "START" || rest == "END" || rest == "ROWTIME" || rest == "PROCTIME") return rest;
  }
  return {};
}

/// Whether binding it adds nothing to the plan.
bool IsScalar(const sql::Expr& expr) {
  return !expr.query && !expr.over && !NeedsGrouping(expr) &&
         !IsCallOf(expr, "CURRENT_WATERMARK") &&
         std::ranges::all_of(expr.args, [](const sql::ExprPtr& each) { return IsScalar(*each); });
}

}  // namespace

bool NeedsGrouping(const sql::Expr& expr) {
  return expr.kind == sql::Expr::Kind::kCall && !expr.over &&
         (IsAggregate(expr.text) || IsGroupingBits(expr.text) ||
          !WindowProperty(expr.text).empty());
}

const sql::Expr* FindGroupedCall(const sql::Expr& expr) {
  if (NeedsGrouping(expr)) return &expr;
  for (const sql::Expr* child : Children(expr)) {
    if (const sql::Expr* found = FindGroupedCall(*child)) return found;
  }
  return nullptr;
}

Status NotGrouped(std::string_view column) {
  return Error("column '{}' is not grouped; add it to GROUP BY, or use it in an aggregate", column);
}

Grouping::Grouping(const Environment& environment, const Relation& input)
    : planning_(environment.planning),
      input_(planning_.columns, input.node),
      clause_{environment, "GROUP BY", &input.columns, &input_} {}

Status Grouping::BindKeys(const std::vector<sql::ExprPtr>& group_by, Origin origin) {
  const sql::Expr* window = nullptr;
  sets_ = {{}};
  for (const sql::ExprPtr& item : group_by) {
    if (IsGroupWindow(*item)) {
      if (window != nullptr) return ErrorAt(item->span, "GROUP BY may have only one window");
      window = item.get();
      continue;
    }
    ARROW_ASSIGN_OR_RAISE(const KeySets choices, BindItem(*item, false));
    ARROW_RETURN_NOT_OK(CheckSetCount(sets_.size() * choices.size(), item->span));
    for (const KeySet& earlier : std::exchange(sets_, {})) {
      for (const KeySet& choice : choices) {
        sets_.emplace_back(earlier).insert(choice.begin(), choice.end());
      }
    }
  }
  if (sets_.size() > 1) ARROW_RETURN_NOT_OK(RepeatForSets());
  ColumnIds keys = IdsOf(keys_);
  if (set_number_) keys.push_back(set_number_->column());
  if (window != nullptr) {
    ARROW_ASSIGN_OR_RAISE(window_, BindGroupWindow(clause_, *window, keys));
    keys.insert(keys.end(), {window_->start->column(), window_->end->column()});
  }
  origin.updates = !planning_.columns.NameWindow(keys);
  node_ = MakeNode(
      {.step = Aggregate{.keys = keys}, .inputs = {input_.top()}, .origin = std::move(origin)});
  output_.emplace(planning_.columns, node_);
  clause_.name = "the argument of an aggregate";
  return Status::OK();
}

Result<Grouping::KeySets> Grouping::BindItem(const sql::Expr& item, bool is_nested) {
  if (IsCallOf(item, "ROLLUP") || IsCallOf(item, "CUBE")) return BindRollupOrCube(item);
  if (!IsCallOf(item, "GROUPING SETS") || is_nested) {
    ARROW_ASSIGN_OR_RAISE(KeySet set, BindKeyList(item));
    return KeySets{std::move(set)};
  }
  KeySets sets;
  for (const sql::ExprPtr& member : item.args) {
    ARROW_ASSIGN_OR_RAISE(const KeySets more, BindItem(*member, true));
    sets.insert(sets.end(), more.begin(), more.end());
    ARROW_RETURN_NOT_OK(CheckSetCount(sets.size(), item.span));
  }
  return sets;
}

Result<Grouping::KeySets> Grouping::BindRollupOrCube(const sql::Expr& item) {
  KeySets sets = {{}};
  for (const sql::ExprPtr& member : item.args) {
    ARROW_ASSIGN_OR_RAISE(const KeySet keys, BindKeyList(*member));
    for (KeySet set : item.text == "CUBE" ? sets : KeySets{sets.back()}) {
      set.insert(keys.begin(), keys.end());
      sets.push_back(std::move(set));
    }
    ARROW_RETURN_NOT_OK(CheckSetCount(sets.size(), item.span));
  }
  return sets;
}

Result<Grouping::KeySet> Grouping::BindKeyList(const sql::Expr& item) {
  KeySet set;
  for (const sql::Expr* key : IsCallOf(item, "ROW") ? Children(item) : std::vector{&item}) {
    ARROW_ASSIGN_OR_RAISE(const ExpressionPtr value, BindExpression(clause_, *key));
    const auto [entry, is_new] = key_positions_.emplace(value->Key(), keys_.size());
    if (is_new) keys_.push_back(input_.Hold(value));
    set.insert(entry->second);
  }
  return set;
}

/// Repeats each row for each set, with NULL in the keys that the set lacks.
Status Grouping::RepeatForSets() {
  ARROW_ASSIGN_OR_RAISE(
      const ExpressionPtr copies,
      planning_.Call("ARRAY", std::vector<Term>(sets_.size(), MakeBooleanLiteral(true))));
  const ExpressionPtr element = planning_.columns.Add(Type::Of(TypeId::kBoolean));
  set_number_ = planning_.columns.Add(Type::Of(TypeId::kInt).WithNullable(false), "$set");
  input_.Add(
      {.step = Unnest{input_.Hold(copies)->column()}, .defines = IdsOf({element, set_number_})});
  for (size_t position = 0; position < keys_.size(); ++position) {
    std::vector<Term> holders = {set_number_};
    for (size_t set = 0; set < sets_.size(); ++set) {
      if (sets_[set].contains(position)) holders.emplace_back(MakeIntegerLiteral(set + 1));
    }
    if (holders.size() > sets_.size()) continue;
    ExpressionPtr& key = keys_[position];
    ARROW_ASSIGN_OR_RAISE(
        const ExpressionPtr value,
        planning_.Call("CASE", {planning_.Call("IN", holders), key, MakeNullLiteral()}));
    key = input_.Hold(value, key->name());
  }
  return Status::OK();
}

ExpressionPtr Grouping::FindKey(const Expression& value) const {
  const auto found = key_positions_.find(value.Key());
  return found == key_positions_.end() ? nullptr : keys_[found->second];
}

ExpressionPtr Grouping::FindKey(const sql::Expr& expr) const {
  if (keys_.empty() || !IsScalar(expr)) return nullptr;
  const Term value = BindExpression(clause_, expr);
  return value.ok() ? FindKey(**value) : nullptr;
}

Term Grouping::BindCall(const sql::Expr& call) {
  if (IsGroupingBits(call.text)) return BindGroupingBits(call);
  if (!IsAggregate(call.text)) return BindWindowProperty(call);
  Term value = BindAggregate(clause_, call, [&](const auto& each) { return AddCall(each); });
  node_->inputs = {input_.top()};
  *node_ = std::move(*MakeNode(std::move(*node_)));
  return value;
}

Term Grouping::BindGroupingBits(const sql::Expr& call) const {
  if (call.args.empty() || call.args.size() > 63) return Error("{} takes 1 to 63 keys", call.text);
  std::vector<int64_t> bits(sets_.size());
  for (const sql::ExprPtr& argument : call.args) {
    const auto key = std::ranges::find(keys_, FindKey(*argument));
    if (key == keys_.end()) return ErrorAt(argument->span, "{} takes keys of GROUP BY", call.text);
    for (size_t set = 0; set < sets_.size(); ++set) {
      bits[set] = 2 * bits[set] + (sets_[set].contains(key - keys_.begin()) ? 0 : 1);
    }
  }
  std::vector<Term> values;
  for (const int64_t each : bits) {
    values.push_back(planning_.Cast(MakeIntegerLiteral(each), Type::Of(TypeId::kBigInt)));
  }
  if (!set_number_) return values.front();
  return planning_.Call("ITEM", {planning_.Call("ARRAY", values), set_number_});
}

Term Grouping::BindWindowProperty(const sql::Expr& call) {
  const std::string_view property = WindowProperty(call.text);
  const std::string function = call.text.substr(0, call.text.size() - property.size() - 1);
  if (!window_ || window_->function != function) {
    return Error("{} needs {}(...) in GROUP BY", call.text, function);
  }
  if (property == "START") return window_->start;
  if (property == "END") return window_->end;
  if (property == "PROCTIME") return planning_.Call("PROCTIME", {});
  return window_->HoldTime(planning_, *output_);
}

ExpressionPtr Grouping::AddCall(const AggregateCall& call) {
  std::vector<AggregateCall>& calls = std::get<Aggregate>(node_->step).calls;
  const size_t index = std::ranges::find(calls, call) - calls.begin();
  if (index == calls.size()) {
    calls.push_back(call);
    node_->defines.push_back(planning_.columns.Add(call.type)->column());
  }
  return planning_.columns[node_->defines[index]];
}

}  // namespace inlet::planner
