// Values as a query gives them, in a session that converts no character set.
#pragma once

#include <string>
#include <string_view>

#include "mysql/binlog/value.h"

namespace inlet::mysql {

/// Returns what to select to get all of a column's value. For a key, an ENUM or SET gives its
/// number.
std::string SelectExpression(const Column& column, bool for_key);

/// Reads the result of that expression. False if it is not of that kind.
bool ParseQueryText(std::string_view text, Kind kind, Value& value);

}  // namespace inlet::mysql
