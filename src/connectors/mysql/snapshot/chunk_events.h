// What the reader of the binlog and a worker tell each other about a chunk, in the order of a talk.
#pragma once

#include <variant>

#include "connectors/mysql/snapshot/chunk.h"
#include "runtime/api/abilities/workers.h"

namespace inlet::mysql {

/// To the worker, which forgets any chunk that it has. The number tells the answer from that to a
/// request which was given up.
struct ReadRequest {
  int64_t number = 0;
  ChunkRequest request;
};

/// From the worker, which keeps the rows.
struct ReadResponse {
  int64_t number = 0;
  ChunkOutline outline;
};

/// To the worker: give the rows, with this patch.
struct EmitRequest {
  ChunkPatch patch;
};

/// From the worker.
struct EmitResponse {
  int64_t rows = 0;
};

/// To the worker: the snapshot is read, so close the connection.
struct Shutdown {};

using ChunkEvent = std::variant<ReadRequest, ReadResponse, EmitRequest, EmitResponse, Shutdown>;

SourceEvent ToSourceEvent(int task, const ChunkEvent& event);
ChunkEvent ToChunkEvent(const SourceEvent& event);

}  // namespace inlet::mysql
