#include "planner/bind/aggregates.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "functions/decimal.h"

namespace inlet::planner {
namespace {

using enum TypeId;

constexpr int kLeastAverageScale = 6;

/// One call of an aggregate function, with its arguments bound.
class Aggregation {
 public:
  Aggregation(const Clause& input, const sql::Expr& call, const AddReduction& add,
              Expressions arguments, std::optional<ColumnId> filter)
      : planning_(input.planning()),
        plan_(*input.plan),
        call_(call),
        add_(add),
        arguments_(std::move(arguments)),
        filter_(filter) {}

  Term Count() const {
    if (arguments_.size() == 1) return CountOf(value());
    Expressions present;
    for (const ExpressionPtr& argument : arguments_) {
      ARROW_ASSIGN_OR_RAISE(present.emplace_back(), Call("IS NOT NULL", {argument}));
    }
    const Term row = Call("ROW", {arguments_.begin(), arguments_.end()});
    return CountOf(Call("CASE", {planning_.All(present), row, MakeNullLiteral()}));
  }

  Term CountDistinct() const {
    return Reduce({.distinct = true, .type = Type::Of(kBigInt).WithNullable(false)}, value());
  }

  Term Sum() const { return SumOf(value()); }

  Term SumOrZero() const {
    ARROW_ASSIGN_OR_RAISE(const ExpressionPtr sum, Sum());
    return Call("COALESCE", {sum, planning_.Cast(MakeIntegerLiteral(0), sum->type())});
  }

  Term Average() const {
    return planning_.Cast(Call("/", {WideSumOf(value()), CountOf(value())}), AverageType());
  }

  /// Calcite's formula, with its arithmetic in the argument's type: that of integers is whole.
  Term Spread() const {
    ARROW_RETURN_NOT_OK(CheckNumeric(value()->type()));
    const Term x = planning_.Cast(value(), AverageType());
    const Term sum = SumOf(x);
    const Term count = CountOf(value());
    const Term squares =
        Call("-", {SumOf(Call("*", {x, x})), Call("/", {Call("*", {sum, sum}), count})});
    const Term one = MakeIntegerLiteral(1);
    const Term divisor =
        call_.text.ends_with("_POP")
            ? count
            : Call("CASE", {Call("=", {count, one}), MakeNullLiteral(), Call("-", {count, one})});
    const Term variance = Call("/", {squares, divisor});
    const bool is_root = call_.text.starts_with("STDDEV");
    return planning_.Cast(is_root ? Call("SQRT", {variance}) : variance, AverageType());
  }

  Term Extreme() const {
    if (value()->type().is_nested()) {
      return Error("{} cannot compare values of type {}", call_.text, value()->type().ToString());
    }
    return Pick(call_.text == "MIN" ? Reduction::kMin : Reduction::kMax);
  }

  Term First() const { return Pick(Reduction::kFirst); }
  Term Last() const { return Pick(Reduction::kLast); }
  Term Array() const { return ListOf(value(), !call_.ignore_nulls); }

  /// Hive's lists leave out NULL, and are empty if nothing is left.
  Term HiveList() const {
    const Type type = Type::Array(value()->type().WithNullable(true));
    const Term list = Reduce(
        {.reduction = Reduction::kList, .distinct = call_.text == "COLLECT_SET", .type = type},
        value());
    const Term one_null = Call("ARRAY", {MakeNullLiteral(type.fields[0].type)});
    const Term none = Call("ARRAY_SLICE", {one_null, MakeIntegerLiteral(2), MakeIntegerLiteral(1)});
    return Call("COALESCE", {list, none});
  }

  Term Multiset() const {
    const Type type{.id = kMultiset, .nullable = false, .fields = {{"element", value()->type()}}};
    return Reduce({.reduction = Reduction::kMultiset, .type = type}, value());
  }

