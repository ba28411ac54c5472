// A publication is all that one checkpoint changes in a table.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "hudi/services/archive.h"
#include "hudi/services/plans.h"

namespace inlet::hudi {

/// A Commit is a write or a finished compaction. Each stat has its `staged_uri`.
struct Commit {
  std::string instant;
  /// The action is kCommit, kDeltaCommit, kReplaceCommit or kCompaction.
  Action action = Action::kCommit;
  CommitMetadata metadata;

  /// Returns whether it adds rows in new file groups, whatever the table holds.
  bool only_adds() const;
  Instant completed() const {
    return {instant, action == Action::kCompaction ? Action::kCommit : action};
  }
};

/// A Publication is made by TableServices::Prepare, and carried out in the order of its fields.
struct Publication {
  /// Its timeline files are staged in this folder.
  std::string staging_uri;
  /// This is the greatest time that its writer had used. A later write is another writer's.
  std::string latest_time;
  /// The commits are the first to write these partitions, which are sorted.
  std::vector<std::string> new_partitions;
  std::vector<Commit> commits;
  /// This compaction is newly requested.
  std::optional<CompactionPlan> compaction;
  std::optional<CleanPlan> clean;
  std::optional<ArchivePlan> archive;

  bool empty() const { return commits.empty() && !compaction && !clean && !archive; }
};

/// Checkpoints keep this form. Null reads as an empty publication.
void to_json(Json& json, const Publication& publication);
void from_json(const Json& json, Publication& publication);

/// Makes the publication visible, durably. It can be repeated after a crash at any step. Every
/// timeline file is moved from staging, which can happen only once, so a stalled instance that
/// repeats it cannot bring an archived instant back. If another writer has rolled a commit back, or
/// has changed rows that it builds on, the error IsAlreadyExists, and no more is changed. A later
/// table service is no obstacle; see RepairMissedWrites. A compaction that another program has
/// begun is left to it.
///
/// Crash points: `hudi.requested`, `hudi.inflight`, `hudi.markers`, `hudi.partition`, `hudi.move`,
/// `hudi.completed`, `hudi.compaction-requested`, `hudi.clean-requested`, `hudi.clean-file`,
/// `hudi.clean-completed`, `hudi.archive-written`, `hudi.archive-file`.
Status Publish(const Table& table, const Publication& publication);

/// Brings another view of the table, such as a writer's, up to date. It is idempotent.
void UpdateView(const Publication& publication, FileView* view);

}  // namespace inlet::hudi
