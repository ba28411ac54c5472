#pragma once

#include <chrono>
#include <functional>
#include <thread>

namespace inlet {

/// Keeps SIGINT and SIGTERM pending for a SignalWatcher. Call it before any thread starts, since
/// threads inherit it.
void BlockStopSignals();

/// Ends the process with an error once the timeout has passed, after calling `before_exit`. A
/// server that does not answer could otherwise hold up a stop for minutes. Returns at once.
void ExitIfStillRunningAfter(
    std::chrono::milliseconds timeout, std::function<void()> before_exit = [] {});

/// A SignalWatcher calls a function, on a thread of its own, at each SIGINT or SIGTERM.
class SignalWatcher {
 public:
  explicit SignalWatcher(std::function<void(int signal)> on_signal);
  ~SignalWatcher();

 private:
  std::jthread thread_;
};

}  // namespace inlet
