// A snapshot reads a table in chunks: ranges of its key, each read by one query.
#pragma once

#include <optional>
#include <vector>

#include "connectors/mysql/rows/row_builder.h"
#include "connectors/mysql/snapshot/key.h"
#include "mysql/client/server.h"

namespace inlet::mysql {

/// A chunk request holds a copy of all that the query needs, so that another thread or task can run
/// it.
struct ChunkRequest {
  /// An index into the spec's captures.
  size_t capture = 0;
  TableId table;
  Definition definition;
  std::vector<Column> key;
  /// Rows may share a key that is not unique, and must then all be in one chunk.
  bool is_unique = true;
  KeyRange range;
  int64_t most_rows = 0;
  int64_t most_bytes = 0;
  /// This says whether to look for ChunkOutline::middle.
  bool splits_rest = false;
  /// The identity of the server whose binlog is followed, and the zone that its changes are read
  /// in.
  std::string server;
  ZoneOffsets server_zone;
  /// The query must see every transaction before this position.
  Position after;
};

/// A chunk's outline is all that the binlog reader must know of it, without its rows.
struct ChunkOutline {
  /// The query's failure is kept for later, since it may be due to a DDL statement that the binlog
  /// has yet to show.
  std::optional<std::string> failure;
  FilePosition head;
  /// Where the chunk ends, unless that is where the range does.
  std::optional<Key> last;
  /// A key at which to cut the rest of the range, so that two queries can read it.
  std::optional<Key> middle;
  /// The average; 0 without rows.
  int64_t row_bytes = 0;
};

/// A chunk patch holds the changes to a chunk's rows that came while it was read.
struct ChunkPatch {
  std::vector<Key> changed;
  /// The latest rows of those keys, unless they are deleted. May be null.
  BatchPtr rows;
};

/// A chunk holds the first rows of a key range, as they were at some moment between the request's
/// position and the outline's head.
struct Chunk {
  ChunkOutline outline;
  BatchPtr rows;
  std::vector<Key> keys;

  /// Returns the chunk's rows with the patch applied, as the source emits them.
  Result<BatchPtr> Assemble(const Capture& capture, const TableId& table,
                            const ChunkPatch& patch) const;
};

/// Runs a chunk's query. The session must return each column in its own character set. A chunk that
/// outgrows its bytes is cut short, which cancels the connection.
Result<Chunk> ReadChunk(const ChunkRequest& request, const Capture& capture, Server& server);

}  // namespace inlet::mysql
