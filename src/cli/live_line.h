#pragma once

#include <thread>

#include "cli/terminal.h"
#include "inlet/table_environment.h"

namespace inlet {

/// Keeps the terminal's live line current until the returned thread is destroyed: the rate, lag,
/// watermark and last commit of a running job, and a bar while it reads a backlog. Several jobs
/// take turns.
std::jthread ShowLiveLine(const TableEnvironment& environment, Terminal& terminal);

}  // namespace inlet
