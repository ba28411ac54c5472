// These source events pass between the binlog reader and a snapshot worker, in this order for each
// chunk.
#pragma once

#include <variant>

#include "connectors/mysql/snapshot/chunk.h"
#include "runtime/api/abilities/workers.h"

namespace inlet::mysql {

/// A read request tells the worker to query a chunk, and to drop any that it has. The response
/// repeats `number`, so the reader can ignore the response to a request that it has abandoned.
struct ReadRequest {
  int64_t number = 0;
  ChunkRequest request;
};

/// A read response tells the reader where the chunk ends. The worker keeps the rows.
struct ReadResponse {
  int64_t number = 0;
  ChunkOutline outline;
};

/// An emit request tells the worker to apply the changes that came during its query, and to emit
/// the rows.
struct EmitRequest {
  ChunkPatch patch;
};

/// An emit response tells the reader that the rows are emitted, so its position can move past them.
struct EmitResponse {
  int64_t rows = 0;
};

/// A shutdown tells the worker that the snapshot is complete, so it can close its connection.
struct Shutdown {};

using ChunkEvent = std::variant<ReadRequest, ReadResponse, EmitRequest, EmitResponse, Shutdown>;

SourceEvent ToSourceEvent(int task, const ChunkEvent& event);
ChunkEvent ToChunkEvent(const SourceEvent& event);

}  // namespace inlet::mysql
