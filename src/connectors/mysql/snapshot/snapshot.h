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

/// Reads the tables' rows in step with the binlog, with no lock.
///
/// A change to a row that has been read is given as it comes, and a change to any other is
/// withheld. A chunk is read at some moment after the binlog's position and before the server's
/// head. Once the binlog has been followed to that head, the changes that were withheld meanwhile
/// are applied to the chunk, which then has its rows as they are at the new position.
///
/// A worker in another task may read a chunk and give its rows. The binlog must then stand still
/// from the order to give them until the answer, which is when they count as read.
///
/// One thread. All that it is given must outlive it.
class Snapshot {
 public:
  Snapshot(const SourceSpec& spec, const ReadContext& context, SourceState& state, Server& server,
           const ZoneOffsets& server_zone);

  /// Takes out the changes to rows that have not been read. `keys` has one for each row whose
  /// table has a snapshot left. Every change must pass through here before the next two calls.
  Status Withhold(size_t capture, std::vector<Key> keys, Changes& changes);
  /// Starts as many queries as may run. REQUIRES: no transaction has been given in part.
  Status StartQueries(const Position& position);
  /// Has the chunks given whose head the cursor has reached. Gives one that was read here, if any.
  Result<std::optional<SplitBatch>> EmitChunks(const LogCursor& cursor);

  void OnEvent(const SourceEvent& event);
  std::vector<SourceEvent> TakeEvents() { return std::exchange(events_, {}); }
  bool has_events() const { return !events_.empty(); }

  /// Waits a while for a query or a worker, if there is nothing else to do.
  void Await(Duration timeout) const;
  bool has_queries() const;
  /// Whether a chunk waits for the binlog.
  bool has_chunk() const;
  /// Whether a worker has been told to give a chunk, and has not answered.
  bool blocks_binlog() const;
  /// Drops the chunks that have not been given, as when a table's definition changes.
  void Abandon();
  /// Closes every connection, the workers' too. REQUIRES: nothing is left to read.
  void Close();

  /// In this run, with the tables that are finished.
  int64_t rows_read() const { return rows_read_; }

 private:
  struct Query {
    int64_t number = 0;
    ChunkRequest request;
    /// Once it is read. Of a worker's, only the outline.
    std::optional<Chunk> chunk;
    WithheldChanges withheld;
    bool is_being_emitted = false;
  };
  /// Where one query at a time runs: in the task `worker`, or else on `reader`.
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
