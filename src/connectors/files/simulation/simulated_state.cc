#include "connectors/files/simulation/simulated_state.h"

#include <fstream>

namespace inlet::simulation {

Status SimulatedState::Restore(const std::vector<RestoredState>& states, int64_t position) {
  for (const RestoredState& state : states) {
    for (const StateSnapshot& snapshot : state.snapshots) {
      if (snapshot.groups == snapshot_.groups) snapshot_ = snapshot;
    }
  }
  int64_t rows = 0;
  for (const StateFile& file : snapshot_.files) {
    ARROW_ASSIGN_OR_RAISE(const auto path, scratch_.NewPath("copy"));
    ARROW_RETURN_NOT_OK(folder_.Download(file, path.parent_path(), scratch_));
    rows += file.size;
  }
  if (rows == position) return Status::OK();
  return Error("the state has {} rows, but the position is {}", rows, position);
}

Result<StateSnapshot> SimulatedState::AddRows(int64_t rows, Random& random) {
  if (rows == 0) return snapshot_;
  std::vector<StateFile>& files = snapshot_.files;
  for (; !files.empty() && random.OneIn(2); files.pop_back()) rows += files.back().size;
  ARROW_ASSIGN_OR_RAISE(const auto path, scratch_.NewPath("rows"));
  std::ofstream(path) << std::string(rows, static_cast<char>(++upload_count_));
  ARROW_ASSIGN_OR_RAISE(
      files.emplace_back(),
      folder_.Upload(path, rows, fmt::format("{}-{}", prefix_, upload_count_), scratch_));
  ARROW_RETURN_NOT_OK(folder_.Sync());
  return snapshot_;
}

}  // namespace inlet::simulation
