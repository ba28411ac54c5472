#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "connectors/mysql/snapshot/chunk_events.h"
#include "connectors/mysql/snapshot/chunk_reader.h"
#include "connectors/mysql/snapshot/withheld.h"
#include "connectors/mysql/source_state.h"
#include "mysql/binlog/log_cursor.h"

namespace inlet::mysql {

/// A Snapshot reads the tables' existing rows in chunks while the binlog is followed, and takes no
/// lock.
///
/// A change to a row that has been read is emitted as it comes. A change to any other row is
/// withheld. A chunk's query sees the table at some moment between the reader's binlog position and
/// the server's head. Once the reader has reached that head, the changes that were withheld
/// meanwhile are applied to the chunk. Its rows are then as they are at the new position, and are
/// emitted.
///
/// A snapshot worker in another task may query a chunk and emit its rows. The binlog reader must
/// then wait from the EmitRequest to the EmitResponse, which is when the rows count as read.
///
/// One thread. Its arguments must outlive it.
class Snapshot {
 public:
  Snapshot(const SourceSpec& spec, const ReadContext& context, SourceState& state, Server& server,
           const ZoneOffsets& server_zone);

  /// Removes from `changes` those to rows that have not been read. `keys` has one key for each row
  /// whose table has a snapshot left. Every change must pass through here before StartQueries and
  /// EmitChunks.
  Status Withhold(size_t capture, std::vector<Key> keys, Changes& changes);
  /// Starts as many queries as may run. REQUIRES: no transaction has been emitted in part.
  Status StartQueries(const Position& position);
  /// Emits the chunks whose head the cursor has reached. It asks workers to emit theirs, and
  /// returns one chunk that was read in this task, if there is one.
  Result<std::optional<SplitBatch>> EmitChunks(const LogCursor& cursor);

  void OnEvent(const SourceEvent& event);
  std::vector<SourceEvent> TakeEvents() { return std::exchange(events_, {}); }
  bool has_events() const { return !events_.empty(); }

  /// Waits a while for a query or a worker, if there is nothing else to do.
  void Await(Duration timeout) const;
  bool has_queries() const;
  /// Returns whether a chunk waits for the binlog.
  bool has_chunk() const;
  /// Returns whether the binlog must wait, because a worker has yet to answer an EmitRequest.
  bool blocks_binlog() const;
  /// Drops the chunks that have not been emitted, as when a table's definition changes.
  void Abandon();
  /// Closes every connection, the workers' too. REQUIRES: nothing is left to read.
  void Close();

  /// Returns the rows that this run has read, including those of finished tables.
  int64_t rows_read() const { return rows_read_; }

 private:
  struct Query {
    int64_t number = 0;
    ChunkRequest request;
    /// The chunk is set once the query has ended. For a worker's query it has only the outline.
    std::optional<Chunk> chunk;
    WithheldChanges withheld;
    bool is_being_emitted = false;
  };
  /// A slot runs one query at a time: in the task `worker`, or else on `reader`.
  struct QuerySlot {
    std::optional<int> worker;
    std::unique_ptr<ChunkReader> reader;
    std::optional<Query> query;
  };

  std::map<TableId, TableProgress>& TablesOf(size_t capture);
  QuerySlot* FindSlot(size_t capture, const TableId& table, const KeyRange& range);
  Status WithholdTable(size_t capture, const TableId& table, const Changes& changes,
                       const RowNumbers& rows, const std::vector<Key>& keys,
                       std::vector<bool>& is_withheld);
  Status Start(QuerySlot& slot, size_t capture, const TableId& table, const KeyRange& range,
               const Position& position);
  bool LacksRanges() const;
  void Advance(const Query& query, int64_t rows);
  static void Drop(QuerySlot& slot);

  const SourceSpec& spec_;
  SourceState& state_;
  Server& server_;
  const ZoneOffsets& server_zone_;
  const int64_t batch_rows_;
  std::vector<QuerySlot> slots_;
  /// A worker's chunk is in the worker's memory. All else shares that of the tasks in this process.
  const int64_t most_worker_bytes_;
  const int64_t most_local_bytes_;

  std::vector<SourceEvent> events_;
  int64_t queries_started_ = 0;
  int64_t rows_read_ = 0;
};

}  // namespace inlet::mysql
