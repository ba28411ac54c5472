// These say which conversions happen without a CAST. CommonType, of expression.h, is one of these
// rules.
#pragma once

#include "functions/expression.h"

namespace inlet {

/// Returns whether INSERT converts a value of one type for a column of another.
bool IsAssignable(const Type& from, const Type& to);

/// Converts an argument to the type that a function works on. Unlike CAST, it never cuts or pads
/// a string, and returns the input itself if only nullability differs.
Result<ExpressionPtr> Coerce(ExpressionPtr input, const Type& type, const FunctionContext& context);

}  // namespace inlet
