#pragma once

#include <future>
#include <list>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "connectors/mysql/snapshot/chunk.h"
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
/// One thread. Queries run on threads of their own. All that it is given must outlive it.
class Snapshot {
 public:
  Snapshot(const SourceSpec& spec, const ReadContext& context, SourceState& state, Server& server,
           TimeZone server_zone);
  ~Snapshot() { Abandon(); }

  /// Takes out the changes to rows that have not been read. `keys` has one for each row whose
  /// table has a snapshot left. Every change must pass through here before the next two calls.
  Status Withhold(size_t capture, std::vector<Key> keys, Changes& changes);
  /// Starts as many queries as may run. REQUIRES: no transaction has been given in part.
  Status StartQueries(const Position& position);
  /// The rows of a chunk whose head the cursor has reached, with the index of their capture.
  Result<std::optional<std::pair<size_t, Changes>>> TakeChunk(const LogCursor& cursor);

  /// Returns when a query has ended, or after the timeout; at once if none runs.
  void AwaitQuery(Duration timeout);
  bool has_queries() const { return !queries_.empty(); }
  /// Whether a chunk waits for the binlog.
  bool has_chunk() const;
  /// Drops the chunks that have not been taken, as when a table's definition changes.
  void Abandon();

  /// In this run, with the tables that are finished.
  int64_t rows_read() const { return rows_read_; }

 private:
  /// A withheld row: its batch among the query's, and its place there. Nothing if it was deleted.
  using Latest = std::optional<std::pair<size_t, int64_t>>;

  struct Query {
    size_t capture = 0;
    ChunkRequest request;
    Server server;
    std::future<Result<Chunk>> pending;
    std::optional<Chunk> chunk;
    /// The changes in its range since it began.
    std::vector<BatchPtr> withheld;
    std::unordered_map<Key, Latest> latest;
    int64_t withheld_bytes = 0;
  };

  TableProgress& ProgressOf(const Query& query);
  Query* FindQuery(size_t capture, const TableId& table, const KeyRange& range);
  Status WithholdTable(size_t capture, const TableId& table, const Changes& changes,
                       const std::vector<int64_t>& rows, const std::vector<Key>& keys,
                       std::vector<bool>& is_withheld);
  Status Start(size_t capture, const TableId& table, const KeyRange& range,
               const Position& position);
  /// Null if the chunk must be read again.
  Result<BatchPtr> ApplyWithheld(const Query& query);
  Status Advance(Query& query, int64_t rows);
  void Drop(const Query* query);

  const SourceSpec& spec_;
  SourceState& state_;
  Server& server_;
  const TimeZone server_zone_;
  const int64_t batch_rows_;
  const size_t most_queries_;
  const int64_t most_chunk_bytes_;

  std::list<Query> queries_;
  std::vector<Server> idle_;
  /// Those that rows point to.
  std::set<TableId> names_;
  int64_t rows_read_ = 0;
};

}  // namespace inlet::mysql
