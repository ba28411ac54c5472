#include "cli/live_line.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <map>

#include "base/sleep.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/status_text.h"

namespace inlet {
namespace {

constexpr Duration kRefresh{200};

/// What one job's line remembers between refreshes.
class JobLine {
 public:
  std::string Render(const JobStatus& job) {
    if (!job.problem.empty()) return fmt::format("{}: {}", job.name, Excerpt(job.problem, 400));
    std::string line = Bar(job) + fmt::format("{} rows/s", fmt::group_digits(Rate(job)));
    for (const SourceStatus& source : job.sources) line += " | lag " + DescribeLag(source);
    if (job.watermark) line += " | watermark " + *job.watermark;
    line += " | last commit " + DescribeAge(job.last_commit_time);
    int64_t waiting = 0;
    for (const SinkStatus& sink : job.sinks) waiting += std::ssize(sink.waiting);
    if (waiting > 0) line += fmt::format(" | {} waiting", Count(waiting, "partition"));
    return line + " | " + job.name;
  }

 private:
  // Over the last few seconds.
  int64_t Rate(const JobStatus& job) {
    samples_.emplace_back(NowMillis(), job.rows_read);
    if (samples_.size() > 15) samples_.pop_front();
    const auto [then, rows_then] = samples_.front();
    return (job.rows_read - rows_then) * 1000 /
           std::max(samples_.back().first - then, kRefresh.count());
  }

  // A backlog is a lag that small bursts of a live topic do not reach.
  std::string Bar(const JobStatus& job) {
    constexpr int64_t kBacklog = 100'000;
    constexpr int64_t kWidth = 20;
    int64_t lag = 0;
    for (const SourceStatus& source : job.sources) lag += TotalLag(source).value_or(0);
    peak_lag_ = lag < peak_lag_ / 200 ? 0 : std::max(peak_lag_, lag);
    if (peak_lag_ < kBacklog) return "";
    const double done = 1 - static_cast<double>(lag) / static_cast<double>(peak_lag_);
    const std::string filled(static_cast<size_t>(done * kWidth), '#');
    return fmt::format("[{:.<{}}] {:3.0f}% ", filled, kWidth, done * 100);
  }

  /// Times and rows read.
  std::deque<std::pair<int64_t, int64_t>> samples_;
  int64_t peak_lag_ = 0;
};

}  // namespace

std::jthread ShowLiveLine(const TableEnvironment& environment, Terminal& terminal) {
  if (!terminal.is_live()) return {};
  return std::jthread([&](const std::stop_token& stop) {
    std::map<std::string, JobLine> memory;
    for (size_t tick = 0; SleepFor(kRefresh, stop); ++tick) {
      std::vector<std::string> lines;
      for (const JobClient& job : environment.jobs()) {
        if (job.WaitFor(Duration(0))) continue;
        const JobStatus status = job.status();
        lines.push_back(memory[status.id].Render(status));
      }
      terminal.ShowLive(lines.empty() ? "" : lines[tick / 15 % lines.size()]);
    }
    terminal.ShowLive("");
  });
}

}  // namespace inlet
