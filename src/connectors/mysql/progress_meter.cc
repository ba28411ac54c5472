#include "connectors/mysql/progress_meter.h"

#include <algorithm>

#include "base/log.h"
#include "base/text.h"

namespace inlet::mysql {
namespace {

using namespace std::chrono_literals;

struct SnapshotTotals {
  explicit SnapshotTotals(const SourceState& state) {
    for (const auto& [key, capture] : state.captures) {
      for (const auto& [table, progress] : capture.snapshots) {
        // The server's count is a guess, and there is more to read until the table is done.
        const int64_t left =
            std::max(progress.size.rows - progress.rows_read, progress.rows_read / 100 + 1);
        rows_read += progress.rows_read;
        rows_left += left;
        bytes_left += left * std::max<int64_t>(progress.size.row_bytes, 1);
      }
    }
  }

  int64_t rows_read = 0;
  int64_t rows_left = 0;
  int64_t bytes_left = 0;
};

}  // namespace

Status ProgressMeter::Refresh(Server& server, const SourceState& state, int64_t rows_read) {
  const auto now = Clock::now();
  rows_read_ = rows_read;
  if (state.is_in_snapshot()) {
    if (!earlier_rows_) earlier_rows_ = SnapshotTotals(state).rows_read - rows_read;
    if (now >= next_log_) {
      LogInfo("{}: {}", server.endpoint().ToString(), DescribeSnapshot(state));
      next_log_ = now + std::clamp<Clock::duration>(now - started_, 10s, 1min);
    }
  } else if (earlier_rows_) {
    LogInfo("{}: the snapshot is read, {} in all", server.endpoint().ToString(),
            Count(*std::exchange(earlier_rows_, std::nullopt) + rows_read, "row"));
  }
  if (now < next_look_) return Status::OK();
  next_look_ = now + 1s;
  ARROW_ASSIGN_OR_RAISE(const Position head, server.Head());
  file_ends_ = {head.file_position};
  if (head.file_position.file == state.position.file_position.file) return Status::OK();
  return server.ListFiles().Value(&file_ends_);
}

std::optional<int64_t> ProgressMeter::BinlogLag(const SourceState& state) const {
  if (file_ends_.empty()) return std::nullopt;
  const FilePosition& file_position = state.position.file_position;
  int64_t lag = 0;
  for (const FilePosition& end : file_ends_) {
    if (file_position < end)
      lag += end.offset - (end.file == file_position.file ? file_position.offset : 0);
  }
  return lag;
}

std::optional<int64_t> ProgressMeter::Backlog(const SourceState& state) const {
  const std::optional<int64_t> lag = BinlogLag(state);
  return lag ? std::optional(*lag + SnapshotTotals(state).bytes_left) : lag;
}

std::optional<double> ProgressMeter::SnapshotProgress(const SourceState& state) const {
  if (!state.is_in_snapshot()) return std::nullopt;
  const auto read = static_cast<double>(earlier_rows_.value_or(0) + rows_read_);
  return read / (read + static_cast<double>(SnapshotTotals(state).rows_left));
}

std::string ProgressMeter::DescribeSnapshot(const SourceState& state) const {
  const int64_t left = SnapshotTotals(state).rows_left;
  const int64_t read = earlier_rows_.value_or(0) + rows_read_;
  std::string text =
      fmt::format("snapshot {}%, {} read", 100 * read / (read + left), Count(read, "row"));
  if (rows_read_ == 0) return text;
  const auto time_left =
      (Clock::now() - started_) * (static_cast<double>(left) / static_cast<double>(rows_read_));
  return fmt::format("{}, about {} left", text,
                     FormatDuration(std::chrono::ceil<std::chrono::seconds>(time_left)));
}

std::string ProgressMeter::PositionText(const SourceState& state) const {
  const std::string file_position = state.position.file_position.ToString();
  return state.is_in_snapshot() ? fmt::format("{}; {}", DescribeSnapshot(state), file_position)
                                : file_position;
}

}  // namespace inlet::mysql
