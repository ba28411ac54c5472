// Version 1 of the checkpoint knew a job's sources and sinks, but not which query fed which.
#pragma once

#include <optional>
#include <string>

#include "runtime/checkpoint/checkpoint.h"

namespace inlet {

/// Reads the JSON of a version 1 checkpoint. Each sink gets a load for each source of the job.
Result<Checkpoint> MigrateVersion1(std::string_view body, const std::string& job_id);

/// A migrated load names its job and its statement in place of its query.
struct Version1Origin {
  std::string job_id;
  std::string statement_digest;
};

/// Returns nothing for a load that was not migrated.
std::optional<Version1Origin> FindVersion1Origin(const Load& load);

}  // namespace inlet
