#pragma once

#include <string_view>

#include "sql/ast.h"

namespace inlet::sql {

/// Returns whether the word, in upper case, must be quoted to be a name.
bool IsReserved(std::string_view word, Dialect dialect);

/// Returns whether the word gives a query its shape, and so is no name in any dialect or position.
bool IsStructural(std::string_view word);

}  // namespace inlet::sql
