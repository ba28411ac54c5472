#include "runtime/coordinator/source_coordinator.h"

#include <ranges>
#include <utility>

#include "runtime/api/abilities/commit_listening.h"
#include "runtime/api/abilities/ledger.h"
#include "runtime/api/abilities/snapshots.h"
#include "runtime/coordinator/watermark_control.h"
#include "runtime/progress/snapshots.h"

namespace inlet {

SourceCoordinator::SourceCoordinator(const JobSpec& job, const AttemptSpec& attempt,
                                     const Checkpoint& checkpoint)
    : job_(job),
      readers_(attempt.readers),
      spec_(MakeTaskSpec(job, attempt)),
      progress_(job.plan, spec_),
      slots_(spec_.graph.sources.size()) {
  const std::vector<std::string> keys = job.SourceKeys();
  for (size_t source = 0; source < keys.size(); ++source) {
    const auto saved = checkpoint.sources.find(keys[source]);
    if (saved != checkpoint.sources.end()) progress_.Restore(source, saved->second);
  }
}

Result<SplitEnumerator*> SourceCoordinator::OpenEnumerator(size_t node) {
  std::unique_ptr<SplitEnumerator>& enumerator = slots_[node].enumerator;
  if (!enumerator) {
    const SourceNode& source = spec_.graph.sources[node];
    ARROW_ASSIGN_OR_RAISE(enumerator,
                          source.source->MakeEnumerator(spec_.MakeReadContext(source, 0)));
  }
  return enumerator.get();
}

Status SourceCoordinator::Discover(Checkpoint& checkpoint) {
  const std::vector<std::string> keys = job_.SourceKeys();
  for (size_t source = 0; source < keys.size(); ++source) {
    const SourcePlan& plan = job_.plan.sources[source];
    const SourceState& state = progress_.OfPlan(source);
    const auto round = [&] {
      return SnapshotStateOf(*plan.node.source, state.Positions(), 0).round;
    };
    if (!plan.query) {
      const int64_t last_round = round();
      const bool from_start = !checkpoint.sources.contains(keys[source]);
      ARROW_RETURN_NOT_OK(DiscoverSplits(progress_.NodeOf(source), from_start));
      if (round() != last_round) ARROW_RETURN_NOT_OK(BeginSnapshots(job_, source, checkpoint));
    } else if (!state.Ended()) {
      ARROW_RETURN_NOT_OK(DiscoverScans(*plan.query));
    }
    checkpoint.sources[keys[source]] = state.Save();
  }
  return Status::OK();
}

Status SourceCoordinator::DiscoverScans(const BoundedQuery& query) {
  for (const size_t scan : query.scans | std::views::join) {
    const std::optional<size_t> group = spec_.graph.sources[scan].split_group;
    const size_t first = group ? first_scans_.try_emplace(*group, scan).first->second : scan;
    if (first == scan) {
      ARROW_RETURN_NOT_OK(DiscoverSplits(scan, /*from_start=*/true));
      continue;
    }
    for (const SavedSplit& split : progress_.OfNode(first).Save()) {
      progress_.OfNode(scan).Add(split);
    }
  }
  return Status::OK();
}

Status SourceCoordinator::DiscoverSplits(size_t node, bool from_start) {
  SourceState& state = progress_.OfNode(node);
  ARROW_ASSIGN_OR_RAISE(SplitEnumerator* const enumerator, OpenEnumerator(node));
  ARROW_ASSIGN_OR_RAISE(const std::vector<Split> found,
                        enumerator->Discover(state.Positions(), from_start));
  for (const Split& split : found) state.Add({split, std::nullopt, spec_.clock->WallMillis()});
  slots_[node].last_discovery = spec_.clock->Monotonic();
  return Status::OK();
}

void SourceCoordinator::AssignFirstSplits(TaskGroup& tasks) {
  const bool awaits_watermarks = spec_.graph.AwaitsWatermarks();
  for (size_t node = 0; node < slots_.size(); ++node) {
    std::vector<AssignSplits> shares = DealNewSplits(node);
    for (size_t task = 0; task < shares.size(); ++task) {
      if (awaits_watermarks && shares[task].splits.empty()) {
        ++awaited_assignments_[task];
        tasks.Send(task, std::move(shares[task]));
      } else {
        withheld_.emplace_back(task, std::move(shares[task]));
      }
    }
  }
  SendDue(tasks);
}

std::vector<AssignSplits> SourceCoordinator::DealNewSplits(size_t node) {
  const SourceState& state = progress_.OfNode(node);
  const std::vector<SavedSplit> splits = state.Save();
  std::vector<AssignSplits> shares(spec_.task_count(), {node, {}, state.traits().bounded});
  for (size_t& next = slots_[node].assigned_splits; next < splits.size(); ++next) {
    if (splits[next].split.finished) continue;
    shares[state.node().is_single ? 0 : next_task_++ % shares.size()].splits.push_back(
        splits[next]);
  }
  return shares;
}

Status SourceCoordinator::Rediscover(TaskGroup& tasks) {
  for (size_t node = 0; node < slots_.size() && !spec_.catch_up; ++node) {
    if (progress_.OfNode(node).traits().bounded) continue;
    const std::optional<Duration> interval = slots_[node].enumerator->discovery_interval();
    if (!interval || spec_.clock->Monotonic() - slots_[node].last_discovery < *interval) continue;
    ARROW_RETURN_NOT_OK(DiscoverSplits(node, /*from_start=*/false));
    std::vector<AssignSplits> shares = DealNewSplits(node);
    for (size_t task = 0; task < shares.size(); ++task) {
      if (!shares[task].splits.empty()) tasks.Send(task, std::move(shares[task]));
    }
  }
  return Status::OK();
}

void SourceCoordinator::OnReport(const TaskReport& report, TaskGroup& tasks) {
  progress_.Update(report);
  const auto awaited = awaited_assignments_.find(report.task);
  if (awaited != awaited_assignments_.end() && report.assignments >= awaited->second)
    awaited_assignments_.erase(awaited);
  SendDue(tasks);
}

void SourceCoordinator::SendDue(TaskGroup& tasks) {
  if (withholds_splits() && !awaited_assignments_.empty()) return;
  for (auto& [task, share] : std::exchange(withheld_, {})) tasks.Send(task, std::move(share));

  std::vector<WatermarkControl> controls = FindWatermarkControls(spec_.graph, progress_);
  const auto is_aligned = [](const SourceNode& node) { return node.alignment.has_value(); };
  // An aligned source waits for its first limit.
  if (controls_.empty() && std::ranges::none_of(spec_.graph.sources, is_aligned))
    controls_.resize(controls.size());
  if (std::exchange(controls_, controls) != controls)
    tasks.Broadcast(ControlWatermarks{std::move(controls)});
}

// Their readers forgot them at that barrier, so no later report names them.
void SourceCoordinator::ForgetFinished(const JobProgress& at_barrier) {
  for (size_t node = 0; node < slots_.size(); ++node) {
    const auto* keeper = FindAbility<SupportsLedger>(slots_[node].enumerator);
    if (keeper == nullptr) continue;
    std::set<std::string> finished;
    for (const SplitReport& report : at_barrier.OfNode(node).splits()) {
      if (report.progress.split.finished) finished.insert(report.progress.split.id);
    }
    finished.erase(keeper->ledger_id());
    progress_.OfNode(node).Forget(finished);
    slots_[node].assigned_splits -= finished.size();
  }
}

Status SourceCoordinator::NotifyCommitted(const JobProgress& committed) {
  if (job_.is_query() || job_.script.withholds_offsets) return Status::OK();
  const auto notify = [this](size_t node, const std::vector<Split>& splits) -> Status {
    ARROW_ASSIGN_OR_RAISE(SplitEnumerator* const enumerator, OpenEnumerator(node));
    inlet::NotifyCommitted(*enumerator, splits);
    return Status::OK();
  };
  for (size_t source = 0; source < job_.plan.sources.size(); ++source) {
    const SourceState& state = committed.OfPlan(source);
    if (const std::optional<BoundedQuery>& query = job_.plan.sources[source].query) {
      const std::vector<std::vector<Split>> tables = FindScannedPositions(state);
      if (tables.size() != query->scans.size()) continue;
      for (size_t table = 0; table < tables.size(); ++table) {
        ARROW_RETURN_NOT_OK(notify(query->scans[table].front(), tables[table]));
      }
      continue;
    }
    // Of a source's readers, only the first speaks for it.
    if (source > 0 && readers_[source].source == readers_[source - 1].source) continue;
    ARROW_RETURN_NOT_OK(notify(committed.NodeOf(source), state.Positions()));
  }
  return Status::OK();
}

}  // namespace inlet
