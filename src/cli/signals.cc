#include "cli/signals.h"

#include <pthread.h>

#include <csignal>
#include <cstdlib>

#include "base/units.h"
#include "cli/terminal.h"

namespace inlet {
namespace {

sigset_t StopSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  return signals;
}

}  // namespace

void BlockStopSignals() {
  const sigset_t signals = StopSignals();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::signal(SIGINT, SIG_DFL);  // A shell starts a background command with it ignored.
}

// To end in the middle of a commit is as safe as a crash.
void ExitIfStillRunningAfter(Duration timeout, std::function<void()> before_exit) {
  std::thread([timeout, before_exit = std::move(before_exit)] {
    std::this_thread::sleep_for(timeout);
    before_exit();
    std::_Exit(Fail(Error(
        "gave up the last commit after {}, as when a server does not answer or a lookup waits to "
        "retry; the next run resumes from the last checkpoint, and --stop-timeout allows more time",
        FormatDuration(timeout))));
  }).detach();
}

SignalWatcher::SignalWatcher(std::function<void(int)> on_signal)
    : thread_([on_signal = std::move(on_signal)](const std::stop_token& stop) {
        const sigset_t signals = StopSignals();
        for (int signal = 0; sigwait(&signals, &signal) == 0 && !stop.stop_requested();) {
          on_signal(signal);
        }
      }) {}

SignalWatcher::~SignalWatcher() {
  thread_.request_stop();
  pthread_kill(thread_.native_handle(), SIGINT);
}

}  // namespace inlet
