#include "connectors/mysql/snapshot/worker.h"

#include <arrow/record_batch.h>

#include "base/memory_budget.h"
#include "connectors/mysql/snapshot/chunk_events.h"
#include "connectors/mysql/snapshot/chunk_reader.h"
#include "connectors/mysql/source_state.h"

namespace inlet::mysql {
namespace {

/// Rows for the task's writers wait while Read does.
constexpr Duration kLongestWorkerWait{2};

class SnapshotWorker : public SourceReader, public SupportsSourceEvents {
 public:
  SnapshotWorker(std::shared_ptr<const SourceSpec> spec, MemoryBudget* memory)
      : spec_(std::move(spec)), memory_(memory, MemoryReservation::Kind::kPinned) {}

  Status OnEvent(const SourceEvent& event) override {
    ChunkEvent message = ToChunkEvent(event);
    if (auto* emit = std::get_if<EmitRequest>(&message)) {
      patch_ = std::move(emit->patch);
      return Status::OK();
    }
    chunk_ = {};
    if (std::holds_alternative<Shutdown>(message)) {
      reader_.reset();
      memory_.Resize(0);
      return Status::OK();
    }
    reader_task_ = event.task;
    read_request_ = std::get<ReadRequest>(std::move(message));
    memory_.Resize(read_request_.request.most_bytes);
    if (!reader_) reader_.emplace(*spec_);
    return reader_->Start(read_request_.request);
  }

  Result<std::optional<SplitBatch>> Read(Duration timeout) override {
    if (patch_) return Emit();
    if (drained() || !reader_->Await(std::min(timeout, kLongestWorkerWait))) return std::nullopt;
    ARROW_ASSIGN_OR_RAISE(chunk_, reader_->Take());
    events_.push_back(
        ToSourceEvent(reader_task_, ReadResponse{read_request_.number, chunk_.outline}));
    return std::nullopt;
  }

  std::vector<SourceEvent> TakeEvents() override { return std::exchange(events_, {}); }
  bool drained() const override { return !patch_ && !(reader_ && reader_->is_running()); }
  std::vector<SplitProgress> Progress() override { return {}; }
  Status AddSplits(const std::vector<Split>&) override {
    return Status::NotImplemented("a snapshot worker takes no split");
  }

 private:
  Result<std::optional<SplitBatch>> Emit() {
    const ChunkRequest& request = read_request_.request;
    ARROW_ASSIGN_OR_RAISE(
        BatchPtr rows, chunk_.Assemble(spec_->captures[request.capture], request.table, *patch_));
    chunk_ = {};
    patch_.reset();
    events_.push_back(ToSourceEvent(reader_task_, EmitResponse{rows->num_rows()}));
    if (rows->num_rows() == 0) return std::nullopt;
    return SplitBatch{kSplitId, {.rows = std::move(rows)}, request.capture};
  }

  const std::shared_ptr<const SourceSpec> spec_;
  MemoryReservation memory_;
  std::optional<ChunkReader> reader_;
  /// The task that reads the binlog.
  int reader_task_ = 0;
  ReadRequest read_request_;
  Chunk chunk_;
  /// This is set from an EmitRequest until the rows are emitted.
  std::optional<ChunkPatch> patch_;
  std::vector<SourceEvent> events_;
};

}  // namespace

std::unique_ptr<SourceReader> MakeSnapshotWorker(std::shared_ptr<const SourceSpec> spec,
                                                 const ReadContext& context) {
  return std::make_unique<SnapshotWorker>(std::move(spec), context.memory);
}

}  // namespace inlet::mysql
