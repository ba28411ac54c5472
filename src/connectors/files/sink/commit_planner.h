#pragma once

#include <string>
#include <vector>

#include "connectors/files/sink/commit_state.h"
#include "connectors/files/sink/compactor.h"
#include "connectors/files/sink/sink_config.h"

namespace inlet::files {

/// A CommitPlanner decides at a barrier what the checkpoint will publish. Whatever could make that
/// impossible fails here, before the checkpoint is saved.
class CommitPlanner {
 public:
  CommitPlanner(const SinkConfig& config, const Attempt& attempt);

  Result<CommitState> Plan(CommitState last, std::vector<FlushedPartition> flushed,
                           const CommitContext& context);

  /// Returns a state that publishes the staged files as they are. Their partitions go on waiting.
  Result<CommitState> ReleaseStaged(CommitState last) const;

 private:
  /// A Candidate is a partition that was waiting or has new files.
  struct Candidate {
    PendingPartition pending;
    int64_t new_rows = 0;
  };

  Result<std::vector<Candidate>> Gather(std::vector<PendingPartition> waiting,
                                        std::vector<FlushedPartition> flushed,
                                        const CommitContext& context) const;
  Status Decide(Candidate candidate, const CommitContext& context, CommitState* state);
  Status Hold(PendingPartition pending, CommitState* state);
  Status Release(Publication publication, CommitState* state);
  Status Locate(std::vector<Publication>* publications) const;
  Status ListReplaced(Publication* publication) const;
  void WarnOnce(const CommitContext& context);

  const SinkConfig& config_;
  const FileTable& table_;
  Compactor compactor_;
  bool checked_zone_ = false;
  bool warned_of_null_ = false;
};

}  // namespace inlet::files
