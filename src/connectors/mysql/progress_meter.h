#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "connectors/mysql/source_state.h"
#include "mysql/client/server.h"

namespace inlet::mysql {

/// A ProgressMeter says how far a source is, and logs its snapshot's progress. One thread.
class ProgressMeter {
 public:
  /// Asks the server where its binlog ends, at most once a second. `rows_read` are the snapshot's
  /// in this run.
  Status Refresh(Server& server, const SourceState& state, int64_t rows_read);

  /// Returns the bytes up to where the binlog ended at the last Refresh.
  std::optional<int64_t> BinlogLag(const SourceState& state) const;
  /// Returns BinlogLag plus an estimate of the bytes that the snapshot has left.
  std::optional<int64_t> Backlog(const SourceState& state) const;
  /// Returns a fraction from 0 to 1, or nothing without a snapshot.
  std::optional<double> SnapshotProgress(const SourceState& state) const;
  /// Returns `binlog.000003:1234`, after the snapshot's progress and time left if there is one.
  std::string PositionText(const SourceState& state) const;

 private:
  using Clock = std::chrono::steady_clock;

  std::string DescribeSnapshot(const SourceState& state) const;

  const Clock::time_point started_ = Clock::now();
  Clock::time_point next_look_;
  Clock::time_point next_log_ = started_ + std::chrono::seconds(5);
  std::vector<FilePosition> file_ends_;
  int64_t rows_read_ = 0;
  /// Of the snapshot, when this run began; nothing if there is none.
  std::optional<int64_t> earlier_rows_;
};

}  // namespace inlet::mysql
