#pragma once

#include <array>
#include <deque>
#include <string>
#include <thread>
#include <vector>

#include "base/mutex.h"
#include "connectors/files/simulation/simulated_state.h"
#include "connectors/files/simulation/simulated_storage.h"
#include "connectors/files/simulation/simulation.h"
#include "runtime/checkpoint/commit_protocol.h"

namespace inlet::simulation {

inline constexpr int kSplits = 2;
inline constexpr int kRowsPerSplit = 64;

/// A Table is a filesystem table of JSON lines, with the columns `id` and `hr`.
struct Table {
  std::string location;
  bool partitioned = false;
  Properties options;
};

/// A World holds what the instances of one seed share. Only one thread runs at a time.
struct World {
  Random random;
  Disk disk;
  std::vector<Table> tables;
  std::optional<std::string> checkpoint_directory;
  /// This says whether the rows pass an operator with state.
  bool has_state = false;
  /// One storage call in this many fails; 0 for none.
  int fault_period = 0;
  int64_t clock = 0;
  /// The last commit refers to this many.
  size_t state_files = 0;
  Counts counts;
};

/// An Instance is one process that runs the job: the real lease, start decision, committer and file
/// sink, driven as the coordinator drives them. Its thread runs only inside Advance, so a seed
/// fixes the order of all storage calls, and an instance that is not advanced is stalled in the
/// middle of one.
class Instance {
 public:
  /// With `to_end` it reads all that is left, and commits every partition.
  Instance(World& world, bool to_end);
  /// Kills it.
  ~Instance();

  /// Lets it make up to that many storage calls. False if it has ended.
  bool Advance(int64_t calls);
  /// Once it has ended: an error that no fault accounts for.
  const Status& outcome() const { return outcome_; }

 private:
  using Positions = std::array<int, kSplits>;
  using Writers = std::vector<std::unique_ptr<SinkWriter>>;
  using States = std::deque<SimulatedState>;

  Fate NextFate(bool is_claim);
  Status Run();
  Result<JobSpec> MakeSpec();
  Status RunAttempt(const JobSpec& spec, Lease& lease);
  Result<BarrierReports> WriteSomeRows(const Writers& writers, States& states,
                                       Positions& positions);
  bool IsSuperseded(const JobSpec& spec, const Lease& lease) const;

  World& world_;
  const bool to_end_;
  Status outcome_;
  /// This is set only while the thread waits for its turn.
  bool killed_ = false;

  Mutex mutex_;
  ConditionVariable turn_changed_;
  int64_t calls_left_ GUARDED_BY(mutex_) = 0;
  bool has_turn_ GUARDED_BY(mutex_) = false;
  bool ended_ GUARDED_BY(mutex_) = false;
  std::jthread thread_;
};

}  // namespace inlet::simulation
