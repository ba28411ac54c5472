#include "runtime/checkpoint/state_upkeep.h"

#include <ranges>
#include <set>

#include "base/text.h"
#include "storage/uri.h"

namespace inlet {
namespace {

std::set<std::string> FileNamesOf(const SavedStates& states) {
  std::set<std::string> names;
  for (const auto& [key, state] : states) {
    for (const StateSnapshot& snapshot : state.snapshots) {
      for (const StateFile& file : snapshot.files) names.insert(file.name);
    }
  }
  return names;
}

}  // namespace

StateFolder StateFolderOf(Storage& storage, const std::string& directory) {
  return {storage, JoinUri(directory, "state")};
}

std::string StateFilePrefix(const Attempt& attempt) {
  return fmt::format("{}-{}", attempt.epoch, attempt.token);
}

Status CopyState(SavedState& state, const StateFolder& from, const StateFolder& to,
                 const std::string& prefix) {
  int copies = 0;
  for (StateSnapshot& snapshot : state.snapshots) {
    for (StateFile& file : snapshot.files) {
      std::string name = fmt::format("{}-{}", prefix, ++copies);
      ARROW_RETURN_NOT_OK(to.CopyFrom(from, file, name));
      file.name = std::move(name);
    }
  }
  return copies > 0 ? to.Sync() : Status::OK();
}

void ReplaceRunningStates(std::map<std::string, SavedState> states, Checkpoint& checkpoint) {
  std::set<std::string> used;
  int count = 0;
  for (auto& [key, sink] : checkpoint.sinks) {
    if (const auto state = states.find(key); state != states.end()) {
      const std::string name = fmt::format("running-{}", ++count);
      checkpoint.states[name] = std::move(state->second);
      for (Load& load : sink.loads) {
        if (load.state == Load::State::kRunning && !load.operators.empty()) load.saved_state = name;
      }
    }
    for (const Load& load : sink.loads) used.insert(load.saved_state);
  }
  std::erase_if(checkpoint.states, [&](const auto& entry) { return !used.contains(entry.first); });
}

Status DeleteReplacedFiles(const StateFolder& folder, const SavedStates& before,
                           const SavedStates& after) {
  const std::set<std::string> kept = FileNamesOf(after);
  for (const std::string& name : FileNamesOf(before)) {
    if (!kept.contains(name)) ARROW_RETURN_NOT_OK(folder.Delete(name));
  }
  return Status::OK();
}

Status DeleteOrphanFiles(const StateFolder& folder, const SavedStates& states, int64_t epoch) {
  const std::set<std::string> kept = FileNamesOf(states);
  ARROW_ASSIGN_OR_RAISE(const std::vector<std::string> names, folder.List());
  for (const std::string& name : names) {
    const std::optional<int64_t> written_in = ParseInteger(name.substr(0, name.find('-')));
    if (written_in && *written_in <= epoch && !kept.contains(name))
      ARROW_RETURN_NOT_OK(folder.Delete(name));
  }
  return Status::OK();
}

}  // namespace inlet
