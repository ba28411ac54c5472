#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "hudi/read/key_merger.h"
#include "hudi/read/log_scan.h"
#include "hudi/read/slice_reader.h"

namespace inlet::hudi {

/// LogEntries gives the rows and deleted keys in a slice's logs, numbered in their order. They are
/// read first for their versions, and then for the columns requested.
class LogEntries {
 public:
  /// A Batch holds entries of one block.
  struct Batch {
    /// The columns requested come first.
    BatchPtr rows;
    std::vector<RowKind> kinds;
    int64_t first = 0;
  };
  /// A Wants says whether any of these entries is needed.
  using Wants = std::function<bool(int64_t first, int64_t count)>;

  /// `request` must outlive it.
  static Result<std::unique_ptr<LogEntries>> Open(Storage& storage, std::vector<std::string> uris,
                                                  const SliceRequest& request);

  bool empty() const { return scan_.blocks().empty(); }
  /// Returns false if the headers show that no entry deletes.
  bool may_delete() const;

  /// Gives every entry's version, in order. Keeps up to `cache_bytes` of rows for later calls.
  Status VisitVersions(int64_t cache_bytes, const std::function<Status(Versions)>& visit);

  /// Returns the entries that this commit wrote. REQUIRES: VisitVersions has been called.
  RowSet EntriesOf(std::string_view instant) const;

  /// Returns the next entries, or nothing at the end. `wants` may be null, and otherwise needs an
  /// earlier VisitVersions. Delete blocks are skipped unless `with_delete_blocks`.
  Result<std::optional<Batch>> Next(const Wants& wants, bool with_delete_blocks);

 private:
  /// Visited is what VisitVersions learned of a block.
  struct Visited {
    int64_t first = 0;
    int64_t count = 0;
    /// The cache has all of the block's rows, or none.
    std::vector<BatchPtr> cached;
  };

  LogEntries(LogScan scan, const SliceRequest& request);

  Result<RowStream> OpenBlock(size_t block, const Fields& columns);
  Result<RowStream> OpenDeletes(size_t block);
  Result<DeletedKeys> ReadDeletes(size_t block);
  Result<Versions> DeleteVersions(size_t block, int64_t first);
  Status VisitRows(size_t block, int64_t* cache_bytes,
                   const std::function<Status(Versions)>& visit);
  std::vector<RowKind> KindsOf(const arrow::RecordBatch& rows) const;
  bool IsDeleteBlock(size_t block) const;

  LogScan scan_;
  const SliceRequest& request_;
  /// These columns can mark a row as deleted, if the blocks have them.
  Fields markers_;
  /// These add the markers to the version columns, to those requested, and to both together. The
  /// last is unset if the two give one column different types.
  Fields narrow_;
  Fields wide_;
  std::optional<Fields> both_;
  std::vector<Visited> visited_;

  // These are the position of Next.
  size_t next_block_ = 0;
  int64_t next_number_ = 0;
  RowStream stream_;
};

/// Returns whether a log row of this kind leaves its key deleted.
inline bool Deletes(RowKind kind, const MergeRule& rule) {
  return kind == RowKind::kDelete || (kind == RowKind::kUpdateBefore && rule.deletes_compete);
}

}  // namespace inlet::hudi
