#pragma once

#include <future>
#include <optional>

#include "connectors/mysql/snapshot/chunk.h"

namespace inlet::mysql {

/// A ChunkReader is a connection that reads one chunk at a time, on a thread of its own. The spec
/// must outlive it.
class ChunkReader {
 public:
  explicit ChunkReader(const SourceSpec& spec) : spec_(spec) {}
  ~ChunkReader() { Cancel(); }

  /// Starts a query, and cancels the one that runs, if any.
  Status Start(const ChunkRequest& request);
  bool is_running() const { return pending_.valid(); }
  /// Returns whether the query has ended within the timeout. REQUIRES: is_running.
  bool Await(Duration timeout) const {
    return pending_.wait_for(timeout) == std::future_status::ready;
  }
  /// Returns the query's result. REQUIRES: Await has returned true.
  Result<Chunk> Take() { return pending_.get(); }
  void Cancel();

 private:
  const SourceSpec& spec_;
  std::optional<Server> server_;
  std::future<Result<Chunk>> pending_;
};

}  // namespace inlet::mysql
