#include "runtime/task/task_state.h"

#include "base/crash_point.h"
#include "runtime/api/key_groups.h"
#include "runtime/checkpoint/state_upkeep.h"

namespace inlet {

TaskState::TaskState(const TaskSpec& spec, int task)
    : spec_(spec),
      task_(task),
      scratch_(spec.options.scratch_parent),
      store_({.groups = {FirstKeyGroupOf(task, spec.task_count()),
                         FirstKeyGroupOf(task + 1, spec.task_count())},
              .scratch = &scratch_,
              .memory = spec.memory,
              .store_count = spec.local_task_count,
              .now = [clock = spec.clock] { return clock->WallMillis(); }}) {
  const AttemptState& state = spec.state;
  if (!state.checkpoint_directory.empty())
    folder_ = StateFolderOf(*spec.storage, state.checkpoint_directory);
  // State that no checkpoint refers to gets an id that no saved operator can have.
  for (size_t index = 0; index < spec.graph.operators.size(); ++index) {
    const bool has_id = index < state.ids.size() && !state.ids[index].empty();
    operators_.emplace_back(
        store_, has_id ? state.ids[index] : fmt::format("{:x>{}}", index, kOperatorIdBytes));
  }
}

Status TaskState::Restore() {
  return folder_ ? store_.Restore(*folder_, spec_.state.restored) : Status::OK();
}

Status TaskState::BeginSnapshot() {
  CrashPoint("state.snapshot");
  return store_.BeginSnapshot(*folder_,
                              fmt::format("{}-{}", StateFilePrefix(spec_.attempt), task_));
}

}  // namespace inlet
