#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "inlet/table_environment.h"
#include "web/dashboard.h"

namespace inlet {

/// Arguments holds the command line, once it is checked.
struct Arguments {
  enum class Command { kRun, kShell, kCheck, kStatus, kHistory, kReference, kWorker };

  Command command = Command::kRun;
  std::vector<std::string> files;
  std::map<std::string, std::string> variables;
  /// The settings come from -D, in order.
  std::vector<std::pair<std::string, std::string>> settings;
  std::string config_path;
  /// The shell takes these: YAML from -d and -e, in that order; scripts from -i; and --history.
  std::vector<std::string> defaults_paths;
  std::vector<std::string> init_files;
  std::string history_path;
  OutputFormat output = OutputFormat::kTable;
  std::optional<web::ListenAddress> ui;
  /// The jobs may take this long to stop after a signal. The files in deploy/ allow 120 s.
  std::chrono::milliseconds stop_timeout = std::chrono::seconds(90);
  /// `inlet history` takes these: a job's id or name, and how many commits to show.
  std::string job;
  size_t limit = 20;
  WorkerRole worker;
  /// These settings are complete but for their configuration, which MakeEnvironment adds.
  EnvironmentSettings environment;
};

/// Returns the arguments; or, once help, the version or a mistake is printed, the exit status.
std::variant<Arguments, int> ParseArguments(int argc, const char* const* argv);

/// Returns the session that the arguments describe: -D beats the files of settings.
arrow::Result<TableEnvironment> MakeEnvironment(const Arguments& arguments);

/// Starts the dashboard, or returns null without --ui.
arrow::Result<std::unique_ptr<web::Dashboard>> StartDashboard(const Arguments& arguments,
                                                              const TableEnvironment& environment);

}  // namespace inlet
