#pragma once

#include <arrow/array.h>

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "hudi/write/change_buffer.h"
#include "hudi/write/file_groups.h"
#include "hudi/write/index/key_index.h"

namespace inlet::hudi {

/// KeyedRows holds what the index needs of a batch, by row.
struct KeyedRows {
  std::shared_ptr<arrow::StringArray> keys;
  std::vector<uint32_t> partitions;
  std::vector<uint32_t> buckets;
  std::vector<RowKind> kinds;
  /// These are the precombine column and its EncodeOrdering. Both are null if the table has none.
  ArrayPtr ordering_column;
  std::shared_ptr<arrow::BinaryArray> ordering;

  std::string_view OrderingAt(int64_t row) const {
    return ordering == nullptr ? "" : ordering->GetView(row);
  }
  bool LacksOrdering(int64_t row) const {
    return ordering != nullptr && ordering_column->IsNull(row);
  }
};

/// An UpsertResolver decides which rows win, and which file group they go to. All that it is given
/// must outlive it.
///
/// Among the rows of a key in one commit, deletes included, the highest ordering value wins and a
/// tie goes to the later. That row then replaces the stored one, unless the stored one has a higher
/// value and the payload class compares them. A deleted key takes any row of a later commit.
///
/// Readers merge a group's files by ordering value again, so a winner with a lower value than a
/// dead row of its key in the same group would lose there. Such a group's base file is rewritten.
class UpsertResolver {
 public:
  UpsertResolver(const WriteConfig& config, FileGroups* groups, KeyIndex* index,
                 ChangeBuffer* changes);

  /// Adds the winners' changes. The index must be loaded for the rows' partitions and buckets.
  Status Resolve(const KeyedRows& rows);
  /// Returns whether this commit has changed the key.
  Result<bool> HasChanged(const IndexKey& key);
  void BeginOverwriting() { overwrites_stored_ = true; }
  void EndOverwriting() { overwrites_stored_ = config_.overwrites_stored; }

 private:
  Status ResolveRow(const KeyedRows& rows, int64_t row);
  Result<uint32_t> ChooseGroup(const KeyedRows& rows, int64_t row);
  bool HasBeforeImage(const KeyedRows& rows, int64_t row) const;
  Status RemoveCopies(int64_t row);
  uint64_t Remove(int64_t row, uint32_t group);
  void Update(const KeyedRows& rows, int64_t row);
  void Insert(int64_t row, uint32_t group);

  const WriteConfig& config_;
  const bool logs_every_change_;
  const bool inserts_to_base_files_;
  bool overwrites_stored_;
  FileGroups& groups_;
  KeyIndex& index_;
  ChangeBuffer& changes_;
  /// These are the keys of the current batch, and the entry of the current row.
  std::vector<IndexKey> keys_;
  KeyIndex::Entry entry_;
};

}  // namespace inlet::hudi
