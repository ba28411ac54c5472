#pragma once

#include <arrow/array.h>

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "storage/temp_file.h"
#include "types/batch.h"

namespace inlet::hudi {

/// A ChangeTag says, in one byte, what a row does to one file group.
struct ChangeTag {
  RowKind kind : 3 = RowKind::kInsert;
  /// The group's files do not hold the key.
  bool is_new : 1 = false;
  /// This is the key's first change in this commit.
  bool is_first : 1 = false;
};

/// Changes holds some changes of one file group, in the order they came.
struct Changes {
  /// The batch has the table's data columns, then the record key, the change's number and its tag.
  BatchPtr batch;

  int64_t size() const;
  BatchPtr data() const;
  std::shared_ptr<arrow::StringArray> keys() const;
  const uint64_t* numbers() const;
  const ChangeTag* tags() const;
};

/// A ChangeBuffer holds one commit's changes by file group. Rows wait here because they are stamped
/// with the commit's instant time, which only the barrier brings. Beyond the memory given they
/// spill to a temporary file.
class ChangeBuffer {
 public:
  /// Adds a change to `group`, by a row of the batch that TakeBatch is given next, and returns its
  /// number. Changes are numbered from 1, across commits. One to kNoGroup only takes a number.
  uint64_t Add(int64_t row, uint32_t group, ChangeTag tag);
  Status TakeBatch(const BatchPtr& data, const ArrayPtr& keys);
  /// Spills the oldest changes until about `memory_bytes` are left. Call it after each TakeBatch.
  Status ShrinkTo(int64_t memory_bytes);
  /// Returns the memory that it holds, with the room that sorting the newest changes will need.
  int64_t resident_bytes() const { return resident_run_bytes_ + 2 * open_bytes_; }

  /// Gives the changes that are added from now on this load tag (see RowStamp::tags).
  void SetTag(uint64_t tag);
  /// Returns the load tag of each of these changes, or none if no change of this commit has one.
  std::vector<uint64_t> TagsOf(const Changes& changes) const;

  bool IsInCommit(uint64_t change) const { return change >= first_change_; }
  /// Marks a change of this commit as needless, because a later one has the same key.
  void Supersede(uint64_t change) { superseded_[change - first_change_] = true; }
  bool IsSuperseded(uint64_t change) const { return superseded_[change - first_change_]; }
  /// Superseded changes may be dropped at any time, unless this is called.
  void KeepSuperseded() { keeps_superseded_ = true; }

  /// Ends the commit's changes, and returns the groups that have some, the one with most first.
  Result<std::vector<uint32_t>> Finish();
  /// Any thread may call these two after Finish.
  int64_t CountChanges(uint32_t group) const;
  Status Read(uint32_t group, const std::function<Status(const Changes&)>& visit) const;
  /// Starts the next commit.
  void Clear();

 private:
  struct Unsorted {
    /// The row is counted across `open_batches_`.
    int32_t row = 0;
    uint32_t group = 0;
    ChangeTag tag;
  };
  /// A Piece is one group's part of a run: rows of `runs_[run]`, or bytes of the file once that is
  /// spilled.
  struct Piece {
    size_t run = 0;
    int64_t first_row = 0;
    int64_t rows = 0;
    int64_t file_offset = 0;
    int64_t file_bytes = 0;
  };
  /// A Run holds changes sorted by group.
  struct Run {
    BatchPtr batch;
    int64_t bytes = 0;
    /// Each entry is a group, and the index among its pieces.
    std::vector<std::pair<uint32_t, size_t>> pieces;
  };

  Status SortOpenBatches();
  Result<BatchPtr> GatherRun(const std::vector<int32_t>& order);
  Status SpillOldestRun();
  Result<BatchPtr> ReadPiece(const Piece& piece) const;

  uint64_t first_change_ = 1;
  /// This maps the first change that has a load tag to that tag.
  std::map<uint64_t, uint64_t> tags_ = {{0, 0}};
  std::vector<bool> superseded_;
  bool keeps_superseded_ = false;

  std::vector<Unsorted> unsorted_;
  /// Each batch has the data columns, then the key.
  std::vector<BatchPtr> open_batches_;
  int32_t open_rows_ = 0;
  int64_t open_bytes_ = 0;

  std::shared_ptr<arrow::Schema> run_schema_;
  std::vector<Run> runs_;
  size_t spilled_runs_ = 0;
  int64_t resident_run_bytes_ = 0;
  std::map<uint32_t, std::vector<Piece>> pieces_;
  TempFile file_{"Hudi rows beyond 'inlet.memory.limit'"};
};

}  // namespace inlet::hudi
