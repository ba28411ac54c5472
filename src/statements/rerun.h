#pragma once

#include "planner/planner.h"

namespace inlet::statements {

/// Settles a CREATE of what an earlier run left, so that a script can run again. What cannot harm
/// stored rows is applied with a notice, and any other difference is an error that lists it.
/// With `if_not_exists`, differences are only reported. `wanted` is in normal form.
Status CreateAgain(const ResolvedTable& old, TableDefinition wanted, bool if_not_exists,
                   const Span& span, const PlanContext& context);

}  // namespace inlet::statements