  Term JoinStrings() const {
    const ExpressionPtr separator = arguments_.size() > 1 ? arguments_[1] : MakeStringLiteral(",");
    if (!value()->type().is_string() || separator->kind() != Expression::Kind::kLiteral) {
      return Error("LISTAGG takes a string, and a separator that is a literal");
    }
    return Call("ARRAY_JOIN", {ListOf(value(), false), separator});
  }

  /// Each row's value is written as an array of one, and stripped of its brackets.
  Term Json() const {
    const bool is_object = call_.text == "JSON_OBJECTAGG";
    const Term alone = Call("JSON_ARRAY", {arguments_.front(), arguments_.back()});
    const Term two = MakeIntegerLiteral(2);
    Term member = Call("SUBSTRING", {alone, two, Call("-", {Call("CHAR_LENGTH", {alone}), two})});
    member = Call("NULLIF", {member, MakeStringLiteral("")});
    if (is_object) {
      if (!arguments_[1]->type().is_string()) return Error("JSON_OBJECTAGG's keys must be strings");
      member =
          Call("CONCAT", {Call("JSON_STRING", {arguments_[1]}), MakeStringLiteral(":"), member});
    }
    Term members = ListOf(member, false);
    if (is_object) members = Call("ARRAY_SORT", {members});
    const Term joined = Call("ARRAY_JOIN", {members, MakeStringLiteral(",")});
    return Call("CONCAT", {MakeStringLiteral(is_object ? "{" : "["),
                           Call("COALESCE", {joined, MakeStringLiteral("")}),
                           MakeStringLiteral(is_object ? "}" : "]")});
  }

 private:
  const ExpressionPtr& value() const { return arguments_.front(); }

  Term Call(std::string_view name, const std::vector<Term>& arguments) const {
    return planning_.Call(name, arguments);
  }

  Term Reduce(AggregateCall reduction, const Term& argument) const {
    ARROW_RETURN_NOT_OK(argument);
    reduction.argument = plan_.Hold(*argument)->column();
    reduction.filter = filter_;
    reduction.distinct |= call_.distinct;
    return add_(reduction);
  }

  Term CountOf(const Term& argument) const {
    return Reduce({.type = Type::Of(kBigInt).WithNullable(false)}, argument);
  }

  Term Pick(Reduction reduction) const {
    return Reduce({.reduction = reduction, .type = value()->type().WithNullable(true)}, value());
  }

  Term ListOf(const Term& argument, bool keeps_nulls) const {
    ARROW_RETURN_NOT_OK(argument);
    return Reduce({.reduction = Reduction::kList,
                   .keeps_nulls = keeps_nulls,
                   .type = Type::Array((*argument)->type())},
                  argument);
  }

  Status CheckNumeric(const Type& type) const {
    if (type.is_numeric()) return Status::OK();
    return Error("{} takes a number, not {}; CAST it", call_.text, type.ToString());
  }

  Term WideSumOf(const ExpressionPtr& addend) const {
    const Type& type = addend->type();
    ARROW_RETURN_NOT_OK(CheckNumeric(type));
    if (type.id == kDecimal) {
      return Reduce(
          {.reduction = Reduction::kSum, .type = Type::Decimal(kMaxDecimalPrecision, type.scale)},
          addend);
    }
    const Type wide = Type::Of(type.is_integer() ? kBigInt : kDouble);
    return Reduce({.reduction = Reduction::kSum, .type = wide}, planning_.Widen(addend, wide));
  }

  Term SumOf(const Term& addend) const {
    ARROW_RETURN_NOT_OK(addend);
    const Type& type = (*addend)->type();
    if (type.id == kFloat) {
      return Reduce({.reduction = Reduction::kSum, .type = Type::Of(kFloat)}, addend);
    }
    const Term sum = WideSumOf(*addend);
    return type.id == kDecimal ? sum : planning_.Widen(sum, type);
  }

  Type AverageType() const {
    const Type& type = value()->type();
    if (type.id != kDecimal) return type;
    return Type::Decimal(kMaxDecimalPrecision, std::max(kLeastAverageScale, type.scale));
  }

