#include <arrow/array.h>

#include <algorithm>
#include <vector>

#include "functions/registry.h"

namespace inlet {
namespace {

/// Lays the value of each branch over `otherwise` in the rows that took the branch.
class Branches {
 public:
  void Add(const Selection& rows, ArrayPtr values) {
    length_ = rows.length;
    conditions_.push_back(rows.bits);
    values_.push_back(std::move(values));
  }

  Result<ArrayPtr> Merge(ArrayPtr otherwise) const {
    for (size_t i = values_.size(); i-- > 0;) {
      if (!conditions_[i] || otherwise->type_id() == arrow::Type::NA) {
        otherwise = values_[i];
        continue;
      }
      const auto taken = std::make_shared<arrow::BooleanArray>(length_, conditions_[i]);
      ARROW_ASSIGN_OR_RAISE(otherwise, CallArrow("if_else", {taken, values_[i], otherwise}));
    }
    return otherwise;
  }

 private:
  int64_t length_ = 0;
  arrow::BufferVector conditions_;
  std::vector<ArrayPtr> values_;
};

Result<ArrayPtr> EvaluateCase(const Expressions& arguments, const arrow::RecordBatch& batch,
                              Selection rows) {
  Branches branches;
  for (size_t i = 0; i + 1 < arguments.size(); i += 2) {
    ARROW_ASSIGN_OR_RAISE(const ArrayPtr when,
                          ExpressionTree::Evaluate(*arguments[i], batch, rows));
    ARROW_ASSIGN_OR_RAISE(const Selection taken, rows.WhereEqual(when, true));
    ARROW_ASSIGN_OR_RAISE(ArrayPtr then, ExpressionTree::Evaluate(*arguments[i + 1], batch, taken));
    branches.Add(taken, std::move(then));
    ARROW_ASSIGN_OR_RAISE(rows, rows.Without(taken));
  }
  ARROW_ASSIGN_OR_RAISE(ArrayPtr otherwise,
                        ExpressionTree::Evaluate(*arguments.back(), batch, rows));
  return branches.Merge(std::move(otherwise));
}

Term BindCase(Call& call) {
  if (call.size() % 2 == 0) call.arguments.push_back(MakeNullLiteral());
  std::vector<size_t> results;
  for (size_t i = 0; i + 1 < call.size(); i += 2) {
    if (call.type(i).id != TypeId::kBoolean && call.type(i).id != TypeId::kNull) {
      return Error("WHEN needs a condition, not a value of type {}", call.type(i).ToString());
    }
    ARROW_RETURN_NOT_OK(call.Convert(i, Type::Of(TypeId::kBoolean)));
    results.push_back(i + 1);
  }
  results.push_back(call.size() - 1);
  ARROW_ASSIGN_OR_RAISE(call.result, call.Unify(results));
  return call.FinishLazy(EvaluateCase);
}

Result<ArrayPtr> EvaluateCoalesce(const Expressions& arguments, const arrow::RecordBatch& batch,
                                  Selection rows) {
  Branches branches;
  for (size_t i = 0;; ++i) {
    ARROW_ASSIGN_OR_RAISE(ArrayPtr values, ExpressionTree::Evaluate(*arguments[i], batch, rows));
    if (i + 1 == arguments.size() || values->null_count() == 0) return branches.Merge(values);
    ARROW_ASSIGN_OR_RAISE(const Selection taken, rows.WhereValid(*values));
    ARROW_ASSIGN_OR_RAISE(rows, rows.Without(taken));
    branches.Add(taken, std::move(values));
  }
}

Term BindCoalesce(Call& call) {
  ARROW_ASSIGN_OR_RAISE(call.result, call.Unify());
  call.result.nullable = std::ranges::all_of(
      call.arguments, [](const ExpressionPtr& argument) { return argument->type().nullable; });
  return call.FinishLazy(EvaluateCoalesce);
}

Term BindNullIf(Call& call) {
  return call.Define([&](const Expressions& x) {
    return call.Invoke("CASE", {call.Invoke("=", {x[0], x[1]}), MakeNullLiteral(), x[0]});
  });
}

Binder Extreme(bool greatest) {
  return [greatest](Call& call) -> Term {
    ARROW_ASSIGN_OR_RAISE(call.result, call.Unify());
    return call.Finish(Rowwise([greatest](Rest values) {
      if (std::ranges::any_of(values, &Cell::is_null)) return Cell();
      return greatest ? std::ranges::max(values) : std::ranges::min(values);
    }));
  };
}

}  // namespace

Family ConditionalFunctions() {
  return {"Conditions",
          {
              {"CASE",
               "The value after the first WHEN that holds, else the one after ELSE, else NULL.",
               "CASE WHEN 1 > 2 THEN 'a' ELSE 'b' END = 'b'",
               {{"(ANY, ANY, ANY...) -> ANY", BindCase}}},
              {"IF",
               "The second argument if the condition holds, else the third.",
               "IF(5 > 3, 5, 3) = 5",
               {{"(BOOLEAN, ANY, ANY) -> ANY", BindCase}}},
              {"COALESCE",
               "The first argument that is not NULL.",
               "COALESCE(NULL, 'default') = 'default'",
               {{"(ANY, ANY...) -> ANY", BindCoalesce}}},
              {"IFNULL",
               "The first argument, or the second if that is NULL.",
               "IFNULL(CAST(NULL AS INT), 0) = 0",
               {{"(ANY, ANY) -> ANY", BindCoalesce}}},
              {"NULLIF",
               "NULL if the arguments are equal, else the first.",
               "NULLIF(5, 5) IS NULL",
               {{"(ANY, ANY) -> ANY", BindNullIf}}},
              {"GREATEST",
               "The largest argument; NULL if any is.",
               "GREATEST(1, 3, 2) = 3",
               {{"(ANY, ANY...) -> ANY", Extreme(true)}}},
              {"LEAST",
               "The smallest argument; NULL if any is.",
               "LEAST(1, 3, 2) = 1",
               {{"(ANY, ANY...) -> ANY", Extreme(false)}}},
          }};
}

}  // namespace inlet
