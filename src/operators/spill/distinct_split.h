#pragma once

#include <functional>
#include <memory>

#include "operators/aggregate/aggregate.h"

namespace inlet {

/// This makes an aggregate without DISTINCT that can spill. If `keeps_order` is set, it gives its
/// groups in the order of their first rows even then.
using PlainAggregateFactory =
    std::function<std::unique_ptr<Operator>(AggregateSpec spec, bool keeps_order)>;

/// Makes a kGlobal aggregate in which the distinct values of one group need not fit into memory.
/// For each DISTINCT call it groups by the keys and the value, and gives what comes of that to the
/// same call without DISTINCT.
Result<std::unique_ptr<Operator>> MakeDistinctSplit(AggregateSpec spec,
                                                    const PlainAggregateFactory& make,
                                                    const OperatorContext& context);

}  // namespace inlet
