#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "hudi/timeline/commit_metadata.h"
#include "hudi/timeline/file_view.h"
#include "hudi/write/index/key_index.h"
#include "hudi/write/write_config.h"

namespace inlet::hudi {

/// Returns a random UUID.
std::string NewFileId();
/// Returns the bucket that a file id starts with. Fails if it names none below `buckets`.
Result<uint32_t> BucketOf(const std::string& file_id, int buckets);

/// Returns the transient error for a group that a clustering has replaced under the writer.
Status GroupWasReplaced(const std::string& file_id);

/// FileGroups numbers the file groups that a writer knows, from 0, and chooses one for a new key.
/// Partitions go by their numbers in PartitionPaths.
class FileGroups {
 public:
  struct Group {
    uint32_t partition = 0;
    std::string file_id;
    /// Whether it has files yet.
    bool is_stored = false;
    /// Whether the index holds its keys.
    bool is_indexed = true;
    /// In merge-on-read, this says that a log cannot express this commit's changes, so the base
    /// file is rewritten.
    bool needs_rewrite = false;
    /// A group that a pending clustering will replace takes no new key.
    bool has_pending_clustering = false;
    /// This counts the live keys, this commit's included.
    int64_t rows = 0;
    /// These are the group's size when it was last measured.
    int64_t measured_rows = 0;
    int64_t measured_bytes = 0;
  };

  /// `config` must outlive it.
  explicit FileGroups(const WriteConfig& config) : config_(config) {}

  bool Knows(uint32_t partition) const {
    return partition < partitions_.size() && partitions_[partition].is_known;
  }
  /// Registers a partition before any other use of it, and returns the numbers of its groups.
  Result<std::vector<uint32_t>> AddPartition(uint32_t partition,
                                             const std::vector<FileSlice>& slices);

  Group& operator[](uint32_t group) { return groups_[group]; }
  std::span<Group> all() { return groups_; }

  /// Returns the group of a bucket, which is made if there is none.
  Result<uint32_t> ForBucket(uint32_t partition, uint32_t bucket);
  /// Returns a group with room for one more key: the smallest of the small ones, else a new one.
  Result<uint32_t> ForNewKey(uint32_t partition);

  /// Sets a row's size before compression, which serves until a file shows the true one.
  void GuessRowBytes(double bytes) { guessed_row_bytes_ = bytes; }
  /// Records the size of a group's new base file.
  void Measure(uint32_t group, int64_t rows, int64_t bytes);
  /// Returns the group's number, or nothing if it is not known.
  std::optional<uint32_t> Find(uint32_t partition, const std::string& file_id) const;
  void EndCommit();

 private:
  struct Partition {
    bool is_known = false;
    std::map<std::string, uint32_t> by_file_id;
    std::map<uint32_t, uint32_t> by_bucket;
    /// These are the group that takes new keys in this commit, and how many more it takes.
    uint32_t filling = kNoGroup;
    int64_t room = 0;
  };

  Result<uint32_t> AddGroup(Group group);
  double RowBytes() const;

  const WriteConfig& config_;
  std::vector<Group> groups_;
  std::vector<Partition> partitions_;
  double guessed_row_bytes_ = 1024;
  std::optional<double> measured_row_bytes_;
};

}  // namespace inlet::hudi
