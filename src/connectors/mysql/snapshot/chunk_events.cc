#include "connectors/mysql/snapshot/chunk_events.h"

#include "base/json_codec.h"
#include "base/variant_json.h"

namespace inlet::mysql {

// An event is never JSON text, so keys stay the bytes that they are.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KeyRange, after, last)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FilePosition, file, offset)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ChunkRequest, capture, table, definition, key, is_unique, range,
                                   most_rows, most_bytes, splits_rest, server, server_zone, after)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ChunkOutline, failure, head, last, middle, row_bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ChunkPatch, changed)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ReadRequest, number, request)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ReadResponse, number, outline)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(EmitRequest, patch)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(EmitResponse, rows)

SourceEvent ToSourceEvent(int task, const ChunkEvent& event) {
  const auto* request = std::get_if<EmitRequest>(&event);
  return {task, event, request != nullptr ? request->patch.rows : nullptr};
}

ChunkEvent ToChunkEvent(const SourceEvent& event) {
  auto decoded = event.body.get<ChunkEvent>();
  if (auto* request = std::get_if<EmitRequest>(&decoded)) request->patch.rows = event.rows;
  return decoded;
}

}  // namespace inlet::mysql
