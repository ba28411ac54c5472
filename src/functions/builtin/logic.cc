#include <string>

#include "functions/registry.h"

namespace inlet {
namespace {

/// An operand is evaluated only where those before it have not decided the result.
Binder Connective(const std::string& arrow_function, bool deciding_value) {
  const auto kernel = [=](const Expressions& arguments, const arrow::RecordBatch& batch,
                          Selection rows) -> Result<ArrayPtr> {
    ARROW_ASSIGN_OR_RAISE(ArrayPtr result, ExpressionTree::Evaluate(*arguments[0], batch, rows));
    for (size_t i = 1; i < arguments.size(); ++i) {
      ARROW_ASSIGN_OR_RAISE(const Selection decided, rows.WhereEqual(result, deciding_value));
      ARROW_ASSIGN_OR_RAISE(rows, rows.Without(decided));
      ARROW_ASSIGN_OR_RAISE(ArrayPtr next, ExpressionTree::Evaluate(*arguments[i], batch, rows));
      ARROW_ASSIGN_OR_RAISE(result, CallArrow(arrow_function, {result, next}));
    }
    return result;
  };
  return [kernel](Call& call) { return call.FinishLazy(kernel); };
}

std::vector<Overload> TruthTest(bool value, bool expected) {
  return {{"(BOOLEAN) -> BOOLEAN NOT NULL", PerRow([=](std::optional<bool> condition) {
             return (condition == value) == expected;
           })}};
}

}  // namespace

Family LogicFunctions() {
  return {
      "Logic",
      {
          {"AND",
           "FALSE if an operand is, else NULL if one is, else TRUE.",
           "(NULL AND FALSE) = FALSE",
           {{"(BOOLEAN, BOOLEAN...) -> BOOLEAN", Connective("and_kleene", false)}}},
          {"OR",
           "TRUE if an operand is, else NULL if one is, else FALSE.",
           "NULL OR TRUE",
           {{"(BOOLEAN, BOOLEAN...) -> BOOLEAN", Connective("or_kleene", true)}}},
          {"NOT",
           "The opposite; NULL stays NULL.",
           "NOT FALSE",
           {{"(BOOLEAN) -> BOOLEAN", ByArrow("invert")}}},
          {"IS TRUE", "Whether the condition is TRUE.", "(1 < 2) IS TRUE", TruthTest(true, true)},
          {"IS NOT TRUE", "Whether the condition is FALSE or NULL.", "UNKNOWN IS NOT TRUE",
           TruthTest(true, false)},
          {"IS FALSE", "Whether the condition is FALSE.", "(1 > 2) IS FALSE",
           TruthTest(false, true)},
          {"IS NOT FALSE", "Whether the condition is TRUE or NULL.", "UNKNOWN IS NOT FALSE",
           TruthTest(false, false)},
      }};
}

}  // namespace inlet
