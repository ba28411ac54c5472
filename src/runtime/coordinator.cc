#include "runtime/coordinator.h"

#include <algorithm>

#include "base/log.h"
#include "runtime/tasks/task.h"
#include "runtime/watermark.h"

namespace inlet {

using namespace std::chrono_literals;

Coordinator::Coordinator(const JobSpec& spec, Lease* lease, JobMonitor& monitor)
    : spec_(spec),
      lease_(lease),
      monitor_(monitor),
      attempt_{spec.id, lease != nullptr ? lease->epoch() : 0, RandomToken(), spec.Directory()},
      assigned_splits_(spec.plan.sources.size()),
      last_discovery_(spec.plan.sources.size()),
      task_troubles_(spec.options.parallelism) {}

Result<std::unique_ptr<Coordinator>> Coordinator::Open(const JobSpec& spec, Lease* lease,
                                                       JobMonitor& monitor) {
  std::unique_ptr<Coordinator> self(new Coordinator(spec, lease, monitor));
  ARROW_ASSIGN_OR_RAISE(StartDecision decision, DecideStart(spec));
  for (const std::string& notice : decision.notices) LogNotice("job {}: {}", spec.name, notice);
  if (decision.kind == StartDecision::Kind::kAlreadyFinished) {
    // Its last publication may not have finished.
    ARROW_ASSIGN_OR_RAISE(const auto committer,
                          Committer::Open(spec, lease, self->attempt_, std::move(decision)));
    ARROW_RETURN_NOT_OK(committer->Finish());
    return std::unique_ptr<Coordinator>();
  }
  ARROW_RETURN_NOT_OK(self->OpenSources(std::move(decision)));
  return self;
}

// A start saves the resolved positions before anything is read. A resume publishes first, so
// that a source which is down or has a gap keeps no committed row from the table.
Status Coordinator::OpenSources(StartDecision decision) {
  const bool resuming = decision.kind == StartDecision::Kind::kResume;
  if (resuming) {
    LogInfo("job {} resumes from checkpoint {}", spec_.name, decision.checkpoint.number - 1);
    ARROW_ASSIGN_OR_RAISE(committer_, Committer::Open(spec_, lease_, attempt_, decision));
  }
  const std::vector<std::string> keys = spec_.SourceKeys();
  for (size_t i = 0; i < keys.size(); ++i) {
    const SourcePlan& plan = spec_.plan.sources[i];
    sources_.emplace_back(plan, spec_.options.idle_timeout, spec_.catch_up);
    const bool known = decision.checkpoint.sources.contains(keys[i]);
    for (const SavedSplit& split : decision.checkpoint.sources[keys[i]]) sources_[i].Add(split);
    ARROW_ASSIGN_OR_RAISE(enumerators_.emplace_back(),
                          plan.source->MakeEnumerator(MakeReadContext(spec_, 0)));
    ARROW_RETURN_NOT_OK(DiscoverSplits(i, /*from_start=*/!known));
    decision.checkpoint.sources[keys[i]] = sources_[i].Save();
  }
  if (!resuming) {
    decision.checkpoint.time = NowMillis();
    ARROW_ASSIGN_OR_RAISE(committer_, Committer::Open(spec_, lease_, attempt_, decision));
    if (!spec_.is_query()) LogInfo("job {} started", spec_.name);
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
  std::vector<AssignSplits> shares(tasks_->size(), {source, {}});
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
  tasks_ = std::make_unique<TaskPool>(spec_, attempt_, inbox_);
  for (size_t i = 0; i < sources_.size(); ++i) AssignNewSplits(i);

  const bool on_the_way = spec_.CommitsOnTheWay();
  const JobOptions& options = spec_.options;
  auto next_checkpoint = on_the_way && !spec_.is_query()
                             ? Clock::now() + options.checkpoint_interval
                             : Clock::time_point::max();
  auto next_status = Clock::now() + kReportInterval;
  while (!InputEnded() && !stop.stop_requested()) {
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
  if (!InputEnded() && !(on_the_way && CanResumeHere())) return JobState::kStopped;
  ARROW_RETURN_NOT_OK(TakeCheckpoint(/*last=*/true));
  while (InputEnded() && !stop.stop_requested() && committer_->HasBackgroundWork()) {
    ARROW_RETURN_NOT_OK(TakeCheckpoint(/*last=*/true));
  }
  ARROW_RETURN_NOT_OK(committer_->Finish());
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
  task_troubles_[report.task] = report.trouble;
  monitor_.Update([&](JobStatus& status) {
    status.rows_read += report.counters.rows_read;
    status.skipped_records += report.counters.skipped_records;
    status.nulled_fields += report.counters.nulled_fields;
  });
  return report.flushed ? std::optional(std::move(report)) : std::nullopt;
}

Status Coordinator::TakeCheckpoint(bool last) {
  ARROW_ASSIGN_OR_RAISE(std::vector<Json> announcements, committer_->Announce());
  tasks_->Broadcast(TakeBarrier{last, std::move(announcements)});
  // A task reads on after its barrier and reports that too, so the positions to save are kept
  // apart from the latest ones.
  std::vector<SourceState> at_barrier = sources_;
  Barrier barrier{.flushed = std::vector<std::vector<Json>>(spec_.plan.sinks.size())};
  for (size_t reported = 0; reported < tasks_->size();) {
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
  WarnOfFutureTimes();
  ARROW_ASSIGN_OR_RAISE(const bool saved, committer_->Commit(barrier));
  for (size_t i = 0; i < at_barrier.size() && (saved || last) && !spec_.is_query(); ++i) {
    enumerators_[i]->OnCommitted(at_barrier[i].Positions());
  }
  RefreshStatus();
  monitor_.OnCheckpoint();
  return Status::OK();
}

CommitContext Coordinator::ContextFor(size_t sink, const std::vector<SourceState>& sources) const {
  std::vector<const SourceState*> feeding;
  for (const SourceState& source : sources) {
    if (std::ranges::count(source.plan().branches, sink, &Branch::sink_index) > 0) {
      feeding.push_back(&source);
    }
  }
  CommitContext context = CombineWatermarks(feeding, committer_->saved_sink(sink).watermark);
  context.now_millis = NowMillis();
  return context;
}

void Coordinator::RefreshStatus() {
  std::vector<SourceStatus> sources;
  for (const SourceState& source : sources_) sources.push_back(source.Describe(spec_.zone));
  std::vector<SinkStatus> sinks;
  for (size_t i = 0; i < spec_.plan.sinks.size(); ++i) {
    sinks.push_back(committer_->Describe(i, ContextFor(i, sources_)));
  }
  const CommitContext time = ContextFor(0, sources_);
  const std::string trouble =
      std::max(*std::ranges::max_element(task_troubles_), committer_->trouble());
  std::string old_problem;
  monitor_.Update([&](JobStatus& status) {
    old_problem = std::exchange(status.problem, trouble);
    status.state = JobState::kRunning;
    status.sources = std::move(sources);
    status.sinks = std::move(sinks);
    if (time.watermark) {
      status.watermark = FormatWatermark(*time.watermark, time.watermark_is_instant, spec_.zone);
    }
    status.watermark_note = future_warning_.empty() ? time.watermark_note : future_warning_;
    status.checkpoint = committer_->checkpoint().number;
    if (committer_->checkpoint().HasRows()) status.last_commit_time = committer_->checkpoint().time;
  });
  if (old_problem.empty() && !trouble.empty()) LogWarning("job {}: {}", spec_.name, trouble);
  if (!old_problem.empty() && trouble.empty()) LogInfo("job {} carries on", spec_.name);
  monitor_.Persist(/*now=*/old_problem.empty() != trouble.empty());
}

void Coordinator::WarnOfFutureTimes() {
  // A wall clock may be up to 14 hours ahead of UTC.
  const int64_t limit = NowMillis() + Duration(24h).count();
  for (const SourceState& source : sources_) {
    for (const SplitReport& split : source.splits()) {
      if (!future_warning_.empty() || split.watermark <= limit) continue;
      future_warning_ = fmt::format(
          "{} {} of table {} has an event time far in the future, which takes its watermark to "
          "{}. Partitions may now commit before they are complete; late rows are still kept. To "
          "guard against this, cap the time in the WATERMARK expression",
          source.traits().split_noun, split.progress.split.id, source.plan().table,
          FormatWatermark(*split.watermark, source.plan().watermark_is_instant, spec_.zone));
      LogWarning("{}", future_warning_);
    }
  }
}

}  // namespace inlet
