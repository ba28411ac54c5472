#include "web/sampler.h"

#include <algorithm>

#include "base/sleep.h"

namespace inlet::web {
namespace {

constexpr Duration kSampleInterval{1000};
constexpr size_t kKeptSamples = 1800;

Sample ToSample(const JobStatus& job) {
  Sample sample{.time = job.updated_time, .watermark_delay_millis = job.watermark_delay_millis};
  for (const SourceStatus& source : job.sources) {
    sample.rows_read.push_back(source.rows_read);
    std::optional<int64_t>& lag = sample.lag.emplace_back();
    for (const SplitStatus& split : source.splits) {
      if (split.lag) lag = lag.value_or(0) + *split.lag;
    }
  }
  for (const SinkStatus& sink : job.sinks) sample.rows_received.push_back(sink.rows_received);
  return sample;
}

}  // namespace

Sampler::Sampler(std::function<std::vector<JobStatus>()> statuses)
    : statuses_(std::move(statuses)), thread_([this](const std::stop_token& stop) {
        while (SleepFor(kSampleInterval, stop)) Take();
      }) {}

void Sampler::Take() {
  const std::vector<JobStatus> jobs = statuses_();
  const MutexLock lock(mutex_);
  for (const JobStatus& job : jobs) {
    std::deque<Sample>& samples = samples_[job.id];
    if (!samples.empty() && samples.back().time >= job.updated_time) continue;
    samples.push_back(ToSample(job));
    if (samples.size() > kKeptSamples) samples.pop_front();
  }
}

std::vector<Sample> Sampler::After(const std::string& job_id, int64_t time) const {
  const MutexLock lock(mutex_);
  const auto found = samples_.find(job_id);
  if (found == samples_.end()) return {};
  return {std::ranges::upper_bound(found->second, time, {}, &Sample::time), found->second.end()};
}

}  // namespace inlet::web
