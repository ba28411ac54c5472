#include "connectors/mysql/snapshot/chunk_notes.h"

#include "base/json_codec.h"
#include "base/variant_json.h"

namespace inlet::mysql {

// A note is never JSON text, so keys stay the bytes that they are.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KeyRange, after, last)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FilePosition, file, offset)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ChunkRequest, capture, table, definition, key, is_unique, range,
                                   most_rows, most_bytes, splits_rest, server, server_zone, after)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ChunkOutline, failure, head, last, middle, row_bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ChunkPatch, changed)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ReadOrder, number, request)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ReadAnswer, number, outline)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GiveOrder, patch)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GiveAnswer, rows)

SourceEvent ToReaderNote(int task, const ChunkNote& note) {
  const auto* order = std::get_if<GiveOrder>(&note);
  return {task, note, order != nullptr ? order->patch.rows : nullptr};
}

ChunkNote ToChunkNote(const SourceEvent& note) {
  auto decoded = note.body.get<ChunkNote>();
  if (auto* order = std::get_if<GiveOrder>(&decoded)) order->patch.rows = note.rows;
  return decoded;
}

}  // namespace inlet::mysql
