#pragma once

#include <cstdint>
#include <optional>

#include "runtime/api/operator.h"

namespace inlet {

/// Makes an operator that skips `offset` rows, passes on at most `limit`, and then needs no input.
OperatorFactory MakeLimit(int64_t offset, std::optional<int64_t> limit);

}  // namespace inlet
