#pragma once

#include <memory>
#include <optional>
#include <thread>

#include "base/mutex.h"
#include "mysql/binlog/log_cursor.h"
#include "mysql/client/server.h"

namespace inlet::mysql {

/// A BinlogStream is a server's binlog from a position on. A thread of its own reads a little
/// ahead, so that the caller, on one thread, never has to block.
class BinlogStream {
 public:
  struct Options {
    /// 0 chooses one that no replica is likely to have.
    uint32_t server_id = 0;
    Duration heartbeat{1'000};
  };

  static Result<std::unique_ptr<BinlogStream>> Open(const Server& server, const Position& start,
                                                    Options options);
  ~BinlogStream();

  LogCursor& cursor() { return cursor_; }
  /// Pushes the next event to the cursor, which must have given all of the last one. False if
  /// there is none after the wait, which a single event does not cut short.
  Result<bool> Pull(Duration wait);
  /// After an error of Pull: MySQL's number for it, or 0.
  int error_number() const { return error_number_; }
  /// Returns whether the server itself ended the stream, as it does for a position that it does not
  /// have and for a second reader with the same id.
  bool was_refused() const;

 private:
  BinlogStream(Server server, const Position& start);
  Status Request(const Position& start, Options options);
  Status ReadAhead();

  Server server_;
  LogCursor cursor_;
  /// Whole events, and how far they have been pushed.
  std::string taken_;
  size_t next_ = 0;

  Mutex mutex_;
  ConditionVariable changed_;
  std::string arrived_ GUARDED_BY(mutex_);
  Status failure_ GUARDED_BY(mutex_);
  bool is_closing_ GUARDED_BY(mutex_) = false;
  std::atomic<int> error_number_ = 0;
  std::jthread reader_;
};

}  // namespace inlet::mysql
