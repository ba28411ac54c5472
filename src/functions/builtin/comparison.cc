#include <arrow/array/concatenate.h>
#include <arrow/compute/api_scalar.h>

#include <algorithm>
#include <compare>
#include <string>

#include "functions/decimal.h"
#include "functions/registry.h"

namespace inlet {
namespace {

struct Relation {
  const char* arrow_function;
  bool if_less;
  bool if_equal;
  bool if_greater;

  bool Holds(std::weak_ordering order) const {
    return std::is_eq(order) ? if_equal : (std::is_lt(order) ? if_less : if_greater);
  }
  bool is_ordering() const { return if_less != if_greater; }
};

bool IsExact(const Type& type) { return type.is_integer() || type.id == TypeId::kDecimal; }

/// A string is read as the type of the other operand, if Flink allows that.
Status ReadStringOperand(Call& call, size_t index, const Relation& relation) {
  Type other = call.type(1 - index);
  if (!call.type(index).is_string()) return Status::OK();
  if (other.is_numeric() && !relation.is_ordering() && !call.context.hive_module) {
    return Error("{} cannot compare a string with a number; CAST one of them", call.name);
  }
  if (other.is_numeric() && call.context.hive_module) other = Type::Of(TypeId::kDouble);
  const bool is_time = other.id >= TypeId::kDate && other.id <= TypeId::kTimestampLtz;
  if (!other.is_numeric() && !is_time && other.id != TypeId::kBoolean) return Status::OK();
  return call.Convert(index, other);
}

/// Decimals whose common type would have more than 38 digits.
bool NeedsWideComparison(const Type& left, const Type& right) {
  return IsExact(left) && IsExact(right) &&
         CommonType({left, right})->scale < std::max(left.scale, right.scale);
}

Status CheckDateOperand(const Call& call, size_t index) {
  const bool is_mixed = call.type(index).id == TypeId::kDate && call.type(1 - index).is_timestamp();
  if (!is_mixed || call.context.hive_module) return Status::OK();
  return Error("{} cannot compare a DATE with a TIMESTAMP; CAST one of them", call.name);
}

bool IsRowConstructor(const ExpressionPtr& x) {
  return x->kind() == Expression::Kind::kCall && x->name() == "ROW";
}

/// `(a, b) = (c, d)` is `a = c AND b = d`, so a NULL field can make it NULL.
bool IsRowEquality(const Call& call) {
  return call.name == "=" && std::ranges::any_of(call.arguments, IsRowConstructor) &&
         call.type(0).id == call.type(1).id &&
         call.type(0).fields.size() == call.type(1).fields.size();
}

Term CompareFields(Call& call) {
  return call.Define([&](const Expressions& x) {
    std::vector<Term> tests;
    for (size_t i = 0; i < call.type(0).fields.size(); ++i) {
      tests.push_back(call.Invoke(call.name, {MakeFieldAccess(x[0], call.type(0).fields[i].name),
                                              MakeFieldAccess(x[1], call.type(1).fields[i].name)}));
    }
    return call.Invoke("AND", tests);
  });
}

Term BindRelation(Call& call, const Relation& relation) {
  if (IsRowEquality(call)) return CompareFields(call);
  for (const size_t index : {0, 1}) ARROW_RETURN_NOT_OK(CheckDateOperand(call, index));
  for (const size_t index : {0, 1}) ARROW_RETURN_NOT_OK(ReadStringOperand(call, index, relation));
  if (NeedsWideComparison(call.type(0), call.type(1))) {
    for (const size_t i : {0, 1}) ARROW_RETURN_NOT_OK(call.Convert(i, AsDecimal(call.type(i))));
    return call.PerRow(
        [relation, decimals = DecimalArithmetic(call.type(0), call.type(1), {})](
            Int128 left, Int128 right) { return relation.Holds(decimals.Compare(left, right)); });
  }
  ARROW_ASSIGN_OR_RAISE(const Type type, call.Unify());
  if (type.is_nested() || type.id <= TypeId::kBoolean) {
    return call.PerRow(
        [relation](Cell left, Cell right) { return relation.Holds(left <=> right); });
  }
  return call.Finish(ArrowKernel(relation.arrow_function));
}

std::vector<Overload> Comparison(Relation relation) {
  return {
      {"(ANY, ANY) -> BOOLEAN", [relation](Call& call) { return BindRelation(call, relation); }}};
}

Term BindSame(Call& call) {
  return call.Define([&](const Expressions& x) {
    const Term same = call.Invoke(
        "OR",
        {call.Invoke("=", {x[0], x[1]}),
         call.Invoke("AND", {call.Invoke("IS NULL", {x[0]}), call.Invoke("IS NULL", {x[1]})})});
    return call.Invoke(call.name == "IS DISTINCT FROM" ? "IS NOT TRUE" : "IS TRUE", {same});
  });
}

Term BindBetween(Call& call) {
  return call.Define([&](const Expressions& x) {
    const auto within = [&](const ExpressionPtr& low, const ExpressionPtr& high) {
      return call.Invoke("AND", {call.Invoke(">=", {x[0], low}), call.Invoke("<=", {x[0], high})});
    };
    if (call.name == "BETWEEN") return within(x[1], x[2]);
    return call.Invoke("OR", {within(x[1], x[2]), within(x[2], x[1])});
  });
}

/// Whether the list is of literals that one lookup can stand for.
bool IsLiteralSet(const Call& call) {
  std::vector<Type> types = {call.type(0)};
  for (size_t i = 1; i < call.size(); ++i) {
    if (call.arguments[i]->kind() != Expression::Kind::kLiteral) return false;
    types.push_back(call.type(i));
  }
  const std::optional<Type> common = CommonType(types);
  return common && (common->is_string() || common->is_integer());
}

Term BindIn(Call& call) {
  // Unlike `=`, IN mixes strings and numbers: the list takes the type of the value.
  for (size_t i = 1; i < call.size(); ++i) {
    if (call.type(0).is_string() ? call.type(i).is_numeric()
                                 : call.type(0).is_numeric() && call.type(i).is_string()) {
      ARROW_RETURN_NOT_OK(
          call.Convert(i, call.type(0).is_string() ? Type::String() : call.type(0)));
    }
  }
  const auto any_equal = [&](const Expressions& x) {
    std::vector<Term> tests;
    for (size_t i = 1; i < x.size(); ++i) tests.push_back(call.Invoke("=", {x[0], x[i]}));
    return call.Invoke("OR", tests);
  };
  if (IsRowConstructor(call.arguments[0])) return any_equal(call.arguments);
  if (!IsLiteralSet(call)) return call.Define(any_equal);
  ARROW_RETURN_NOT_OK(call.Unify());
  arrow::ArrayVector members;
  for (size_t i = 1; i < call.size(); ++i) members.push_back(call.arguments[i]->value());
  ARROW_ASSIGN_OR_RAISE(const ArrayPtr set, arrow::Concatenate(members));
  using Options = arrow::compute::SetLookupOptions;
  return call.Finish([options = Options(set, Options::INCONCLUSIVE)](const Operands& operands) {
    return CallArrow("is_in", {operands.values[0]}, &options);
  });
}

}  // namespace

Family ComparisonFunctions() {
  return {"Comparison",
          {
              {"=", "Whether the values are equal. Like all comparisons, NULL if either is.",
               "1 = 1.0", Comparison({"equal", false, true, false})},
              {"<>", "Whether the values differ.", "'a' <> 'A'",
               Comparison({"not_equal", true, false, true})},
              {"<", "Whether the first is less. Strings are ordered by their bytes.", "'10' < '9'",
               Comparison({"less", true, false, false})},
              {"<=", "Whether the first is less or equal.", "DATE '2026-03-05' <= '2026-03-05'",
               Comparison({"less_equal", true, true, false})},
              {">", "Whether the first is greater.", "TRUE > FALSE",
               Comparison({"greater", false, false, true})},
              {">=", "Whether the first is greater or equal.", "2 >= 1.5",
               Comparison({"greater_equal", false, true, true})},
              {"IS NULL",
               "Whether the value is NULL.",
               "CAST(NULL AS INT) IS NULL",
               {{"(ANY) -> BOOLEAN NOT NULL", ByArrow("is_null")}}},
              {"IS NOT NULL",
               "Whether the value is not NULL.",
               "'' IS NOT NULL",
               {{"(ANY) -> BOOLEAN NOT NULL", ByArrow("is_valid")}}},
              {"IS DISTINCT FROM",
               "Whether the values differ, taking NULL as a value.",
               "1 IS DISTINCT FROM NULL",
               {{"(ANY, ANY) -> BOOLEAN NOT NULL", BindSame}}},
              {"IS NOT DISTINCT FROM",
               "Whether the values are equal, or both NULL.",
               "NULL IS NOT DISTINCT FROM NULL",
               {{"(ANY, ANY) -> BOOLEAN NOT NULL", BindSame}}},
              {"BETWEEN",
               "Whether the value is at least the first bound and at most the second.",
               "12 BETWEEN 10 AND 12",
               {{"(ANY, ANY, ANY) -> BOOLEAN", BindBetween}}},
              {"BETWEEN SYMMETRIC",
               "BETWEEN, with the bounds in either order.",
               "12 BETWEEN SYMMETRIC 15 AND 10",
               {{"(ANY, ANY, ANY) -> BOOLEAN", BindBetween}}},
              {"IN",
               "Whether the value is in the list; NULL if it is not and the list has a NULL.",
               "2 IN (1, 2, NULL)",
               {{"(ANY, ANY, ANY...) -> BOOLEAN", BindIn}}},
          }};
}

}  // namespace inlet
