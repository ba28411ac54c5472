#pragma once

#include <deque>
#include <optional>

#include "connectors/hudi/source/path_values.h"
#include "connectors/hudi/source/position.h"
#include "hudi/services/history.h"
#include "hudi/timeline/file_view.h"

namespace inlet::hudi::source {

/// Returns the completed writes that are not among `read`, archived ones too, in the order in which
/// they completed. A Gap if the table's history does not go on from `read`.
Result<std::deque<CompletedWrite>> FindUnread(const TableState& state, const CommitSet& read);

/// A CommitPlanner plans the reading of single commits of one state of the table.
class CommitPlanner {
 public:
  /// Both must outlive it.
  CommitPlanner(const Scan& scan, const TableState& state)
      : scan_(scan), state_(state), pruner_(scan, state.table.config) {}

  /// Returns the parts to read for one commit, with those that remove keys first. Fails with a Gap
  /// if a file is gone.
  Result<std::deque<Part>> Plan(const CompletedWrite& commit);

 private:
  /// Written holds what the commit wrote to one file group.
  struct Written {
    std::string base;
    std::vector<DataFile> logs;
    /// The slice that the base file follows, if it may have left rows of it out.
    std::optional<std::string> follows;
  };
  using GroupId = std::pair<std::string, std::string>;

  Result<std::map<GroupId, Written>> GroupFiles(const CommitMetadata& metadata);
  /// Stops a stream of inserts at a commit whose other changes the query would need.
  Status CheckOnlyInserts(const CompletedWrite& commit);
  /// Puts the base file's change log in place of the group's files, if that will do.
  Status PreferChangeLog(const GroupId& group, const Instant& commit, Written* written) const;
  /// Returns the group as the commit found it, which is at least at the base instant `from`.
  Result<std::optional<FileSlice>> SliceBefore(const GroupId& group, const std::string& commit,
                                               const std::string& from);
  /// Gives a part that has another writer's logs the stored rows that they must beat.
  Status AddRivals(const GroupId& group, const Instant& commit, Part* part);
  Status AddLeftOut(const GroupId& group, const CompletedWrite& commit, const Written& written,
                    std::deque<Part>* parts);

  const Scan& scan_;
  const TableState& state_;
  PartitionPruner pruner_;
  /// The files are listed only if a commit's changes depend on the rows before it.
  std::optional<FileView> view_;
};

}  // namespace inlet::hudi::source