  const Planning& planning_;
  PlanBuilder& plan_;
  const sql::Expr& call_;
  const AddReduction& add_;
  Expressions arguments_;
  std::optional<ColumnId> filter_;
};

struct AggregateFunction {
  Term (Aggregation::*bind)() const;
  size_t most_arguments = 1;
  size_t least_arguments = 1;
};

const std::map<std::string_view, AggregateFunction>& AggregateFunctions() {
  static const std::map<std::string_view, AggregateFunction> functions = {
      {"APPROX_COUNT_DISTINCT", {&Aggregation::CountDistinct}},
      {"ARRAY_AGG", {&Aggregation::Array}},
      {"AVG", {&Aggregation::Average}},
      {"COLLECT", {&Aggregation::Multiset}},
      {"COLLECT_LIST", {&Aggregation::HiveList}},
      {"COLLECT_SET", {&Aggregation::HiveList}},
      {"COUNT", {&Aggregation::Count, SIZE_MAX}},
      {"FIRST_VALUE", {&Aggregation::First}},
      {"JSON_ARRAYAGG", {&Aggregation::Json, 2, 2}},
      {"JSON_OBJECTAGG", {&Aggregation::Json, 3, 3}},
      {"LAST_VALUE", {&Aggregation::Last}},
      {"LISTAGG", {&Aggregation::JoinStrings, 2}},
      {"MAX", {&Aggregation::Extreme}},
      {"MIN", {&Aggregation::Extreme}},
      {"STDDEV", {&Aggregation::Spread}},
      {"STDDEV_POP", {&Aggregation::Spread}},
      {"STDDEV_SAMP", {&Aggregation::Spread}},
      {"SUM", {&Aggregation::Sum}},
      {"SUM0", {&Aggregation::SumOrZero}},
      {"VARIANCE", {&Aggregation::Spread}},
      {"VAR_POP", {&Aggregation::Spread}},
      {"VAR_SAMP", {&Aggregation::Spread}},
  };
  return functions;
}

bool IsNeverNull(const sql::Expr& argument) {
  return argument.kind == sql::Expr::Kind::kStar || argument.kind == sql::Expr::Kind::kNumber;
}

Result<Expressions> BindArguments(const Clause& input, const sql::Expr& call) {
  const bool counts_rows =
      call.text == "COUNT" && !call.distinct &&
      (call.args.empty() || (call.args.size() == 1 && IsNeverNull(*call.args[0])));
  if (counts_rows) return Expressions{MakeBooleanLiteral(true)};
  const AggregateFunction& function = AggregateFunctions().at(call.text);
  if (call.args.size() < function.least_arguments || call.args.size() > function.most_arguments) {
    return Error("{} does not take {} arguments", call.text, call.args.size());
  }
  Expressions arguments;
  for (const sql::ExprPtr& argument : call.args) {
    ARROW_ASSIGN_OR_RAISE(arguments.emplace_back(), BindExpression(input, *argument));
  }
  return arguments;
}

}  // namespace

bool IsAggregate(std::string_view name) { return AggregateFunctions().contains(name); }

std::vector<std::string> ListAggregates() {
  const auto names = std::views::keys(AggregateFunctions());
  return {names.begin(), names.end()};
}

Term BindAggregate(const Clause& input, const sql::Expr& call, const AddReduction& add) {
  if (!call.within_group.empty()) {
    return Error("ordering within {} is not supported; sort in a subquery", call.text);
  }
  ARROW_ASSIGN_OR_RAISE(Expressions arguments, BindArguments(input, call));
  std::optional<ColumnId> filter;
  if (call.filter) {
    Clause clause = input;
    clause.name = "FILTER";
    ARROW_ASSIGN_OR_RAISE(const ExpressionPtr condition, BindCondition(clause, *call.filter));
    filter = input.plan->Hold(condition)->column();
  }
  const Aggregation aggregation(input, call, add, std::move(arguments), filter);
  return (aggregation.*AggregateFunctions().at(call.text).bind)();
}

}  // namespace inlet::planner
