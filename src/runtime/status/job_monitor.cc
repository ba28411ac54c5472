#include "runtime/status/job_monitor.h"

#include <algorithm>

#include "base/log.h"
#include "base/text.h"
#include "runtime/status/status_file.h"

namespace inlet {
namespace {

using namespace std::chrono_literals;

std::string DescribeReading(const JobStatus& status) {
  std::string text = Count(status.rows_read, "row") + " read";
  if (status.skipped_records > 0) {
    text += ", " + Count(status.skipped_records, "record") + " skipped";
  }
  if (status.nulled_fields > 0) {
    text += ", " + Count(status.nulled_fields, "bad field") + " made NULL";
  }
  return text;
}

}  // namespace

JobMonitor::JobMonitor(const JobSpec& spec)
    : spec_(spec), status_{.id = spec.id, .name = spec.name} {}

JobStatus JobMonitor::status() const {
  const std::lock_guard lock(mutex_);
  return status_;
}

void JobMonitor::Update(const std::function<void(JobStatus&)>& change) {
  const std::lock_guard lock(mutex_);
  change(status_);
  status_.updated_time = NowMillis();
}

void JobMonitor::Persist(bool now) {
  if (spec_.is_query() || (!now && NowMillis() - persisted_time_ < 1000)) return;
  persisted_time_ = NowMillis();
  const Status written = WriteStatusFile(*spec_.storage, spec_.home, status());
  if (!written.ok() && !persist_failed_) {
    LogWarning("`inlet status` will not show job {}: {}", spec_.name, written.message());
  }
  persist_failed_ = !written.ok();
}

void JobMonitor::OnCheckpoint() {
  if (spec_.is_query()) return;
  Persist(/*now=*/true);
  const JobStatus now = status();
  if (now.rows_read + now.skipped_records != logged_records_) {
    logged_records_ = now.rows_read + now.skipped_records;
    LogInfo("job {}: checkpoint {}, {}{}", now.name, now.checkpoint, DescribeReading(now),
            now.watermark ? ", watermark " + *now.watermark : "");
  }
  for (const SinkStatus& sink : now.sinks) LogWaiting(sink, /*at_end=*/false);
}

void JobMonitor::OnEnd(JobState state, const std::string& problem) {
  Update([&](JobStatus& status) {
    status.state = state;
    status.problem = problem;
  });
  Persist(/*now=*/true);
  const JobStatus now = status();
  if (spec_.is_query()) {
    if (now.skipped_records + now.nulled_fields > 0) LogNotice("{}", DescribeReading(now));
    return;
  }
  if (state == JobState::kFailed) return;
  for (const SinkStatus& sink : now.sinks) LogWaiting(sink, /*at_end=*/true);
  LogInfo("job {} {}: {}", now.name, ToString(state), DescribeReading(now));
}

void JobMonitor::LogWaiting(const SinkStatus& sink, bool at_end) {
  constexpr int64_t kMostLines = 5;
  const int64_t now = NowMillis();
  std::map<std::string, LoggedWait> before = std::move(logged_waits_[sink.table]);
  std::map<std::string, LoggedWait>& logged = logged_waits_[sink.table] = {};
  int64_t due = 0;
  for (const WaitingPartition& waiting : sink.waiting) {
    LoggedWait& last = logged[waiting.partition] = std::move(before[waiting.partition]);
    if (last.reason == waiting.reason || (now < last.next_time && !at_end)) continue;
    const Duration pause = std::clamp<Duration>(2 * last.pause, 2s, 10min);
    last = {waiting.reason, now + pause.count(), pause};
    if (++due > kMostLines) continue;
    LogInfo("{} partition {} is waiting with {}: {}", sink.table, waiting.partition,
            Count(waiting.rows, "row"), waiting.reason);
  }
  if (due > kMostLines || (at_end && !sink.waiting.empty())) {
    LogInfo("{} has {} waiting; `inlet status` gives each reason", sink.table,
            Count(std::ssize(sink.waiting), "partition"));
  }
}

}  // namespace inlet
