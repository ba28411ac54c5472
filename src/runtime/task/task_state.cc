#include "runtime/task/task_state.h"

#include "base/crash_point.h"
#include "runtime/api/key_groups.h"
#include "runtime/checkpoint/state_upkeep.h"

namespace inlet {

TaskState::TaskState(const TaskSpec& spec, int task)
    : spec_(spec), task_(task), scratch_(spec.options.scratch_parent) {
  const AttemptState& state = spec.state;
  const StateStore::Options options{
      .groups = {FirstKeyGroupOf(task, spec.task_count()),
                 FirstKeyGroupOf(task + 1, spec.task_count())},
      .scratch = &scratch_,
      .memory = spec.memory,
      .store_count = spec.local_task_count * std::max(static_cast<int>(state.sinks.size()), 1),
      .now = [clock = spec.clock] { return clock->WallMillis(); }};
  for (size_t index = 0; index < spec.graph.operators.size(); ++index) {
    const bool is_saved = !state.sinks.empty() && spec.graph.operators[index].state;
    const auto sink = is_saved ? std::optional(spec.graph.SinkOf(index)) : std::nullopt;
    operators_.emplace_back(
        stores_.try_emplace(sink, options).first->second,
        is_saved ? state.ids[index] : fmt::format("{:x>{}}", index, kOperatorIdBytes));
  }
}

StateFolder TaskState::FolderOf(size_t sink) const {
  return StateFolderOf(*spec_.storage, spec_.state.sinks.at(sink).directory);
}

Status TaskState::Restore() {
  for (const auto& [sink, state] : spec_.state.sinks) {
    ARROW_RETURN_NOT_OK(stores_.at(sink).Restore(FolderOf(sink), state.restored));
  }
  return Status::OK();
}

Status TaskState::Relieve() {
  for (auto& [sink, store] : stores_) {
    store.Relieve();
    ARROW_RETURN_NOT_OK(store.status());
  }
  return Status::OK();
}

Status TaskState::BeginSnapshots() {
  for (const auto& [sink, state] : spec_.state.sinks) {
    CrashPoint("state.snapshot");
    ARROW_RETURN_NOT_OK(stores_.at(sink).BeginSnapshot(
        FolderOf(sink), fmt::format("{}-{}-{}", StateFilePrefix(spec_.attempt), sink, task_)));
  }
  return Status::OK();
}

Result<std::optional<std::map<size_t, StateSnapshot>>> TaskState::FinishSnapshots(
    Duration timeout) {
  std::map<size_t, StateSnapshot> snapshots;
  for (const auto& [sink, state] : spec_.state.sinks) {
    ARROW_ASSIGN_OR_RAISE(auto snapshot, stores_.at(sink).FinishSnapshot(timeout));
    if (!snapshot) return std::nullopt;
    snapshots[sink] = *std::move(snapshot);
  }
  return snapshots;
}

}  // namespace inlet
