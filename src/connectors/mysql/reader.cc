#include "connectors/mysql/reader.h"

#include <arrow/record_batch.h>

#include <deque>
#include <thread>

#include "base/memory_budget.h"
#include "connectors/mysql/changes/change_feed.h"
#include "connectors/mysql/progress_meter.h"
#include "connectors/mysql/snapshot/snapshot.h"
#include "connectors/mysql/start/server_check.h"
#include "connectors/mysql/table_options.h"
#include "mysql/client/binlog_stream.h"
#include "mysql/client/search.h"

namespace inlet::mysql {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// How long rows wait for more to join their batch.
constexpr Duration kLinger = 20ms;
/// A batch ends where a transaction does, so that a commit holds whole ones, unless that takes
/// longer than this or needs so many batches' rows.
constexpr Duration kLongestStep = 250ms;
constexpr int64_t kMostBatchesOfTransaction = 4;
/// Chunks wait for the binlog, so none is begun while that is further behind.
constexpr int64_t kMostLagForChunks = 8 << 20;
/// Enough for a file's first transactions, whose times and numbers no other binlog has.
constexpr int64_t kLandmarkBytes = 1'024;

Status RemoveSkipped(const Capture& capture, Changes& changes) {
  if (!capture.skips_inserts && !capture.skips_updates && !capture.skips_deletes)
    return Status::OK();
  std::vector<bool> is_skipped;
  for (const RowOrigin& origin : changes.origins) {
    is_skipped.push_back((capture.skips_updates && origin.is_from_update) ||
                         (capture.skips_inserts && origin.kind == RowKind::kInsert) ||
                         (capture.skips_deletes && origin.kind == RowKind::kDelete));
  }
  return RemoveChanges(is_skipped, changes);
}

class Reader : public SourceReader, public SupportsSourceEvents, public SupportsStopping {
 public:
  Reader(std::shared_ptr<const SourceSpec> spec, const ReadContext& context)
      : spec_(std::move(spec)),
        context_(context),
        memory_(context.memory, MemoryReservation::Kind::kPinned) {}

  Status AddSplits(const std::vector<Split>& splits) override {
    ARROW_ASSIGN_OR_RAISE(state_, SourceState::Parse(splits.at(0).position));
    for (const Capture& capture : spec_->captures) state_.captures.try_emplace(capture.key);
    ARROW_ASSIGN_OR_RAISE(
        server_, Server::Connect(spec_->endpoint,
                                 std::max<Duration>(spec_->endpoint.connect_timeout, 1min)));
    if (!state_.position.gtids && server_->identity() != state_.position.server) {
      return TransientError("{} is now another server", spec_->endpoint.ToString());
    }
    ARROW_ASSIGN_OR_RAISE(zone_, ZoneOffsets::Read(*server_));
    ARROW_ASSIGN_OR_RAISE(StatementReader statements, StatementReader::Make(*server_));
    ARROW_ASSIGN_OR_RAISE(const Position head, server_->Head());
    first_head_ = head.file_position;
    ARROW_ASSIGN_OR_RAISE(stream_, BinlogStream::Open(*server_, state_.position,
                                                      {spec_->server_id, spec_->heartbeat}));
    snapshot_.emplace(*spec_, context_, state_, *server_, zone_);
    feed_.emplace(*spec_, state_, *server_, stream_->cursor(), std::move(statements), zone_,
                  [this] {
                    snapshot_->Abandon();
                    return EmitPending();
                  });
    ARROW_RETURN_NOT_OK(feed_->Start());
    return meter_.Refresh(*server_, state_, 0);
  }

  Result<std::optional<SplitBatch>> Read(Duration timeout) override {
    if (ready_.empty() && stop_) std::this_thread::sleep_for(timeout);
    if (ready_.empty() && !stop_ && !IsAtEnd()) ARROW_RETURN_NOT_OK(Step(timeout));
    if (ready_.empty()) return std::nullopt;
    SplitBatch batch = std::move(ready_.front());
    ready_.pop_front();
    batch.continues = !ready_.empty();
    return batch;
  }

