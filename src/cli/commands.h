#pragma once

#include "cli/arguments.h"

namespace inlet {

/// Each is one subcommand. An error becomes exit status 1.
arrow::Status RunCommand(const Arguments& arguments);
arrow::Status ShellCommand(const Arguments& arguments);
arrow::Status CheckCommand(const Arguments& arguments);
arrow::Status StatusCommand(const Arguments& arguments);
arrow::Status HistoryCommand(const Arguments& arguments);

}  // namespace inlet
