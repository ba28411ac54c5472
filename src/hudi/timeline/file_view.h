#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "hudi/timeline/commit_metadata.h"
#include "hudi/timeline/compaction_plan.h"
#include "hudi/timeline/partitions.h"
#include "hudi/timeline/timeline.h"

namespace inlet::hudi {

/// A FileSlice is a base file, and the logs to merge into it.
struct FileSlice {
  std::string partition;
  std::string file_id;
  std::string base_instant;
  std::optional<DataFile> base;
  /// Logs are in reading order. Below version 8 they may hold blocks that are not committed: ask
  /// Timeline::IsCommitted of each block.
  std::vector<DataFile> logs;

  bool operator==(const FileSlice&) const = default;
};

struct FileGroup {
  /// There is at least one slice, oldest first. A pending compaction's slice has no base file.
  std::vector<FileSlice> slices;
  /// This is the instant of the pending compaction, or "".
  std::string pending_compaction;
  /// This is the pending clustering that will replace the group, or "". It would miss any later
  /// write.
  std::string pending_clustering;
  /// This is the replacecommit that replaced the group, or "".
  std::string replaced_at;

  /// Returns what a snapshot reads: the newest slice, joined with those before it if it is a
  /// pending compaction's. Its `base` alone is the read-optimised view.
  FileSlice Snapshot() const;
  /// These return the base instant and the version for the name of the next log.
  const std::string& log_instant() const { return slices.back().base_instant; }
  int next_log_version() const;

  bool operator==(const FileGroup&) const = default;
};

/// A FileView is a plain value that holds a table's committed files: partitions, their file groups,
/// and those groups' slices. The table's one writer keeps it current without listing again.
class FileView {
 public:
  /// Groups are keyed by file id. Replaced groups stay until they are cleaned.
  using Groups = std::map<std::string, FileGroup>;

  /// Lists the table. Pass Timeline::AsOf for an earlier state.
  static Result<FileView> Load(const Table& table, const Timeline& timeline,
                               const PartitionPredicate& filter = nullptr);

  const std::map<std::string, Groups>& partitions() const { return partitions_; }
  /// Returns the group, or null if it is missing or replaced. It is valid until the view changes.
  const FileGroup* Find(const std::string& partition, const std::string& file_id) const;
  /// These return FileGroup::Snapshot of each group that is not replaced, by partition and file id.
  std::vector<FileSlice> Snapshot() const;
  std::vector<FileSlice> Snapshot(const std::string& partition) const;

  /// Adds a completed write or compaction. This and the next two are idempotent, and only for
  /// tables below version 8.
  void AddCommit(const std::string& instant, const CommitMetadata& metadata);
  /// Adds a requested compaction: later logs of its groups carry its instant.
  void AddCompaction(const CompactionPlan& plan);
  /// Removes cleaned files. Names lack the partition.
  void RemoveFiles(const std::string& partition, const std::vector<std::string>& names);

  bool operator==(const FileView&) const = default;

 private:
  FileSlice& SliceAt(const std::string& partition, const std::string& file_id,
                     const std::string& base_instant);
  void AddFile(const std::string& partition, const std::string& base_instant, DataFile file);
  void OpenCompactionSlice(const std::string& partition, const std::string& file_id,
                           const std::string& instant);
  Status AddLogsByCompletion(const Table& table, const Timeline& timeline,
                             std::vector<std::pair<std::string, DataFile>> logs);
  void MarkReplaced(const std::string& instant, const CommitMetadata& metadata);

  std::map<std::string, Groups> partitions_;
};

}  // namespace inlet::hudi