  std::vector<SplitProgress> Progress() override {
    return {{.split = {kSplitId, state_.ToJson(), spec_->is_bounded && drained()},
             .position_text = meter_.PositionText(state_),
             .backlog = meter_.Backlog(state_),
             .drained = drained(),
             .snapshot_progress = meter_.SnapshotProgress(state_)}};
  }

  bool drained() const override {
    return ready_.empty() && !stop_ && !snapshot_->has_events() && IsAtEnd();
  }

  std::optional<SourceStop> stop() const override { return ready_.empty() ? stop_ : std::nullopt; }

  std::vector<SourceEvent> TakeEvents() override { return snapshot_->TakeEvents(); }

  Status OnEvent(const SourceEvent& event) override {
    snapshot_->OnEvent(event);
    return AfterProgress();
  }

 private:
  bool IsBetweenTransactions() const {
    return !stream_->cursor().in_transaction() && state_.partial.changes.empty();
  }

  bool IsAtEnd() const {
    if (state_.is_in_snapshot() || !IsBetweenTransactions()) return false;
    return spec_->is_bounded || (context_.catch_up && stream_->cursor().HasReached(first_head_));
  }

  Status Step(Duration timeout) {
    if (!snapshot_->blocks_binlog()) {
      // While a query runs, it is what there is to wait for.
      const Duration wait = !snapshot_->has_queries() ? timeout
                            : snapshot_->has_chunk()  ? 1ms
                                                      : 0ms;
      ARROW_RETURN_NOT_OK(FollowBinlog(wait));
      ARROW_RETURN_NOT_OK(EmitPending());
      ARROW_RETURN_NOT_OK(RenewLandmark());
      feed_->SavePosition();
    }
    if (!stop_ && state_.is_in_snapshot()) ARROW_RETURN_NOT_OK(FollowSnapshot(timeout));
    return AfterProgress();
  }

  /// Keeps the landmark in the position's file, which is the last that the server may purge.
  Status RenewLandmark() {
    LogCursor& cursor = stream_->cursor();
    const Position& position = cursor.position();
    const FilePosition end{position.file_position.file,
                           std::min(position.file_position.offset, kLandmarkBytes)};
    if (!cursor.HasReached(end) || end.offset == FilePosition::kFirstEvent ||
        (position.landmark && !(position.landmark->end < end))) {
      return Status::OK();
    }
    const Result<Landmark> landmark = ReadLandmark(*server_, end);
    if (landmark.ok()) cursor.SetLandmark(*landmark);
    // The server may have purged a file that it has sent whole.
    return IsTransient(landmark.status()) ? landmark.status() : Status::OK();
  }

  Status AfterProgress() {
    if (!state_.is_in_snapshot()) snapshot_->Close();
    memory_.Resize(state_.is_in_snapshot() ? context_.max_buffer_bytes() : MaxPendingBytes());
    return meter_.Refresh(*server_, state_, snapshot_->rows_read());
  }

  /// Until a batch is full, the binlog has nothing more, or the job must stop.
  Status FollowBinlog(Duration wait) {
    LogCursor& cursor = stream_->cursor();
    const auto start = Clock::now();
    bool is_late = false;
    for (int64_t turn = 1;; ++turn) {
      ARROW_ASSIGN_OR_RAISE(const std::optional<Event> event, cursor.Next());
      if (event) {
        ARROW_ASSIGN_OR_RAISE(stop_, feed_->Take(*event));
        // After any other event, the state may be ahead of the cursor until its next call.
        if (stop_ || (event->has_rows() && (is_late || IsFull(kMostBatchesOfTransaction))))
          return Status::OK();
        if (turn % 256 == 0) is_late = Clock::now() - start > kLongestStep;
        continue;
      }
      const bool is_between = !cursor.in_transaction();
      if (is_between) stop_ = feed_->stop_for_added_columns();
      if (stop_ || is_late || (is_between && IsFull(1))) return Status::OK();
      ARROW_ASSIGN_OR_RAISE(bool has_event, Pull(0ms));
      if (has_event && turn % 256 > 1) continue;
      const auto taken = Clock::now() - start;
      is_late = taken > kLongestStep;
      if (has_event) continue;
      const bool lingers = feed_->pending_rows() > 0 && !state_.is_in_snapshot();
      const auto left = (!is_between ? kLongestStep : lingers ? kLinger : wait) - taken;
      if (left <= 0ms) return Status::OK();
      ARROW_RETURN_NOT_OK(Pull(is_between ? std::chrono::ceil<Duration>(left) : 1ms));
    }
  }

