// A rollback undoes a write that never completed. Otherwise readers would take its files for data,
// once its instant is older than the active timeline.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "hudi/timeline/timeline.h"

namespace inlet::hudi {

struct Rollback {
  /// This is the rollback's own instant time.
  std::string instant;
  Instant target;
  /// These are file names by partition. A file that holds only the target's rows is deleted. Where
  /// the target appended to a log that must stay, a new log holds a rollback block.
  std::map<std::string, std::vector<std::string>> deleted_files;
  std::map<std::string, std::vector<std::string>> new_logs;
};

/// Returns where a writer lists the files of a pending instant.
std::string MarkersUri(const Table& table, std::string_view instant);

/// Finds the files by listing, as the other writer may have kept no markers. Gives one Rollback for
/// each target, newest first, without its instant. Changes nothing.
Result<std::vector<Rollback>> PlanRollbacks(const Table& table, const Timeline& timeline,
                                            const std::vector<Instant>& targets);

/// Carries out the rollback. It is idempotent. A compaction keeps its plan, so that it runs again.
Status ApplyRollback(const Table& table, const Rollback& rollback);

}  // namespace inlet::hudi
