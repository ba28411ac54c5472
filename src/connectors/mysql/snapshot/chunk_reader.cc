#include "connectors/mysql/snapshot/chunk_reader.h"

#include "base/exceptions.h"

namespace inlet::mysql {

Status ChunkReader::Start(const ChunkRequest& request) {
  Cancel();
  if (!server_ || server_->connection().is_cancelled()) {
    ARROW_ASSIGN_OR_RAISE(server_, Server::ConnectTo(request.server, spec_.endpoint));
    ARROW_RETURN_NOT_OK(server_->connection().Query("SET character_set_results = NULL"));
  }
  pending_ = std::async(std::launch::async, [this, request] {
    return CatchExceptions(
        [&] { return ReadChunk(request, spec_.captures[request.capture], *server_); });
  });
  return Status::OK();
}

void ChunkReader::Cancel() {
  if (!is_running()) return;
  server_->connection().Cancel();
  std::exchange(pending_, {}).wait();
}

}  // namespace inlet::mysql
