#include "statements/statements.h"

#include "statements/handlers.h"

namespace inlet {

Result<StatementResult> RunCatalogStatement(const sql::Statement& statement, PlanContext& context) {
  if (const auto* show = statement.As<sql::Show>()) {
    return statements::Answer(*show, statement.dialect, context);
  }
  if (const auto* describe = statement.As<sql::Describe>()) {
    return statements::Answer(*describe, context);
  }
  const auto run = [&](const auto& node) {
    if constexpr (requires { statements::Run(node, context); }) {
      return statements::Run(node, context);
    } else {
      return Error("this statement is not about a catalog");
    }
  };
  ARROW_RETURN_NOT_OK(std::visit(run, statement.node));
  return StatementResult();
}

}  // namespace inlet
