#pragma once

#include <optional>
#include <string>

#include "base/options.h"
#include "runtime/restart_policy.h"

namespace inlet {

/// The session settings that shape a running job.
struct JobOptions {
  std::optional<std::string> name;
  /// `inlet.job.id`, or "".
  std::string job_id;
  int parallelism = 1;
  Duration checkpoint_interval{0};
  Duration checkpoint_pause{0};
  /// A normalised URI.
  std::optional<std::string> checkpoint_directory;
  /// 0 means never idle. A job that drops late rows heeds it only if the script has set it.
  Duration idle_timeout{0};
  bool sets_idle_timeout = false;
  Duration watermark_interval{0};
  Duration watermark_max_ahead{0};
  Duration lease_timeout{0};
  int64_t memory_bytes = 0;
  int64_t batch_rows = 0;
  /// Tasks make their scratch directories here. It is empty for the system's.
  std::string scratch_parent;
  RestartPolicy restart;

  static Result<JobOptions> Make(const Properties& settings);
};

OptionList JobSettings();

extern const Option<int64_t> kParallelism;
extern const Option<Duration> kIdleTimeout;
extern const Option<Duration> kWatermarkMaxAhead;

}  // namespace inlet
