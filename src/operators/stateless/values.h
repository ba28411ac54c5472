#pragma once

#include <vector>

#include "functions/expression.h"
#include "runtime/api/operator.h"

namespace inlet {

/// Makes an operator without inputs that gives these rows, whose expressions read no column.
OperatorFactory MakeValues(std::vector<Expressions> rows);

}  // namespace inlet
