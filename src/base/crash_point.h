#pragma once

#include <string_view>

namespace inlet {

/// Marks a step of the commit protocol. With `INLET_CRASH_AT=name:n` in the environment, the
/// process kills itself the nth time it gets here, so that tests can crash at every step.
void CrashPoint(std::string_view name);

}  // namespace inlet
