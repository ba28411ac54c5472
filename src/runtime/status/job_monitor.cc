#include "runtime/status/job_monitor.h"

#include <algorithm>

#include "base/log.h"
#include "base/text.h"
#include "runtime/status/status_file.h"

namespace inlet {
namespace {

using namespace std::chrono_literals;

int64_t CountLateRows(const JobStatus& status) {
  int64_t rows = 0;
  for (const OperatorStatus& each : status.operators) rows += each.late_rows;
  return rows;
}

std::string DescribeReading(const JobStatus& status) {
  std::string text = Count(status.rows_read, "row") + " read";
  if (status.skipped_records > 0) {
    text += ", " + Count(status.skipped_records, "record") + " skipped";
  }
  if (status.nulled_fields > 0) {
    text += ", " + Count(status.nulled_fields, "bad field") + " made NULL or altered";
  }
  if (const int64_t late = CountLateRows(status); late > 0)
    text += ", " + Count(late, "late row") + " dropped";
  int64_t unread_files = 0;
  for (const SourceStatus& source : status.sources) unread_files += source.unread_files;
  if (unread_files > 0) text += ", " + Count(unread_files, "file") + " not read in full";
  return text;
}

}  // namespace

JobMonitor::JobMonitor(const JobSpec& spec)
    : spec_(spec),
      status_{.id = spec.id,
              .name = spec.name,
              .started_time = NowMillis(),
              .checkpoint_interval_millis = spec.options.checkpoint_interval.count()},
      history_(spec.host.home, spec.id),
      rows_received_(spec.plan.sinks.size()),
      operator_counts_(spec.plan.stateful.operators.size()) {}

JobStatus JobMonitor::status() const {
  const MutexLock lock(mutex_);
  return status_;
}

void JobMonitor::Update(const std::function<void(JobStatus&)>& change) {
  const MutexLock lock(mutex_);
  change(status_);
  status_.updated_time = NowMillis();
}

void JobMonitor::OnAttempt(size_t reader_count) {
  in_flight_.clear();
  rows_read_.resize(reader_count);
}

void JobMonitor::OnReport(const TaskReport& report) {
  constexpr size_t kKeptBadRecords = 20;
  const TaskCounters& counters = report.counters;
  for (size_t i = 0; i < rows_received_.size(); ++i) {
    rows_received_[i] += counters.rows_written[i];
    InFlight& unflushed = in_flight_[i][report.task];
    unflushed = {report.flushed ? 0 : unflushed.rows + counters.rows_written[i],
                 report.open_partitions[i]};
  }
  for (size_t i = 0; i < report.operators.size(); ++i) {
    operator_counts_[i].rows_in += report.operators[i].rows_in;
    operator_counts_[i].rows_out += report.operators[i].rows_out;
    operator_counts_[i].late_rows += report.operators[i].late_rows;
  }
  Update([&](JobStatus& status) {
    for (size_t i = 0; i < rows_read_.size(); ++i) {
      rows_read_[i] += counters.rows_read[i];
      status.rows_read += counters.rows_read[i];
    }
    status.rows_read += counters.literal_rows;
    status.skipped_records += counters.skipped_records;
    status.nulled_fields += counters.nulled_fields;
    std::vector<BadRecord>& kept = status.bad_records;
    kept.insert(kept.end(), report.bad_records.begin(), report.bad_records.end());
    kept.erase(kept.begin(), kept.end() - std::min(kept.size(), kKeptBadRecords));
  });
}

void JobMonitor::SetGraph(std::vector<SourceStatus> sources, std::vector<OperatorStatus> operators,
                          std::vector<SinkStatus> sinks) {
  constexpr size_t kSecondsOfRate = 5;
  const int64_t now = NowMillis();
  if (earlier_counts_.empty() || now - earlier_counts_.rbegin()->first >= 1000)
    earlier_counts_[now] = operator_counts_;
  if (earlier_counts_.size() > kSecondsOfRate) earlier_counts_.erase(earlier_counts_.begin());
  const auto& [then, before] = *earlier_counts_.begin();
  const double seconds = std::max(static_cast<double>(now - then) / 1000, 1.0);
  for (size_t i = 0; i < operators.size(); ++i) {
    operators[i].rows_in_per_second =
        static_cast<double>(operator_counts_[i].rows_in - before[i].rows_in) / seconds;
    operators[i].rows_in = operator_counts_[i].rows_in;
    operators[i].rows_out = operator_counts_[i].rows_out;
    operators[i].late_rows = operator_counts_[i].late_rows;
  }
  for (size_t i = 0; i < sources.size(); ++i) sources[i].rows_read = rows_read_[i];
  for (size_t i = 0; i < sinks.size(); ++i) {
    sinks[i].rows_received = rows_received_[i];
    std::set<std::string> writing;
    for (const auto& [task, unflushed] : in_flight_[i]) {
      sinks[i].rows_in_flight += unflushed.rows;
      writing.insert(unflushed.partitions.begin(), unflushed.partitions.end());
    }
    sinks[i].writing.assign(writing.begin(), writing.end());
  }
  Update([&](JobStatus& status) {
    status.sources = std::move(sources);
    status.operators = std::move(operators);
    status.sinks = std::move(sinks);
  });
}

void JobMonitor::OnCommit(CommitRecord commit) {
  if (spec_.is_query()) return;
  Update([&](JobStatus& status) {
    status.last_commit_millis = commit.flush_millis + commit.commit_millis;
    if (!spec_.host.delegate) commit.watermark = status.watermark;
  });
  commit.job_id = spec_.id;
  commit.job_name = spec_.name;
  const Status written = history_.Add(std::move(commit));
  if (!written.ok() && !history_failed_ && !persist_failed_) {
    LogWarning("`inlet history` will lack commits of job {}: {}", spec_.name, written.message());
  }
  history_failed_ = !written.ok();
}

void JobMonitor::Persist(bool now) {
  if (spec_.is_query() || spec_.host.home.empty()) return;
  if (!now && NowMillis() - persisted_time_ < 1000) return;
  persisted_time_ = NowMillis();
  const Status written =
      WriteStatusFile(*spec_.host.storage, spec_.host.home, status(), cluster_uri_);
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
}

void JobMonitor::LogWaits() {
  const JobStatus now = status();
  LogWaitsOf(now.operators, /*at_end=*/false);
  for (const SinkStatus& sink : now.sinks) LogWaitsOf(sink, /*at_end=*/false);
}

void JobMonitor::OnEnd(JobState state, const std::string& problem) {
  Update([&](JobStatus& status) {
    status.state = state;
    status.problem = problem;
    for (OperatorStatus& each : status.operators) each.rows_in_per_second = 0;
  });
  Persist(/*now=*/true);
  const JobStatus now = status();
  if (spec_.is_query()) {
    if (now.skipped_records + now.nulled_fields + CountLateRows(now) > 0)
      LogNotice("{}", DescribeReading(now));
    return;
  }
  if (state == JobState::kFailed || state == JobState::kRunning) return;
  LogWaitsOf(now.operators, /*at_end=*/true);
  for (const SinkStatus& sink : now.sinks) LogWaitsOf(sink, /*at_end=*/true);
  LogInfo("job {} {}: {}", now.name, ToString(state), DescribeReading(now));
}

// Some window always waits while the watermark moves, so that is logged less and less often.
void JobMonitor::LogWaitsOf(const std::vector<OperatorStatus>& operators, bool at_end) {
  const int64_t now = NowMillis();
  for (size_t index = 0; index < operators.size() && !spec_.is_query(); ++index) {
    const std::string& reason = operators[index].waiting;
    LoggedWait& last = logged_operators_[index];
    if (reason.empty() || last.reason == reason || (now < last.next_time && !at_end)) continue;
    const Duration pause = std::clamp<Duration>(2 * last.pause, 2s, 10min);
    last = {reason, now + pause.count(), pause};
    LogInfo("job {}: in {}, {}", spec_.name, operators[index].name, reason);
  }
}

void JobMonitor::LogWaitsOf(const SinkStatus& sink, bool at_end) {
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
