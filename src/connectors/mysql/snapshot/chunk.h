// The queries of a snapshot.
#pragma once

#include <optional>
#include <vector>

#include "connectors/mysql/rows/row_builder.h"
#include "connectors/mysql/snapshot/key.h"
#include "mysql/client/server.h"

namespace inlet::mysql {

/// A copy of all that reading needs, so that another thread can do it.
struct ChunkRequest {
  /// These two outlive the read.
  const Capture* capture = nullptr;
  const TableId* table = nullptr;
  TimeZone server_zone;
  Definition definition;
  KeyOrder order;
  /// If not, rows may share a key, and all of them must be in one chunk.
  bool is_unique = true;
  KeyRange range;
  int64_t most_rows = 0;
  int64_t most_bytes = 0;
  /// The query must see every transaction before it.
  Position after;
};

/// The first rows of a range, at some moment between the request's position and `head`.
struct Chunk {
  /// A failure of the query may be the work of a statement that the binlog will show.
  Status outcome;
  FilePosition head;
  BatchPtr rows;
  std::vector<Key> keys;
  /// Where the chunk ends, unless that is where the range does.
  std::optional<Key> last;
  int64_t bytes = 0;
};

/// A session for ReadChunk and FindSplitKey, which gives each column in its own character set.
Result<Server> ConnectForChunks(const Server& server);

/// A chunk that outgrows its bytes is cut short, which cancels the connection.
Result<Chunk> ReadChunk(const ChunkRequest& request, Server& server);

/// A key at which to cut a range so that two connections can read it; nothing if it is short.
Result<std::optional<Key>> FindSplitKey(Connection& connection, const TableId& table,
                                        const KeyOrder& order, const KeyRange& range,
                                        int64_t chunk_rows);

}  // namespace inlet::mysql
