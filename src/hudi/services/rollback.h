// Undoing a write that never completed. Its files would turn into data once archiving passed it.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "hudi/timeline/timeline.h"

namespace inlet::hudi {

struct Rollback {
  /// The rollback's own.
  std::string instant;
  Instant target;
  /// Names by partition: files that hold nothing else, and new logs with a rollback block for
  /// slices where the target appended to a log that must stay.
  std::map<std::string, std::vector<std::string>> deleted_files;
  std::map<std::string, std::vector<std::string>> new_logs;
};

/// Where a writer lists the files of a pending instant.
std::string MarkersUri(const Table& table, std::string_view instant);

/// Finds the files by listing, as the other writer may have kept no markers. Gives one Rollback for
/// each target, newest first, without its instant. Changes nothing.
Result<std::vector<Rollback>> PlanRollbacks(const Table& table, const Timeline& timeline,
                                            const std::vector<Instant>& targets);

/// Repeatable. A compaction keeps its plan, so that it runs again.
Status ApplyRollback(const Table& table, const Rollback& rollback);

}  // namespace inlet::hudi
