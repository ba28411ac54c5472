#include "connectors/jdbc/database/server.h"

#include <algorithm>
#include <thread>

namespace inlet::jdbc {

using namespace std::chrono_literals;

Duration DefaultConnectTimeout(const ServerSettings& settings) {
  return std::min<Duration>(settings.timeout, 20s);
}

LockTimeouts LockTimeouts::Of(const ServerSettings& settings) {
  const Duration half = std::max<Duration>(settings.timeout / 2, 1s);
  return {.watched = settings.has_own_timeout ? half : 5s, .other = half};
}

Status SilenceError(const std::string& server_name, Duration timeout) {
  return TransientError("{} has not answered for {}, the table's 'connection.max-retry-timeout'",
                        server_name, FormatDuration(timeout));
}

Status Session::Run(const Work& work) {
  constexpr Duration kFirstPause = 50ms;
  constexpr Duration kLongestRetrying = 5s;
  // A connection that was kept may have been closed long ago, which says nothing of the server.
  const int64_t retries = max_retries_ + (connection_ ? 1 : 0);
  const auto deadline = std::chrono::steady_clock::now() + kLongestRetrying;
  for (int64_t failures = 0;; ++failures) {
    Status outcome = Try(work);
    if (outcome.ok()) return outcome;
    connection_.reset();
    const bool is_late = std::chrono::steady_clock::now() > deadline;
    if (!IsTransient(outcome) || failures >= retries || is_late) return outcome;
    std::this_thread::sleep_for(kFirstPause * failures);
  }
}

Status Session::Try(const Work& work) {
  if (!connection_) {
    ARROW_ASSIGN_OR_RAISE(connection_, server_->Connect(use_));
  }
  return work(*connection_);
}

}  // namespace inlet::jdbc
