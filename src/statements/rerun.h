#pragma once

#include "planner/planner.h"

namespace inlet::statements {

/// Handles a CREATE of a table that an earlier run left, so that a script can run again. A
/// difference that cannot harm stored rows is applied with a notice, and any other is an error that
/// lists it. With `if_not_exists`, differences are only reported. `wanted` is in normal form.
Status CreateAgain(const ResolvedTable& old, TableDefinition wanted, bool if_not_exists,
                   const Span& span, const PlanContext& context);

}  // namespace inlet::statements
