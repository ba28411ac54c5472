#include "runtime/status/attempt_status.h"

#include <ranges>
#include <utility>

#include "base/log.h"
#include "runtime/api/abilities/status_report.h"

namespace inlet {
namespace {

SourceStatus DescribeSource(const SourceState& source, const SinkWatermark& watermark) {
  const SourceNode& node = source.node();
  SourceStatus status{.table = node.table,
                      .lag_unit = source.traits().backlog_noun,
                      .split_kind = source.traits().split_noun};
  for (const SplitReport& split : source.splits()) {
    const SplitProgress& progress = split.progress;
    const bool finished = progress.split.finished;
    SplitStatus& shown = status.splits.emplace_back(SplitStatus{
        .id = progress.split.id,
        .position = progress.position_text,
        .lag = finished ? 0 : progress.backlog,
        .idle = !finished && source.IsIdle(split),
        .finished = finished,
        .holds_watermark =
            node.table == watermark.holder_table && progress.split.id == watermark.holder_split,
        .snapshot_progress = progress.snapshot_progress});
    if (split.watermark) {
      shown.watermark = source.time_frame().Format(*split.watermark, node.watermark_is_instant);
    }
  }
  return status;
}

std::vector<SourceStatus> DescribeSources(const StartedAttempt& attempt,
                                          const SinkWatermark& watermark) {
  const JobProgress& progress = attempt.sources->progress();
  std::vector<SourceStatus> sources;
  for (size_t node = 0; node < attempt.sources->graph().sources.size(); ++node) {
    sources.push_back(DescribeSource(progress.OfNode(node), watermark));
    sources.back().unread_files = StatusReportOf(attempt.sources->enumerator(node)).unread_files;
  }
  for (size_t source = 0; source < attempt.job.plan.sources.size(); ++source) {
    const SourcePlan& plan = attempt.job.plan.sources[source];
    if (!plan.query) {
      sources[progress.NodeOf(source)].feeds = plan.Sinks();
      continue;
    }
    for (const size_t scan : plan.query->scans | std::views::join) {
      sources[scan].feeds = plan.Sinks();
    }
  }
  return sources;
}

}  // namespace

void ShowAttempt(const StartedAttempt& attempt, const std::string& last_error,
                 JobMonitor& monitor) {
  const JobSpec& job = attempt.job;
  const CommitProtocol& commits = *attempt.commits;
  std::vector<SinkStatus> sinks;
  SinkWatermark watermark;
  for (size_t sink = 0; sink < job.plan.sinks.size(); ++sink) {
    const CommitContext context =
        attempt.sources->progress().ContextFor(sink, commits.saved_sink(sink).watermark);
    sinks.push_back(commits.Describe(sink, context));
    if (sink == 0) watermark = context.watermark;
  }
  monitor.SetTables(DescribeSources(attempt, watermark), std::move(sinks));

  const EventTimeFrame frame{.zone = job.zone, .clock = job.host.clock};
  std::string old_problem;
  monitor.Update([&](JobStatus& status) {
    old_problem = std::exchange(status.problem, last_error);
    status.state = JobState::kRunning;
    if (watermark.millis) {
      status.watermark = frame.Format(*watermark.millis, watermark.is_instant);
      status.watermark_delay_millis = frame.Delay(*watermark.millis, watermark.is_instant);
    }
    status.watermark_note = watermark.note;
    status.checkpoint = commits.checkpoint().number;
    if (commits.checkpoint().HasRows()) status.last_commit_time = commits.checkpoint().time;
  });
  if (old_problem.empty() && !last_error.empty()) LogWarning("job {}: {}", job.name, last_error);
  if (!old_problem.empty() && last_error.empty()) LogInfo("job {} carries on", job.name);
  monitor.Persist(/*now=*/old_problem.empty() != last_error.empty());
}

// The checkpoint has its splits in the same order, and new ones come at the end.
std::vector<CommittedPosition> FindMovedPositions(const StartedAttempt& attempt,
                                                  const JobProgress& progress) {
  std::vector<CommittedPosition> moved;
  const std::vector<std::string> keys = attempt.job.SourceKeys();
  const auto& saved = attempt.commits->checkpoint().sources;
  for (size_t source = 0; source < keys.size(); ++source) {
    const SourceState& state = progress.OfPlan(source);
    const auto before = saved.find(keys[source]);
    for (size_t index = 0; index < state.splits().size(); ++index) {
      const SplitProgress& now = state.splits()[index].progress;
      const bool is_known = before != saved.end() && index < before->second.size();
      const bool has_moved =
          !is_known || before->second[index].split.position != now.split.position;
      if (has_moved && !now.position_text.empty()) {
        moved.push_back({state.node().table, now.split.id, now.position_text});
      }
    }
  }
  return moved;
}

}  // namespace inlet
