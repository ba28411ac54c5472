// What the reader of the binlog and a helper tell each other about a chunk, in the order of a talk.
#pragma once

#include <variant>

#include "connectors/mysql/snapshot/chunk.h"
#include "runtime/api/abilities/workers.h"

namespace inlet::mysql {

/// To the helper, which forgets any chunk that it has. The number tells the answer from that to a
/// request which was given up.
struct ReadOrder {
  int64_t number = 0;
  ChunkRequest request;
};

/// From the helper, which keeps the rows.
struct ReadAnswer {
  int64_t number = 0;
  ChunkOutline outline;
};

/// To the helper: give the rows, with this patch.
struct GiveOrder {
  ChunkPatch patch;
};

/// From the helper.
struct GiveAnswer {
  int64_t rows = 0;
};

/// To the helper: the snapshot is read, so close the connection.
struct Dismissal {};

using ChunkNote = std::variant<ReadOrder, ReadAnswer, GiveOrder, GiveAnswer, Dismissal>;

SourceEvent ToReaderNote(int task, const ChunkNote& note);
ChunkNote ToChunkNote(const SourceEvent& note);

}  // namespace inlet::mysql
