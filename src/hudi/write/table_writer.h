#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "hudi/timeline/commit_metadata.h"
#include "hudi/write/write_config.h"

namespace inlet::hudi {

struct Publication;

/// A TableWriter turns rows into a table's base files and logs, one commit at a time. It decides
/// which row of a key wins, and writes only that, so all readers agree. It is not thread-safe, and
/// after an error it may only be destroyed.
///
/// With the key index one writer must get all rows, or, if the index is not global, all rows of a
/// partition. With the bucket index it must get all rows of a bucket. RowRouter does both.
class TableWriter {
 public:
  /// Lists the table, which must have been recovered. Refuses one whose stored keys or buckets are
  /// not those that the configuration gives. The index is read when rows first need it.
  static Result<std::unique_ptr<TableWriter>> Open(WriteConfig config);
  virtual ~TableWriter() = default;

  /// Takes rows of the declared columns. Fails on one that RowCheck would have found.
  virtual Status Write(const BatchPtr& rows) = 0;

  /// Spills the index and the buffered rows until they are within the budget's allowance.
  virtual Status SpillExcess() = 0;

  /// Updates the writer's view of the table. Call it with every publication since Open, in order,
  /// before the next Flush: those with this writer's own files too. Repeats do no harm.
  virtual void ApplyPublication(const Publication& publication) = 0;

  /// Lists the table again, after a table service of another program. If that has moved keys to
  /// other file groups, a writer with an index must be opened anew instead.
  virtual Status Relist() = 0;

  /// A Share returns those of some rows of the declared columns that would be routed to this
  /// writer, or null for none.
  using Share = std::function<Result<BatchPtr>(const BatchPtr&)>;
  /// Puts this load tag (see RowStamp::tags) on the rows of the next writes. 0 is no tag.
  virtual void SetTag(uint64_t tag) = 0;
  /// Makes a row replace the stored one whatever their ordering values, until the next Sweep.
  virtual void OverwriteUntilSweep() = 0;
  /// Deletes the stored rows whose load tag is stale, unless this commit writes them, and counts
  /// them. That removes what a source no longer had when it was loaded again.
  virtual Result<int64_t> Sweep(const std::function<bool(uint64_t)>& is_stale,
                                const Share& share) = 0;

  /// Writes the rows since the last call into the staging folder, durably and under their final
  /// names. Returns their stats, none if nothing changed, which must be committed as `instant`.
  virtual Result<std::vector<WriteStat>> Flush(const std::string& instant) = 0;
};

}  // namespace inlet::hudi
