#pragma once

#include <deque>
#include <optional>

#include "base/options.h"

namespace inlet {

/// A restart policy is any of Flink's restart strategies, as one rule: a delay that may grow, and a
/// limit on the failures within a window.
class RestartPolicy {
 public:
  /// Never restarts.
  RestartPolicy() = default;
  static Result<RestartPolicy> Make(const Properties& settings);
  static OptionList Settings();

  /// Returns how long to wait before the next attempt, or nothing to give up.
  std::optional<Duration> OnFailure(int64_t now_millis);

 private:
  int64_t allowed_failures_ = 0;
  /// Failures older than this are forgotten.
  std::optional<Duration> window_;
  /// All failures are forgotten after this long without one.
  std::optional<Duration> reset_after_;
  Duration first_delay_{0};
  Duration longest_delay_{0};
  double multiplier_ = 1;
  std::deque<int64_t> failure_times_;
};

}  // namespace inlet
