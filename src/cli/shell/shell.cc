#include "cli/shell/shell.h"

#include <termios.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "base/log.h"
#include "base/mutex.h"
#include "base/secrets.h"
#include "base/terminal_text.h"
#include "base/text.h"
#include "cli/shell/line_editor.h"
#include "cli/signals.h"
#include "cli/terminal.h"

namespace inlet {
namespace {

using arrow::Result;
using arrow::Status;
using namespace std::chrono_literals;

constexpr std::string_view kHelp = R"(A statement ends with a semicolon, and may take several lines.

  SELECT ...;          Prints rows as they come; Ctrl-C ends the query
  INSERT ...;          Runs in the background
  SHOW JOBS;           Lists this shell's jobs
  STOP JOB 'id';       Commits once more and stops; the same INSERT resumes
  SET 'key' = 'value'; Changes a setting; SET; lists them
  HELP, CLEAR, QUIT

Tab completes keywords, tables and columns. The arrows move through the statement and the
history, and Ctrl-R searches it.
)";

/// The text in lower case, without a final semicolon.
std::string AsCommand(std::string_view text) {
  text = Trim(text);
  if (text.ends_with(';')) text.remove_suffix(1);
  return ToLower(Trim(text));
}

bool IsQuit(const std::string& command) { return command == "quit" || command == "exit"; }

bool IsShellCommand(const std::string& command) {
  return IsQuit(command) || command == "help" || command == "clear";
}

std::string HistoryPath(const Arguments& arguments) {
  const char* home = std::getenv("HOME");
  if (!arguments.history_path.empty() || home == nullptr) return arguments.history_path;
  return std::string(home) + "/.inlet_history";
}

/// Drops progress messages, and holds the others back while a statement is being typed.
class QuietLog {
 public:
  QuietLog() {
    SetLogHandler([this](LogLevel level, std::string_view text) {
      if (level == LogLevel::kInfo) return;
      const MutexLock lock(mutex_);
      if (held_.size() < kMostHeldBytes) held_ += FormatInChosenForm(level, text);
      if (!holding_) Flush();
    });
  }
  ~QuietLog() { SetLogHandler(nullptr); }

  void Hold(bool holding) {
    const MutexLock lock(mutex_);
    holding_ = holding;
    Flush();
  }

 private:
  static constexpr size_t kMostHeldBytes = 1 << 16;

  void Flush() REQUIRES(mutex_) { WriteData(stderr, std::exchange(held_, {})); }

  Mutex mutex_;
  bool holding_ GUARDED_BY(mutex_) = false;
  std::string held_ GUARDED_BY(mutex_);
};

class Shell {
 public:
  Shell(const Arguments& arguments, TableEnvironment environment)
      : arguments_(arguments), environment_(std::move(environment)) {
    tcgetattr(STDIN_FILENO, &terminal_modes_);
  }

  Status Run(const std::vector<SqlScript>& first) {
    ARROW_ASSIGN_OR_RAISE(const auto dashboard, StartDashboard(arguments_, environment_));
    for (const SqlScript& script : first) ARROW_RETURN_NOT_OK(Execute(script, /*speaks=*/false));
    fmt::print("Inlet {}. Type HELP for help, and QUIT to leave.\n", Version());
    LineEditor editor({.is_complete = [&](auto text) { return IsComplete(text); },
                       .complete =
                           [&](auto text, size_t position) {
                             return environment_.GetCompletionHints(text, position);
                           }},
                      HistoryPath(arguments_));
    while (true) {
      ReportEndedJobs();
      log_.Hold(true);
      const std::optional<std::string> text = editor.Read("inlet> ");
      log_.Hold(false);
      if (!text) return Status::OK();
      if (text->empty()) continue;
      if (!IsSecretKey(*text) && MaskScript(*text) == *text) editor.Remember(*text);
      if (!Answer(*text)) return Status::OK();
    }
  }

  /// Any thread.
  void Interrupt() {
    const MutexLock lock(mutex_);
    interrupt_.request_stop();
  }

  /// Has each job commit once more. Any thread.
  Status StopJobs() const {
    Status outcome;
    for (const JobClient& job : environment_.jobs()) {
      if (job.WaitFor(0ms)) continue;
      fmt::print("Stopping job {}; the same INSERT resumes it.\n", job.status().id);
      outcome &= job.Stop();
    }
    return outcome;
  }

  /// For an exit while a statement is being typed.
  void RestoreTerminal() const { tcsetattr(STDIN_FILENO, TCSANOW, &terminal_modes_); }

 private:
  bool IsComplete(std::string_view text) const {
    return IsShellCommand(AsCommand(text)) || environment_.IsComplete(text);
  }

  /// False to leave.
  bool Answer(const std::string& text) {
    const std::string command = AsCommand(text);
    if (command == "help") fmt::print("{}", kHelp);
    if (command == "clear") fmt::print("\033[H\033[2J");
    if (IsShellCommand(command)) return !IsQuit(command);
    const Result<bool> goes_on = Execute({"input", text}, /*speaks=*/true);
    if (!goes_on.ok()) Fail(goes_on.status());
    return goes_on.ValueOr(true);
  }

  Result<bool> Execute(const SqlScript& script, bool speaks) {
    MutexLock lock(mutex_);
    const std::stop_token stop = (interrupt_ = {}).get_token();
    lock.unlock();
    const auto show = [&](TableResult& result) {
      if (result.has_rows()) return result.Print(arguments_.output);
      if (result.GetJobClient()) {
        Follow(*result.GetJobClient());
      } else if (speaks) {
        fmt::print("OK\n");
      }
      return Status::OK();
    };
    return environment_.ExecuteStatements(script, show, {arguments_.variables, stop});
  }

  // A short INSERT is done before the next statement, which is then likely to read its rows.
  void Follow(const JobClient& job) {
    unreported_.push_back(job);
    if (job.WaitFor(1s)) return ReportEndedJobs();
    fmt::print("Job {0} runs in the background. See SHOW JOBS; and STOP JOB '{0}';\n",
               job.status().id);
  }

  void ReportEndedJobs() {
    std::erase_if(unreported_, [](const JobClient& job) {
      if (!job.WaitFor(0ms)) return false;
      const JobStatus status = job.status();
      fmt::print("Job {} {} after {}.\n", status.id, ToString(status.state),
                 Count(status.rows_read, "row"));
      if (const Status outcome = job.Wait(); !outcome.ok()) Fail(outcome);
      return true;
    });
  }

  const Arguments& arguments_;
  QuietLog log_;
  TableEnvironment environment_;
  termios terminal_modes_{};
  std::vector<JobClient> unreported_;
  Mutex mutex_;
  std::stop_source interrupt_ GUARDED_BY(mutex_);
};

}  // namespace

Status RunShell(const Arguments& arguments, const std::vector<SqlScript>& first) {
  BlockStopSignals();
  ARROW_ASSIGN_OR_RAISE(TableEnvironment environment, MakeEnvironment(arguments));
  Shell shell(arguments, std::move(environment));
  const SignalWatcher signals([&](int signal) {
    shell.Interrupt();
    if (signal != SIGTERM) return;
    ExitIfStillRunningAfter(arguments.stop_timeout, [&] { shell.RestoreTerminal(); });
    const Status stopped = shell.StopJobs();
    shell.RestoreTerminal();
    std::fflush(stdout);
    std::_Exit(stopped.ok() ? 0 : Fail(stopped));
  });
  const Status outcome = shell.Run(first);
  return outcome & shell.StopJobs();
}

}  // namespace inlet
