#include "runtime/status/attempt_status.h"

#include <ranges>
#include <set>
#include <utility>

#include "base/log.h"
#include "runtime/api/abilities/status_report.h"
#include "runtime/status/operator_status.h"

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

// A LIMIT ends a scan early, and a query that finished in an earlier run has found no splits.
void ShowAsFinished(SourceStatus& scan) {
  if (scan.splits.empty()) scan.splits.push_back({.id = scan.table});
  for (SplitStatus& split : scan.splits) {
    split.lag = 0;
    split.idle = false;
    split.finished = true;
  }
}

/// Adds how far a bounded query has read each split, once however often it scanned that.
void AddScannedPositions(const BoundedQuery& query, const JobProgress& progress,
                         std::vector<CommittedPosition>& positions) {
  for (const std::vector<size_t>& scans : query.scans) {
    std::set<std::string> listed;
    for (const size_t scan : scans) {
      for (const SplitReport& split : progress.OfNode(scan).splits()) {
        const SplitProgress& read = split.progress;
        if (read.position_text.empty() || !listed.insert(read.split.id).second) continue;
        positions.push_back(
            {progress.OfNode(scan).node().table, read.split.id, read.position_text});
      }
    }
  }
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
      SourceStatus& status = sources[progress.NodeOf(source)];
      status.feeds = plan.Sinks();
      for (const Branch& branch : plan.branches) {
        if (!branch.via) status.feeds_directly.push_back(branch.sink_index);
      }
      continue;
    }
    for (const size_t scan : plan.query->scans | std::views::join) {
      sources[scan].feeds = plan.Sinks();
      if (progress.OfPlan(source).Ended()) ShowAsFinished(sources[scan]);
    }
  }
  return sources;
}

}  // namespace

void ShowAttempt(const StartedAttempt& attempt, const std::string& problem, JobMonitor& monitor) {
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
  monitor.SetGraph(DescribeSources(attempt, watermark), DescribeOperators(attempt),
                   std::move(sinks));

  const EventTimeFrame frame{.zone = job.zone, .clock = job.host.clock};
  const bool is_drained = job.flags.drain && attempt.sources->progress().HasEnded();
  std::string old_problem;
  monitor.Update([&](JobStatus& status) {
    old_problem = std::exchange(status.problem, problem);
    status.state = JobState::kRunning;
    if (watermark.millis) {
      status.watermark = frame.Format(*watermark.millis, watermark.is_instant);
      status.watermark_delay_millis = frame.Delay(*watermark.millis, watermark.is_instant);
    }
    status.watermark_note =
        is_drained ? "--drain has ended the input, and every window has fired" : watermark.note;
    status.checkpoint = commits.checkpoint().number;
    if (commits.checkpoint().HasRows()) status.last_commit_time = commits.checkpoint().time;
  });
  if (old_problem.empty() && !problem.empty()) LogWarning("job {}: {}", job.name, problem);
  if (!old_problem.empty() && problem.empty()) LogInfo("job {} carries on", job.name);
  monitor.Persist(/*now=*/old_problem.empty() != problem.empty());
}

std::string ExplainHeldCheckpoint() {
  return "it commits nothing until its bounded input has ended, because it could not go on from "
         "the middle of that. For the streams to commit meanwhile, take the INSERT that reads it "
         "out of the statement set";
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
    const std::optional<BoundedQuery>& query = attempt.job.plan.sources[source].query;
    if (query && !before->second.front().split.finished)
      AddScannedPositions(*query, progress, moved);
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
