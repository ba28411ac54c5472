// These read one file slice: a base file and the logs that change it.
#pragma once

#include <cstdint>
#include <functional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "hudi/files/base_file.h"
#include "hudi/read/merge_rule.h"
#include "hudi/timeline/file_view.h"
#include "storage/storage.h"

namespace inlet::hudi {

/// SliceFiles holds a slice's URIs. Under a pending compaction they are the old base file, the old
/// logs, and then the new logs.
struct SliceFiles {
  /// The base file is "" if the group has only logs.
  std::string base;
  /// The oldest log comes first.
  std::vector<std::string> logs;
};

SliceFiles FilesOf(const Table& table, const FileSlice& slice);

struct SliceRequest {
  /// These are meta or data columns, in the order and types wanted, or none. One that a file lacks
  /// is NULL. The key and the ordering columns need not be among them.
  Fields columns;
  MergeRule rule;
  /// Returns whether to read the log blocks of an instant: it is committed, and not too new. If
  /// null, all are read. Blocks that a rollback block undoes are never read.
  std::function<bool(std::string_view instant)> is_valid_instant;
  int64_t batch_rows = 8192;
  /// A read holds about this much. Beyond it, keys go to a temporary file and logs are read twice.
  int64_t memory_bytes = int64_t{64} << 20;
  /// Once this is requested, a read soon fails with Status::Cancelled.
  std::stop_token stop;
};

// Every stream below gives the same rows in the same order whatever the columns, the batch size
// and the memory, so a count of rows is a position. `storage` must outlive it.

/// Returns the slice's current rows: the base rows that remain, then the log rows that won.
Result<RowStream> ReadMerged(Storage& storage, SliceFiles files, SliceRequest request);

/// Returns the rows of ReadMerged and the shadowed rows, for an index. Batches end with the row
/// kind: kInsert for a current row, and kDelete for a shadowed one. No reader shows a shadowed row,
/// but a later log row of its key still competes with it. It is a base row that lost to the logs
/// (its key may be deleted, or current), or a log row marked as deleted. A key may so have several
/// rows, in no order; at most one is kInsert, unless the base file repeats the key. With a rule
/// that has no ordering there are no shadowed rows.
Result<RowStream> ReadMergedWithShadowed(Storage& storage, SliceFiles files, SliceRequest request);

/// Returns every base row, then every log row that is not marked as deleted. Nothing is merged.
Result<RowStream> ReadUnmerged(Storage& storage, SliceFiles files, SliceRequest request);

/// A key that moves is deleted in one file group and inserted in another by the same commit. To
/// keep its order, read kRemovals of all groups before kRest of any.
enum class ChangePart {
  /// This part has the changes to keys whose last change in these logs is a delete.
  kRemovals,
  kRest,
};

/// Returns what the commit `instant` changed in the files that it wrote to one group; batches end
/// with the row kind. First come the base rows with that commit time, as kInsert, and then the
/// logs' changes in their order. With `replay` these are all, with the kinds in
/// `_hoodie_operation`; else each key comes once, as kInsert or kDelete, and the logs beat the base
/// file. An entry of a delete block has only its commit time, record key and partition path.
Result<RowStream> ReadChanges(Storage& storage, SliceFiles files, const std::string& instant,
                              SliceRequest request, ChangePart part, bool replay);

/// Returns the changes of the commit `instant` that stand in a slice, as ReadChanges does. A change
/// that loses to the base file or to another valid log block is left out.
Result<RowStream> ReadWinningChanges(Storage& storage, SliceFiles slice, const std::string& instant,
                                     SliceRequest request, ChangePart part);

/// Returns the current rows of `before` that a rewrite of its group left out. `after` is the new
/// base file, or "" if there is none. Rows that it has with the commit time `changed_at` count as
/// left out.
Result<RowStream> ReadRemoved(Storage& storage, const SliceFiles& before, const std::string& after,
                              const std::string& changed_at, SliceRequest request);

}  // namespace inlet::hudi
