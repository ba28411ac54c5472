#include "runtime/coordinator.h"

#include <algorithm>

#include "base/log.h"
#include "runtime/api/abilities/commit_listening.h"
#include "runtime/api/abilities/snapshots.h"
#include "runtime/api/abilities/status_report.h"
#include "runtime/progress/handover.h"
#include "runtime/progress/snapshots.h"
#include "runtime/tasks/task.h"
#include "runtime/tasks/task_pool.h"
#include "runtime/watermark.h"

namespace inlet {

using namespace std::chrono_literals;

namespace {

double ToMillis(std::chrono::nanoseconds time) { return static_cast<double>(time / 1us) / 1000; }

/// Tells the sources what a finished job has committed, in case its run ended before it could.
Status ReportPositions(const JobSpec& spec, const Checkpoint& checkpoint) {
  if (spec.withholds_offsets) return Status::OK();
  const std::vector<std::string> keys = spec.SourceKeys();
  for (size_t i = 0; i < keys.size(); ++i) {
    const auto saved = checkpoint.sources.find(keys[i]);
    if (saved == checkpoint.sources.end()) continue;
    ARROW_ASSIGN_OR_RAISE(const auto enumerator,
                          spec.plan.sources[i].source->MakeEnumerator(MakeReadContext(spec, 0)));
    NotifyCommitted(*enumerator, PositionsOf(saved->second));
  }
  return Status::OK();
}

}  // namespace

Coordinator::Coordinator(const JobSpec& spec, Lease* lease, JobMonitor& monitor)
    : spec_(spec), lease_(lease), monitor_(monitor), task_errors_(spec.options.parallelism) {}

Result<std::unique_ptr<Coordinator>> Coordinator::Open(const JobSpec& spec, Lease* lease,
                                                       JobMonitor& monitor) {
  std::unique_ptr<Coordinator> self(new Coordinator(spec, lease, monitor));
  ARROW_ASSIGN_OR_RAISE(StartDecision decision, self->Decide());
  self->attempt_ = decision.MakeAttempt(spec, lease != nullptr ? lease->epoch() : 0);
  if (!spec.is_query()) {
    ARROW_RETURN_NOT_OK(self->ArrangePlan(decision));
    ARROW_RETURN_NOT_OK(
        FinishLastCommit(self->spec_, *decision.stored, self->attempt_, decision.discarded));
  }
  if (decision.is_finished) {
    ARROW_ASSIGN_OR_RAISE(const auto committer,
                          Committer::Open(self->spec_, lease, self->attempt_, std::move(decision)));
    ARROW_RETURN_NOT_OK(committer->Finish());
    ARROW_RETURN_NOT_OK(ReportPositions(self->spec_, committer->checkpoint()));
    return std::unique_ptr<Coordinator>();
  }
  ARROW_RETURN_NOT_OK(self->OpenSources(std::move(decision)));
  return self;
}

Result<StartDecision> Coordinator::Decide() {
  if (spec_.is_query()) return StartDecision();
  Result<std::vector<Feed>> feeds = SurveyFeeds(spec_.plan, spec_.options.job_id);
  if (feeds.ok()) return DecideStart(spec_, feeds.MoveValueUnsafe());
  // A source that is down must keep no committed row from its table.
  if (Result<StoredJobs> stored = StoredJobs::Read(spec_); stored.ok() && !spec_.fresh) {
    const Attempt attempt = StartDecision().MakeAttempt(spec_, lease_->epoch());
    ARROW_UNUSED(FinishLastCommit(spec_, *stored, attempt, {}));
  }
  return feeds.status();
}

Status Coordinator::ArrangePlan(const StartDecision& decision) {
  AddedColumns added;
  if (spec_.widen) {
    JobSpec arranged = spec_;
    ARROW_RETURN_NOT_OK(arranged.Rearrange({}, decision.readers));
    const std::vector<std::string> keys = arranged.SourceKeys();
    for (size_t i = 0; i < keys.size(); ++i) {
      const auto saved = decision.checkpoint.sources.find(keys[i]);
      const auto* source = FindAbility<SupportsSchemaEvolution>(arranged.plan.sources[i].source);
      if (saved == decision.checkpoint.sources.end() || source == nullptr) continue;
      ARROW_ASSIGN_OR_RAISE(AddedColumns more,
                            source->FindAddedColumns(PositionsOf(saved->second)));
      for (auto& [table, columns] : more) {
        if (columns.size() > added[table].size()) added[table] = std::move(columns);
      }
    }
  }
  return spec_.Rearrange(added, decision.readers);
}

// The resolved positions are saved before anything is read.
Status Coordinator::OpenSources(StartDecision decision) {
  monitor_.OnAttempt(spec_.plan.sources.size());
  assigned_splits_.resize(spec_.plan.sources.size());
  last_discovery_.resize(spec_.plan.sources.size());
  const std::vector<std::string> keys = spec_.SourceKeys();
  for (size_t i = 0; i < keys.size(); ++i) {
    const SourcePlan& plan = spec_.plan.sources[i];
    sources_.emplace_back(plan, spec_.options.idle_timeout, spec_.catch_up,
                          WatermarkLimit{spec_.options.watermark_max_ahead, spec_.zone});
    const bool known = decision.checkpoint.sources.contains(keys[i]);
    for (const SavedSplit& split : decision.checkpoint.sources[keys[i]]) sources_[i].Add(split);
    ARROW_ASSIGN_OR_RAISE(enumerators_.emplace_back(),
                          plan.source->MakeEnumerator(MakeReadContext(spec_, 0)));
    const auto round = [&] {
      return SnapshotStateOf(*plan.source, sources_[i].Positions(), 0).round;
    };
    const int64_t last_round = round();
    ARROW_RETURN_NOT_OK(DiscoverSplits(i, /*from_start=*/!known));
    decision.checkpoint.sources[keys[i]] = sources_[i].Save();
    if (round() != last_round) ARROW_RETURN_NOT_OK(BeginSnapshots(spec_, i, decision.checkpoint));
  }
  if (!spec_.is_query()) ApplyTags(decision.checkpoint, spec_);
  const bool resumes = !decision.resumed.empty();
  const std::vector<StartDecision::Note> notes = std::move(decision.notes);
  const int64_t last_number = decision.checkpoint.number - 1;
  if (!resumes || decision.checkpoint.time == 0) decision.checkpoint.time = NowMillis();
  ARROW_ASSIGN_OR_RAISE(committer_, Committer::Open(spec_, lease_, attempt_, std::move(decision)));
  for (const auto& [level, text] : notes) Log(level, fmt::format("job {}: {}", spec_.name, text));
  if (resumes && last_number >= 0) {
    LogInfo("job {} resumes from checkpoint {}", spec_.name, last_number);
  } else if (!spec_.is_query()) {
    LogInfo("job {} started", spec_.name);
  }
  RefreshStatus();
  return Status::OK();
}

Status Coordinator::DiscoverSplits(size_t source, bool from_start) {
  ARROW_ASSIGN_OR_RAISE(const std::vector<Split> found,
                        enumerators_[source]->Discover(sources_[source].Positions(), from_start));
  for (const Split& split : found) sources_[source].Add({split, std::nullopt, NowMillis()});
  last_discovery_[source] = Clock::now();
  return Status::OK();
}

void Coordinator::AssignNewSplits(size_t source) {
  const std::vector<SavedSplit> splits = sources_[source].Save();
  std::vector<AssignSplits> shares(task_count(), {source, {}});
  for (size_t& next = assigned_splits_[source]; next < splits.size(); ++next) {
    if (splits[next].split.finished) continue;
    shares[next_task_++ % shares.size()].splits.push_back(splits[next]);
  }
  for (size_t task = 0; task < shares.size(); ++task) {
    if (!shares[task].splits.empty()) tasks_->Send(task, std::move(shares[task]));
  }
}

Status Coordinator::Rediscover() {
  for (size_t i = 0; i < sources_.size() && !spec_.catch_up; ++i) {
    const std::optional<Duration> interval = enumerators_[i]->discovery_interval();
    if (!interval || Clock::now() - last_discovery_[i] < *interval) continue;
    ARROW_RETURN_NOT_OK(DiscoverSplits(i, /*from_start=*/false));
    AssignNewSplits(i);
  }
  return Status::OK();
}

Result<JobState> Coordinator::Run(const std::stop_token& stop) {
  const std::stop_callback wake(stop, [this] { inbox_.Send(Wake{}); });
  tasks_ = spec_.launcher ? spec_.launcher->Launch(spec_, attempt_, inbox_)
                          : std::make_unique<TaskPool>(spec_, attempt_, inbox_);
  for (size_t i = 0; i < sources_.size(); ++i) AssignNewSplits(i);

  const bool on_the_way = spec_.CommitsOnTheWay();
  const JobOptions& options = spec_.options;
  auto next_checkpoint = on_the_way && !spec_.is_query()
                             ? Clock::now() + options.checkpoint_interval
                             : Clock::time_point::max();
  auto next_status = Clock::now() + kReportInterval;
  while (!InputEnded() && !stop.stop_requested() && !(source_stop_ && CanResumeHere())) {
    const auto wake_time = std::min(next_checkpoint, next_status);
    ARROW_RETURN_NOT_OK(Receive(std::chrono::ceil<Duration>(wake_time - Clock::now())));
    const auto now = Clock::now();
    if (now >= next_checkpoint) {
      if (CanResumeHere()) ARROW_RETURN_NOT_OK(TakeCheckpoint(/*last=*/false));
      next_checkpoint =
          std::max(now + options.checkpoint_interval, Clock::now() + options.checkpoint_pause);
    }
    if (now >= next_status) {
      if (lease_ != nullptr) ARROW_RETURN_NOT_OK(lease_->LastVerdict());
      ARROW_RETURN_NOT_OK(Rediscover());
      const auto start = Clock::now();
      RefreshStatus();
      next_status = NextReportTime(start);
    }
  }
  ARROW_ASSIGN_OR_RAISE(const JobState state, End(stop));
  if (!source_stop_ || satisfied_ || stop.stop_requested()) return state;
  if (!source_stop_->reopens || spec_.is_query()) return source_stop_->reason;
  LogNotice("job {}: {}", spec_.name, source_stop_->reason.message());
  return JobState::kRestarting;
}

Result<JobState> Coordinator::End(const std::stop_token& stop) {
  if (!InputEnded() && !(spec_.CommitsOnTheWay() && CanResumeHere())) return JobState::kStopped;
  ARROW_RETURN_NOT_OK(TakeCheckpoint(/*last=*/true));
  while (InputEnded() && !stop.stop_requested() && committer_->HasBackgroundWork()) {
    ARROW_RETURN_NOT_OK(TakeCheckpoint(/*last=*/true));
  }
  // The next attempt finishes what this one leaves.
  const bool reopens = source_stop_ && source_stop_->reopens && !stop.stop_requested();
  if (!reopens) ARROW_RETURN_NOT_OK(committer_->Finish());
  return committer_->checkpoint().finished || satisfied_ ? JobState::kFinished : JobState::kStopped;
}

bool Coordinator::InputEnded() const {
  return satisfied_ || std::ranges::all_of(sources_, &SourceState::Ended);
}

// Beside a stream, a source that cannot go on from the middle holds commits back until its end.
bool Coordinator::CanResumeHere() const {
  return std::ranges::all_of(sources_, [](const SourceState& source) {
    return source.traits().resumable || !source.traits().bounded || source.Ended();
  });
}

Result<std::optional<TaskReport>> Coordinator::Receive(Duration timeout) {
  std::optional<CoordinatorMessage> message = inbox_.Receive(timeout);
  if (!message || std::holds_alternative<Wake>(*message)) return std::optional<TaskReport>();
  if (const auto* failure = std::get_if<TaskFailure>(&*message)) return failure->error;

  TaskReport& report = std::get<TaskReport>(*message);
  for (size_t i = 0; i < sources_.size(); ++i) sources_[i].Update(report.splits[i]);
  satisfied_ = satisfied_ || report.satisfied;
  if (!source_stop_) source_stop_ = report.stop;
  task_errors_[report.task] = report.last_error;
  monitor_.OnReport(report);
  return report.flushed ? std::optional(std::move(report)) : std::nullopt;
}

Status Coordinator::TakeCheckpoint(bool last) {
  const auto start = Clock::now();
  ARROW_ASSIGN_OR_RAISE(std::vector<Json> metadata, committer_->MakeBarrierMetadata());
  const std::vector<std::vector<Sweep>> sweeps = FindDueSweeps(spec_, committer_->checkpoint());
  tasks_->Broadcast(TakeBarrier{last, std::move(metadata), sweeps});
  // A task reads on after its barrier and reports that too, so the positions to save are kept
  // apart from the latest ones.
  std::vector<SourceState> at_barrier = sources_;
  BarrierReports barrier{.flushed = std::vector<std::vector<Json>>(spec_.plan.sinks.size()),
                         .sweeps = sweeps};
  for (size_t reported = 0; reported < task_count();) {
    ARROW_ASSIGN_OR_RAISE(std::optional<TaskReport> report, Receive(kReportInterval));
    if (!report) continue;
    ++reported;
    for (size_t i = 0; i < at_barrier.size(); ++i) at_barrier[i].Update(report->splits[i]);
    for (size_t i = 0; i < barrier.flushed.size(); ++i) {
      Json& flushed = (*report->flushed)[i];
      if (!flushed.is_null()) barrier.flushed[i].push_back(std::move(flushed));
    }
  }

  barrier.finished =
      last && spec_.plan.bounded() && std::ranges::all_of(at_barrier, &SourceState::Ended);
  for (const SourceState& source : at_barrier) barrier.splits.push_back(source.Save());
  for (size_t i = 0; i < barrier.flushed.size(); ++i) {
    barrier.contexts.push_back(ContextFor(i, at_barrier));
    barrier.contexts[i].end_of_input = barrier.finished;
    barrier.contexts[i].draining = last && InputEnded();
  }
  const auto flushed_time = Clock::now();
  CommitRecord record{.positions = MovedPositions(at_barrier)};
  ARROW_ASSIGN_OR_RAISE(const bool saved, committer_->Commit(barrier));
  record.flush_millis = ToMillis(flushed_time - start);
  record.commit_millis = ToMillis(Clock::now() - flushed_time);
  for (size_t i = 0; i < at_barrier.size() && (saved || last) && !spec_.is_query(); ++i) {
    if (spec_.withholds_offsets) break;
    // Of a source's readers, only the first speaks for it.
    if (i > 0 && spec_.readers[i].source == spec_.readers[i - 1].source) continue;
    NotifyCommitted(*enumerators_[i], at_barrier[i].Positions());
  }
  RefreshStatus();
  if (saved) {
    record.checkpoint = committer_->checkpoint().number;
    record.time = NowMillis();
    record.sinks = committer_->last_commits();
    monitor_.OnCommit(std::move(record));
  }
  monitor_.OnCheckpoint();
  return Status::OK();
}

CommitContext Coordinator::ContextFor(size_t sink, const std::vector<SourceState>& sources) const {
  std::vector<const SourceState*> feeding;
  for (const SourceState& source : sources) {
    if (source.plan().Feeds(sink)) feeding.push_back(&source);
  }
  CommitContext context = CombineWatermarks(feeding, committer_->saved_sink(sink).watermark);
  context.now_millis = NowMillis();
  return context;
}

// Against the last checkpoint, whose splits are in the same order, with new ones at the end.
std::vector<CommittedPosition> Coordinator::MovedPositions(
    const std::vector<SourceState>& sources) const {
  std::vector<CommittedPosition> moved;
  const std::vector<std::string> keys = spec_.SourceKeys();
  const auto& saved = committer_->checkpoint().sources;
  for (size_t i = 0; i < sources.size(); ++i) {
    const auto before = saved.find(keys[i]);
    for (size_t index = 0; index < sources[i].splits().size(); ++index) {
      const SplitProgress& now = sources[i].splits()[index].progress;
      const bool is_known = before != saved.end() && index < before->second.size();
      if (now.position_text.empty() ||
          (is_known && before->second[index].split.position == now.split.position))
        continue;
      moved.push_back({sources[i].plan().table, now.split.id, now.position_text});
    }
  }
  return moved;
}

void Coordinator::RefreshStatus() {
  const CommitContext time = ContextFor(0, sources_);
  std::vector<SourceStatus> sources;
  for (const SourceState& source : sources_) {
    SourceStatus& status = sources.emplace_back(source.Describe(spec_.zone));
    status.unread_files = StatusReportOf(enumerators_[sources.size() - 1]).unread_files;
    if (status.table != time.watermark.holder_table) continue;
    for (SplitStatus& split : status.splits) {
      split.holds_watermark = split.id == time.watermark.holder_split;
    }
  }
  std::vector<SinkStatus> sinks;
  for (size_t i = 0; i < spec_.plan.sinks.size(); ++i) {
    sinks.push_back(committer_->Describe(i, ContextFor(i, sources_)));
  }
  monitor_.SetTables(std::move(sources), std::move(sinks));
  const std::string last_error =
      std::max(*std::ranges::max_element(task_errors_), committer_->last_error());
  std::string old_problem;
  monitor_.Update([&](JobStatus& status) {
    old_problem = std::exchange(status.problem, last_error);
    status.state = JobState::kRunning;
    if (time.watermark.millis) {
      status.watermark =
          FormatWatermark(*time.watermark.millis, time.watermark.is_instant, spec_.zone);
      status.watermark_delay_millis =
          WatermarkDelay(*time.watermark.millis, time.watermark.is_instant, spec_.zone);
    }
    status.watermark_note = time.watermark.note;
    status.checkpoint = committer_->checkpoint().number;
    if (committer_->checkpoint().HasRows()) status.last_commit_time = committer_->checkpoint().time;
  });
  if (old_problem.empty() && !last_error.empty()) LogWarning("job {}: {}", spec_.name, last_error);
  if (!old_problem.empty() && last_error.empty()) LogInfo("job {} carries on", spec_.name);
  monitor_.Persist(/*now=*/old_problem.empty() != last_error.empty());
}

}  // namespace inlet
