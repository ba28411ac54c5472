#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <vector>

#include "runtime/api/abilities/row_tags.h"
#include "runtime/checkpoint/saved_state.h"

namespace inlet {

/// A key says whose progress a load is. Within one stream and one sink, it names one position.
struct LoadKey {
  /// A digest of the query; see Branch::query.
  std::string query;
  /// The static partition, as `dt=eu`.
  std::string partition;
  /// `inlet.job.id`.
  std::string job;
  /// The sink's server, if its name does not tell: a Kafka cluster's id.
  std::string target;
  bool bounded = false;

  auto operator<=>(const LoadKey&) const = default;
};

/// A load's tags say which rows of a keyed table are its own; see row_tags.h. They are empty unless
/// its source has snapshots.
struct LoadTags {
  /// The load writes its rows with this tag.
  RowTag current = 0;
  /// The rows of `families` are all this load's. Those of `shared` may be another load's.
  std::vector<TagFamily> families;
  std::vector<TagFamily> shared;
  /// Whether rows of earlier snapshots have yet to be deleted.
  bool sweeps = false;
};

/// A load records how far one query has read one source table into one sink. When a script changes,
/// another job may take a load over. Of the loads with one key, the highest generation counts.
struct Load {
  enum class State {
    kRunning,
    /// The job ran without it, or another job took some of its loads.
    kIdle,
    /// It read all its input, in a script that has not ended.
    kFinished,
    /// An edit took its place.
    kReplaced,
  };

  LoadKey key;
  State state = State::kRunning;
  int64_t generation = 0;

  /// These tell an edit from a second job: the script's file name, its `pipeline.name`, and when it
  /// last ran with this load.
  std::string script;
  std::string name;
  int64_t run = 0;

  /// The load covers the streams that `selector` selects on `server`, or those of them in `only`.
  std::string selector;
  std::vector<std::string> only;
  std::string server;
  /// The startup mode that it began with.
  std::string startup;

  /// Its position is in Checkpoint::sources under `source`, which is empty once that is not kept.
  std::string source;
  std::string slot;

  LoadTags tags;

  /// Its rows reach these operators. Their state at its position is in Checkpoint::states under
  /// `saved_state`, which is empty while there is none.
  std::vector<SavedOperator> operators;
  std::string saved_state;
};

}  // namespace inlet
