#pragma once

#include <vector>

#include "cli/arguments.h"

namespace inlet {

/// Runs the `first` scripts, then what is typed, until QUIT, the end of input or SIGTERM. INSERTs
/// run in the background, and commit once more when the shell ends.
arrow::Status RunShell(const Arguments& arguments, const std::vector<SqlScript>& first);

}  // namespace inlet
