#include "runtime/restart_policy.h"

#include <algorithm>
#include <cmath>

namespace inlet {
namespace {

const Option<std::string> kType{
    {.name = "restart-strategy.type",
     .old_names = {"restart-strategy"},
     .default_value = "exponential-delay",
     .choices = {"exponential-delay", "exponentialdelay", "fixed-delay", "fixeddelay",
                 "failure-rate", "failurerate", "none", "off", "disable"},
     .help = "How a job goes back to its checkpoint when a server fails under it."}};
const Option<int64_t> kFixedAttempts{{.name = "restart-strategy.fixed-delay.attempts",
                                      .default_value = "1",
                                      .help = "Restarts before the job fails."}};
const Option<Duration> kFixedDelay{{.name = "restart-strategy.fixed-delay.delay",
                                    .default_value = "1 s",
                                    .help = "The wait before each restart."}};
const Option<int64_t> kRateFailures{
    {.name = "restart-strategy.failure-rate.max-failures-per-interval",
     .default_value = "1",
     .help = "Restarts within the interval before the job fails."}};
const Option<Duration> kRateInterval{{.name = "restart-strategy.failure-rate.failure-rate-interval",
                                      .default_value = "1 min",
                                      .help = "The interval over which failures are counted."}};
const Option<Duration> kRateDelay{{.name = "restart-strategy.failure-rate.delay",
                                   .default_value = "1 s",
                                   .help = "The wait before each restart."}};
const Option<Duration> kInitialBackoff{
    {.name = "restart-strategy.exponential-delay.initial-backoff",
     .default_value = "1 s",
     .help = "The wait before the first restart."}};
const Option<Duration> kMaxBackoff{{.name = "restart-strategy.exponential-delay.max-backoff",
                                    .default_value = "1 min",
                                    .help = "The longest wait before a restart."}};
const Option<double> kMultiplier{{.name = "restart-strategy.exponential-delay.backoff-multiplier",
                                  .default_value = "1.5",
                                  .help = "How much longer each wait is than the last."}};
const Option<Duration> kResetThreshold{
    {.name = "restart-strategy.exponential-delay.reset-backoff-threshold",
     .default_value = "1 h",
     .help = "After this long without a failure, the wait is the initial one again."}};
const Option<int64_t> kBackoffAttempts{
    {.name = "restart-strategy.exponential-delay.attempts-before-reset-backoff",
     .default_value = "2147483647",
     .help = "Restarts without such a pause before the job fails."}};

}  // namespace

OptionList RestartPolicy::Settings() {
  return {&kType,         &kFixedAttempts,  &kFixedDelay,     &kRateFailures,
          &kRateInterval, &kRateDelay,      &kInitialBackoff, &kMaxBackoff,
          &kMultiplier,   &kResetThreshold, &kBackoffAttempts};
}

Result<RestartPolicy> RestartPolicy::Make(const Properties& settings) {
  ARROW_ASSIGN_OR_RAISE(const std::string type, settings.Get(kType));
  RestartPolicy policy;
  if (type.starts_with("fixed")) {
    ARROW_ASSIGN_OR_RAISE(policy.allowed_failures_, settings.Get(kFixedAttempts));
    ARROW_ASSIGN_OR_RAISE(policy.first_delay_, settings.Get(kFixedDelay));
  } else if (type.starts_with("failure")) {
    ARROW_ASSIGN_OR_RAISE(policy.allowed_failures_, settings.Get(kRateFailures));
    ARROW_ASSIGN_OR_RAISE(policy.window_, settings.Get(kRateInterval));
    ARROW_ASSIGN_OR_RAISE(policy.first_delay_, settings.Get(kRateDelay));
  } else if (type.starts_with("exponential")) {
    ARROW_ASSIGN_OR_RAISE(policy.allowed_failures_, settings.Get(kBackoffAttempts));
    ARROW_ASSIGN_OR_RAISE(policy.reset_after_, settings.Get(kResetThreshold));
    ARROW_ASSIGN_OR_RAISE(policy.first_delay_, settings.Get(kInitialBackoff));
    ARROW_ASSIGN_OR_RAISE(policy.longest_delay_, settings.Get(kMaxBackoff));
    ARROW_ASSIGN_OR_RAISE(policy.multiplier_, settings.Get(kMultiplier));
    if (!(policy.multiplier_ >= 1)) {
      return ErrorAt(settings.SpanOf(kMultiplier), "'{}' must be at least 1", kMultiplier.name);
    }
  }
  policy.longest_delay_ = std::max(policy.longest_delay_, policy.first_delay_);
  return policy;
}

std::optional<Duration> RestartPolicy::OnFailure(int64_t now_millis) {
  const auto age = [&](int64_t time) { return Duration(now_millis - time); };
  if (reset_after_ && !failure_times_.empty() && age(failure_times_.back()) > *reset_after_) {
    failure_times_.clear();
  }
  if (window_) std::erase_if(failure_times_, [&](int64_t time) { return age(time) > *window_; });
  const int64_t earlier = std::ssize(failure_times_);
  if (earlier >= allowed_failures_) return std::nullopt;
  failure_times_.push_back(now_millis);
  const double delay = std::fmin(first_delay_.count() * std::pow(multiplier_, earlier),
                                 static_cast<double>(longest_delay_.count()));
  return Duration(std::llround(delay));
}

}  // namespace inlet
