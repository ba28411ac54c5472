#pragma once

#include <memory>

#include "runtime/checkpoint/commit_protocol.h"
#include "runtime/coordinator/source_coordinator.h"

namespace inlet {

/// A started attempt has recovered, found its splits and saved its first checkpoint, and has read
/// no row yet. Its parts refer to `job`, so it is never moved.
struct StartedAttempt {
  /// This copy of the spec has the attempt's readers and columns.
  JobSpec job;
  AttemptSpec spec;
  std::unique_ptr<SourceCoordinator> sources;
  std::unique_ptr<CommitProtocol> commits;
};

/// Decides where the job goes on from, and finishes the last commit of the attempt before. Returns
/// null if the job has finished already. `lease` is null for a SELECT, and must outlive the result.
Result<std::unique_ptr<StartedAttempt>> StartAttempt(const JobSpec& job, Lease* lease);

}  // namespace inlet