  /// Returns the most memory for the binlog's changes. The rest is for a snapshot's chunks.
  int64_t MaxPendingBytes() const { return context_.max_buffer_bytes() / 4; }

  bool IsFull(int64_t batches) const {
    return feed_->pending_rows() >= batches * context_.batch_rows ||
           feed_->pending_bytes() >= batches * MaxPendingBytes() / kMostBatchesOfTransaction;
  }

  Result<bool> Pull(Duration wait) {
    const Result<bool> pulled = stream_->Pull(wait);
    if (pulled.ok() || !stream_->was_refused()) [[likely]]
      return pulled;
    if (pulled.status().message().find("same server_") != std::string::npos) {
      if (spec_->server_id == 0) return MarkTransient(pulled.status());
      return Error(
          "{} ended the binlog stream because another reader or replica connected with server id "
          "{}. Each needs its own: change '{}', or remove it, and Inlet chooses one",
          spec_->endpoint.ToString(), spec_->server_id, kServerId.name);
    }
    ARROW_ASSIGN_OR_RAISE(const std::optional<std::string> gap, FindGap(*server_, state_));
    if (!gap) return pulled;
    return spec_->on_purged == GapPolicy::kSnapshot ? TransientError("{}", *gap) : GapError(*gap);
  }

  Status EmitPending() {
    feed_->ResetPendingCounts();
    for (size_t capture = 0; capture < spec_->captures.size(); ++capture) {
      auto& [rows, keys] = feed_->pending()[capture];
      if (rows.size() == 0) continue;
      ARROW_ASSIGN_OR_RAISE(Changes changes, rows.Finish());
      ARROW_RETURN_NOT_OK(snapshot_->Withhold(capture, std::exchange(keys, {}), changes));
      ARROW_RETURN_NOT_OK(RemoveSkipped(spec_->captures[capture], changes));
      ARROW_RETURN_NOT_OK(Emit(capture, changes));
    }
    return Status::OK();
  }

  Status FollowSnapshot(Duration timeout) {
    ARROW_ASSIGN_OR_RAISE(std::optional<SplitBatch> chunk,
                          snapshot_->EmitChunks(stream_->cursor()));
    if (chunk) ready_.push_back(std::move(*chunk));
    if (IsBetweenTransactions() && meter_.BinlogLag(state_) <= kMostLagForChunks)
      ARROW_RETURN_NOT_OK(snapshot_->StartQueries(state_.position));
    if (ready_.empty()) snapshot_->Await(std::min(timeout, kLinger));
    return Status::OK();
  }

  Status Emit(size_t capture, const Changes& changes) {
    if (changes.origins.empty()) return Status::OK();
    ARROW_ASSIGN_OR_RAISE(BatchPtr rows, AssembleRows(spec_->captures[capture], changes));
    ready_.push_back(
        {.split_id = kSplitId, .decoded = {.rows = std::move(rows)}, .table = capture});
    return Status::OK();
  }

  const std::shared_ptr<const SourceSpec> spec_;
  const ReadContext context_;
  MemoryReservation memory_;
  SourceState state_;
  std::optional<Server> server_;
  ZoneOffsets zone_;
  std::unique_ptr<BinlogStream> stream_;
  std::optional<ChangeFeed> feed_;
  std::optional<Snapshot> snapshot_;
  ProgressMeter meter_;

  /// Where a catch-up ends.
  FilePosition first_head_;
  std::deque<SplitBatch> ready_;
  std::optional<SourceStop> stop_;
};

}  // namespace

std::unique_ptr<SourceReader> MakeMysqlReader(std::shared_ptr<const SourceSpec> spec,
                                              const ReadContext& context) {
  return std::make_unique<Reader>(std::move(spec), context);
}

}  // namespace inlet::mysql
