#pragma once

#include <functional>
#include <thread>

namespace inlet {

/// Keeps SIGINT and SIGTERM pending for a SignalWatcher. Call it before any thread starts, since
/// threads inherit it.
void BlockStopSignals();

/// Calls a function, on a thread of its own, at each SIGINT or SIGTERM.
class SignalWatcher {
 public:
  explicit SignalWatcher(std::function<void(int signal)> on_signal);
  ~SignalWatcher();

 private:
  std::jthread thread_;
};

}  // namespace inlet
