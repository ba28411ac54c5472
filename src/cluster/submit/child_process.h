#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/status.h"
#include "base/units.h"

namespace inlet::cluster {

/// A child process runs in a process group of its own, so that a Ctrl-C does not reach it.
class ChildProcess {
 public:
  ChildProcess() = default;
  ChildProcess(const ChildProcess&) = delete;
  /// Ends it if it still runs.
  ~ChildProcess();

  /// Starts the program without a shell. All its output replaces the file `log`.
  Status Start(const std::vector<std::string>& words, const std::filesystem::path& log);
  /// Returns the exit status if the program ends within the timeout. A signal gives 128 plus its
  /// number.
  std::optional<int> WaitFor(Duration timeout);

 private:
  pid_t pid_ = 0;
  std::optional<int> exit_status_;
};

}  // namespace inlet::cluster
