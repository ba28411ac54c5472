#pragma once

#include <functional>
#include <memory>

#include "operators/join/join_spec.h"
#include "operators/spill/spilling_operator.h"

namespace inlet {

/// Returns the same join for a left input that has a row number as one more column.
Result<JoinSpec> WithLeftRowNumber(JoinSpec spec);

using MemoryJoinFactory = std::function<std::unique_ptr<HoldingOperator>(JoinSpec)>;

/// Makes a join for a right input that no hash can split. It writes both inputs to files. It then
/// joins as many right rows as fit into memory at a time, each time with all the left rows.
Result<std::unique_ptr<Operator>> MakeBlockJoin(JoinSpec spec, MemoryJoinFactory make,
                                                const OperatorContext& context);

}  // namespace inlet
