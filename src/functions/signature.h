#pragma once

#include <optional>
#include <string_view>

#include "functions/call.h"

namespace inlet {

/// Matches a call against a signature such as `(STRING, INT = 1, ANY...) -> BOOLEAN NOT NULL`.
/// If it fits, converts its arguments, adds the defaults, sets the result and returns true.
///
/// A parameter is one of the names in signature.cc. `= value` makes it optional, and `...` lets it
/// repeat any number of times. The result is nullable if an argument is, unless NULL or NOT NULL
/// follows. A result that is not a plain type is only for the reader: the binder sets it.
///
/// If `loosely`, strings also convert to and from other plain types, as in Hive.
Result<bool> ApplySignature(std::string_view signature, bool loosely, Call* call);

}  // namespace inlet
