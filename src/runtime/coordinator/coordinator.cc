#include "runtime/coordinator/coordinator.h"

#include <algorithm>
#include <utility>

#include "base/log.h"
#include "runtime/progress/snapshots.h"
#include "runtime/status/attempt_status.h"
#include "runtime/task/task_pool.h"

namespace inlet {
namespace {

double ToMillis(std::chrono::nanoseconds time) {
  return static_cast<double>(time / std::chrono::microseconds(1)) / 1000;
}

}  // namespace

Coordinator::Coordinator(std::unique_ptr<StartedAttempt> attempt, Lease* lease, JobMonitor& monitor)
    : attempt_(std::move(attempt)),
      job_(attempt_->job),
      clock_(*job_.host.clock),
      progress_(attempt_->sources->progress()),
      commits_(*attempt_->commits),
      lease_(lease),
      monitor_(monitor),
      task_errors_(job_.options.parallelism) {}

Result<std::unique_ptr<Coordinator>> Coordinator::Open(const JobSpec& spec, Lease* lease,
                                                       JobMonitor& monitor) {
  ARROW_ASSIGN_OR_RAISE(std::unique_ptr<StartedAttempt> attempt, StartAttempt(spec, lease));
  if (!attempt) return std::unique_ptr<Coordinator>();
  monitor.OnAttempt(attempt->sources->graph().sources.size());
  std::unique_ptr<Coordinator> self(new Coordinator(std::move(attempt), lease, monitor));
  self->RefreshStatus();
  return self;
}

Result<JobState> Coordinator::Run(const std::stop_token& stop) {
  const std::stop_callback wake(stop, [this] { inbox_.Send(CoordinatorWakeup{}); });
  tasks_ = job_.host.launcher
               ? job_.host.launcher->Launch(attempt_->spec, inbox_)
               : std::make_unique<TaskPool>(MakeTaskSpec(job_, attempt_->spec), inbox_);
  attempt_->sources->AssignFirstSplits(*tasks_);
  while (attempt_->sources->withholds_splits()) ARROW_RETURN_NOT_OK(Receive(kReportInterval));
  ARROW_RETURN_NOT_OK(RunUntilEnd(stop));
  ARROW_ASSIGN_OR_RAISE(const JobState state, End(stop));
  if (!source_stop_ || progress_.has_reached_limit() || stop.stop_requested()) return state;
  if (!source_stop_->reopens || job_.is_query()) return source_stop_->reason;
  LogNotice("job {}: {}", job_.name, source_stop_->reason.message());
  return JobState::kRestarting;
}

Status Coordinator::RunUntilEnd(const std::stop_token& stop) {
  const JobOptions& options = job_.options;
  auto next_checkpoint = job_.HasPeriodicCheckpoints() && !job_.is_query()
                             ? clock_.Monotonic() + options.checkpoint_interval
                             : Clock::TimePoint::max();
  auto next_status = clock_.Monotonic() + kReportInterval;
  while (!progress_.HasEnded() && !stop.stop_requested() &&
         !(source_stop_ && progress_.CanResumeHere())) {
    const auto wake_time = std::min(next_checkpoint, next_status);
    ARROW_RETURN_NOT_OK(Receive(std::chrono::ceil<Duration>(wake_time - clock_.Monotonic())));
    const auto now = clock_.Monotonic();
    if (now >= next_checkpoint) {
      is_checkpoint_held_ = !progress_.CanResumeHere();
      if (!is_checkpoint_held_) ARROW_RETURN_NOT_OK(TakeCheckpoint(/*is_last=*/false));
      next_checkpoint = std::max(now + options.checkpoint_interval,
                                 clock_.Monotonic() + options.checkpoint_pause);
    }
    if (now >= next_status) {
      if (lease_ != nullptr) ARROW_RETURN_NOT_OK(lease_->LastVerdict());
      ARROW_RETURN_NOT_OK(attempt_->sources->Rediscover(*tasks_));
      next_status = RefreshStatusInTurn();
    }
  }
  return Status::OK();
}

Result<JobState> Coordinator::End(const std::stop_token& stop) {
  if (!progress_.HasEnded() && !(job_.HasPeriodicCheckpoints() && progress_.CanResumeHere())) {
    return JobState::kStopped;
  }
  ARROW_RETURN_NOT_OK(TakeCheckpoint(/*is_last=*/true));
  while (progress_.HasEnded() && !stop.stop_requested() && commits_.HasBackgroundWork()) {
    ARROW_RETURN_NOT_OK(TakeCheckpoint(/*is_last=*/true));
  }
  // The next attempt finishes what this one leaves.
  const bool reopens = source_stop_ && source_stop_->reopens && !stop.stop_requested();
  if (!reopens) ARROW_RETURN_NOT_OK(commits_.Finish());
  const bool is_finished = commits_.checkpoint().finished || progress_.has_reached_limit();
  return is_finished ? JobState::kFinished : JobState::kStopped;
}

Result<std::optional<TaskReport>> Coordinator::Receive(Duration timeout) {
  std::optional<CoordinatorMessage> message = inbox_.Receive(timeout);
  if (!message || std::holds_alternative<CoordinatorWakeup>(*message)) {
    return std::optional<TaskReport>();
  }
  if (const auto* failure = std::get_if<TaskFailure>(&*message)) return failure->error;

  TaskReport& report = std::get<TaskReport>(*message);
  attempt_->sources->OnReport(report, *tasks_);
  if (!source_stop_) source_stop_ = report.stop;
  task_errors_[report.task] = report.last_error;
  monitor_.OnReport(report);
  return report.flushed ? std::optional(std::move(report)) : std::nullopt;
}

Result<BarrierReports> Coordinator::RunBarrier(bool is_last, JobProgress& at_barrier) {
  const size_t sinks = job_.plan.sinks.size();
  BarrierReports barrier{.flushed = std::vector<std::vector<Json>>(sinks),
                         .sweeps = FindDueSweeps(job_, commits_.checkpoint())};
  ARROW_ASSIGN_OR_RAISE(std::vector<Json> metadata, commits_.MakeBarrierMetadata());
  const bool drains = is_last && job_.flags.drain && progress_.HasEnded();
  tasks_->Broadcast(TriggerCheckpoint{is_last, std::move(metadata), barrier.sweeps, drains});
  auto next_status = clock_.Monotonic() + kReportInterval;
  for (int acknowledged = 0; acknowledged < job_.options.parallelism;) {
    // A barrier may wait long, as behind the retries of a lookup.
    if (clock_.Monotonic() >= next_status) next_status = RefreshStatusInTurn();
    ARROW_ASSIGN_OR_RAISE(std::optional<TaskReport> report, Receive(kReportInterval));
    if (!report) continue;
    ++acknowledged;
    at_barrier.Update(*report);
    for (auto& [sink, snapshot] : report->states)
      barrier.states[sink].snapshots.push_back(std::move(snapshot));
    for (size_t sink = 0; sink < sinks; ++sink) {
      Json& flushed = (*report->flushed)[sink];
      if (!flushed.is_null()) barrier.flushed[sink].push_back(std::move(flushed));
    }
  }
  for (auto& [sink, state] : barrier.states) {
    state.is_drained = drains;
    std::ranges::sort(state.snapshots, {}, [](const auto& each) { return each.groups.first; });
  }
  barrier.finished = is_last && job_.plan.bounded() && at_barrier.HasEnded();
  for (size_t source = 0; source < job_.plan.sources.size(); ++source) {
    barrier.splits.push_back(at_barrier.OfPlan(source).Save());
  }
  for (size_t sink = 0; sink < sinks; ++sink) {
    CommitContext& context = barrier.contexts.emplace_back(
        at_barrier.ContextFor(sink, commits_.saved_sink(sink).watermark));
    context.end_of_input = barrier.finished || drains;
    context.draining = is_last && progress_.HasEnded();
  }
  return barrier;
}

Status Coordinator::TakeCheckpoint(bool is_last) {
  const auto start = clock_.Monotonic();
  // A task reads on after its barrier and reports that too, so the positions to save are kept
  // apart from the latest ones.
  JobProgress at_barrier = progress_;
  ARROW_ASSIGN_OR_RAISE(const BarrierReports barrier, RunBarrier(is_last, at_barrier));
  const auto flushed_time = clock_.Monotonic();
  if (!is_last) attempt_->sources->ForgetFinished(at_barrier);
  CommitRecord record{.positions = FindMovedPositions(*attempt_, at_barrier)};
  ARROW_ASSIGN_OR_RAISE(const bool saved, commits_.Commit(barrier));
  record.flush_millis = ToMillis(flushed_time - start);
  record.commit_millis = ToMillis(clock_.Monotonic() - flushed_time);
  if (saved || is_last) ARROW_RETURN_NOT_OK(attempt_->sources->NotifyCommitted(at_barrier));
  RefreshStatus();
  if (saved) {
    record.checkpoint = commits_.checkpoint().number;
    record.time = clock_.WallMillis();
    record.sinks = commits_.last_commits();
    monitor_.OnCommit(std::move(record));
  }
  monitor_.OnCheckpoint();
  monitor_.LogWaits();
  return Status::OK();
}

Clock::TimePoint Coordinator::RefreshStatusInTurn() {
  const auto start = clock_.Monotonic();
  RefreshStatus();
  return NextReportTime(clock_, start);
}

void Coordinator::RefreshStatus() {
  std::string problem = std::max(std::ranges::max(task_errors_), commits_.last_error());
  if (problem.empty() && is_checkpoint_held_ && !progress_.CanResumeHere()) {
    problem = ExplainHeldCheckpoint();
  }
  ShowAttempt(*attempt_, problem, monitor_);
}

}  // namespace inlet
