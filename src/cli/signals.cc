#include "cli/signals.h"

#include <pthread.h>

#include <csignal>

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
