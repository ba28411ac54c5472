#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <thread>

#include "base/mutex.h"
#include "connectors/jdbc/source/row_decoder.h"
#include "connectors/jdbc/source/scan_query.h"

namespace inlet::jdbc {

/// A query thread reads one range of a table, a batch ahead of its reader. The task's own thread
/// so never waits for a slow query, and the job can be stopped at any time.
class QueryThread {
 public:
  /// A batch ends once it has this many bytes.
  static constexpr int64_t kBatchBytes = 4 << 20;

  /// The scan must outlive the thread.
  QueryThread(const Scan& scan, ScanRange range, int64_t batch_rows);
  ~QueryThread();
  QueryThread(const QueryThread&) = delete;
  QueryThread& operator=(const QueryThread&) = delete;

  /// Returns the next rows, or nothing if none come within the timeout or the range has ended.
  Result<std::optional<DecodedBatch>> Next(Duration timeout);
  /// Returns whether Next has given all the rows.
  bool has_ended() const { return has_ended_; }

 private:
  Status Run();
  Status Decode(Connection& connection);
  /// Waits until the last batch was taken, and leaves the next.
  Status HandOver(RowDecoder& decoder, std::vector<RejectedRecord>& rejected);
  /// Tells a slow query from a server that hangs, by whether the server answers another session.
  Status CheckServer();

  const Scan& scan_;
  const ScanRange range_;
  const int64_t batch_rows_;
  bool has_ended_ = false;
  std::optional<std::chrono::steady_clock::time_point> waiting_since_;

  Mutex mutex_;
  ConditionVariable changed_;
  std::unique_ptr<Connection> connection_ GUARDED_BY(mutex_);
  std::optional<DecodedBatch> batch_ GUARDED_BY(mutex_);
  std::optional<Status> outcome_ GUARDED_BY(mutex_);
  bool is_stopping_ GUARDED_BY(mutex_) = false;

  std::jthread thread_;
};

}  // namespace inlet::jdbc
