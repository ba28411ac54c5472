// These make commits that write stored rows again and change none. They need no checkpoint: one
// that a crash cuts off is rolled back, and made again.
#pragma once

#include <string>

#include "hudi/read/compaction.h"
#include "hudi/services/table_services.h"

namespace inlet::hudi {

struct RewriteContext {
  /// All that `services` has prepared must be published first.
  TableServices& services;
  /// This task holds what all new files share: the schema, the rule and the limits.
  CompactionTask common;
  std::string staging_uri;
  std::string write_token;
};

/// Restores the writes that a table service of another program missed. Without a lock, its plan may
/// predate a commit to one of its file groups, whose changes its output would then hide. Such a
/// compaction is followed by a base file with all the changes, and such a clustering, once
/// complete, is replaced by copies of the groups that it read. Returns whether there was anything
/// to repair.
Result<bool> RepairMissedWrites(const RewriteContext& context);

/// Gives every file group a new base file in the context's schema, in one commit. Not all of Hudi's
/// readers can read a column that older files store in a narrower type.
Status RewriteTable(const RewriteContext& context);

/// Returns the transient error for a write that has to wait for the group's clustering.
Status AwaitClustering(const Table& table, const FileGroup& group);

}  // namespace inlet::hudi
