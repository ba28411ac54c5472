// These plan the table services. Each is a pure function of the timeline and the file view.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/json.h"
#include "hudi/services/policies.h"
#include "hudi/timeline/file_view.h"

namespace inlet::hudi {

/// Returns a plan if the trigger has fired and a group has logs and no pending compaction.
/// `instant` is the plan's time, and also serves as the current time.
std::optional<CompactionPlan> PlanCompaction(const Timeline& timeline, const FileView& view,
                                             const CompactionPolicy& policy,
                                             const std::string& instant);

CompactionOperation OperationFor(const FileSlice& slice);

struct CleanPlan {
  std::string instant;
  /// This is Hudi's name for the policy.
  std::string policy;
  /// The table can still be read as of this time. It is "" when the policy counts versions.
  std::string earliest_retained;
  /// These are the names of the files to clean, by partition.
  std::map<std::string, std::vector<std::string>> files;
  /// These are those of `files` that hold only changes, and are kept for streaming reads.
  std::map<std::string, std::set<std::string>> kept;
  /// Changes that were kept before this time are deleted.
  std::string changes_from;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(CleanPlan, instant, policy, earliest_retained,
                                                files, kept, changes_from)

/// Plans a clean, unless no file can go. `instant` is the plan's time, and also the current time.
std::optional<CleanPlan> PlanClean(const Timeline& timeline, const FileView& view,
                                   const CleanPolicy& policy, const std::string& instant);

/// Returns the completed instants that leave the active timeline now, oldest first.
std::vector<Instant> PlanArchive(const Timeline& timeline, const FileView& view,
                                 const ServicePolicies& policies);

}  // namespace inlet::hudi
