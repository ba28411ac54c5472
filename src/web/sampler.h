#pragma once

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "base/mutex.h"
#include "inlet/job_status.h"

namespace inlet::web {

/// A Sample is a job at one moment, for the charts.
struct Sample {
  int64_t time = 0;
  /// These have an entry for each source or each sink, in the order of the job's status.
  std::vector<int64_t> rows_read;
  std::vector<std::optional<int64_t>> lag;
  std::vector<int64_t> rows_received;
  std::optional<int64_t> watermark_delay_millis;
};

/// A Sampler looks at each live job once a second, and remembers half an hour. It is thread-safe.
class Sampler {
 public:
  explicit Sampler(std::function<std::vector<JobStatus>()> statuses);

  /// Returns a job's samples after a time, oldest first.
  std::vector<Sample> After(const std::string& job_id, int64_t time) const;

 private:
  void Take();

  const std::function<std::vector<JobStatus>()> statuses_;
  mutable Mutex mutex_;
  std::map<std::string, std::deque<Sample>> samples_ GUARDED_BY(mutex_);
  std::jthread thread_;
};

}  // namespace inlet::web
