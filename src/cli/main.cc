#include <cstdio>

#include "cli/commands.h"
#include "cli/terminal.h"

namespace inlet {
namespace {

arrow::Status Dispatch(const Arguments& arguments) {
  switch (arguments.command) {
    case Arguments::Command::kRun:
      return RunCommand(arguments);
    case Arguments::Command::kShell:
      return ShellCommand(arguments);
    case Arguments::Command::kCheck:
      return CheckCommand(arguments);
    case Arguments::Command::kStatus:
      return StatusCommand(arguments);
    case Arguments::Command::kHistory:
      return HistoryCommand(arguments);
    case Arguments::Command::kWorker:
      return RunWorker(arguments.worker);
    case Arguments::Command::kReference:
      std::fputs(Reference().c_str(), stdout);
  }
  return arrow::Status::OK();
}

}  // namespace
}  // namespace inlet

int main(int argc, char** argv) {
  const auto parsed = inlet::ParseArguments(argc, argv);
  if (const int* exit_status = std::get_if<int>(&parsed)) return *exit_status;
  const arrow::Status outcome = inlet::Dispatch(std::get<inlet::Arguments>(parsed));
  return outcome.ok() ? 0 : inlet::Fail(outcome);
}
