#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/status.h"
#include "base/units.h"

namespace inlet::cluster {

/// A program in a process group of its own, so that a Ctrl-C does not reach it.
class ChildProcess {
 public:
  ChildProcess() = default;
  ChildProcess(const ChildProcess&) = delete;
  /// Ends it if it still runs.
  ~ChildProcess();

  /// No shell sees the words. All its output replaces the file `log`.
  Status Start(const std::vector<std::string>& words, const std::filesystem::path& log);
  /// Its exit status, if it ends within the timeout; 128 and the number for a signal.
  std::optional<int> WaitFor(Duration timeout);

 private:
  pid_t pid_ = 0;
  std::optional<int> exit_status_;
};

}  // namespace inlet::cluster
