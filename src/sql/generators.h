#pragma once

#include <string_view>

#include "sql/expression.h"

namespace inlet::sql {

/// Returns whether the expression calls one of Hive's table functions, which give rows for a row.
///
/// In FROM, such a call is the one argument of an Unnest. In a select list, its `path` holds the
/// names of `AS (a, b)`.
inline bool IsGenerator(const Expr& expr) {
  return expr.kind == Expr::Kind::kCall &&
         (expr.text == "EXPLODE" || expr.text == "POSEXPLODE" || expr.text == "JSON_TUPLE");
}

/// Messages list the generators so.
inline constexpr std::string_view kGeneratorNames = "EXPLODE, POSEXPLODE and JSON_TUPLE";

}  // namespace inlet::sql
