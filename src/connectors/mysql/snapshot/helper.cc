#include "connectors/mysql/snapshot/helper.h"

#include <arrow/record_batch.h>

#include "base/memory_budget.h"
#include "connectors/mysql/snapshot/chunk_notes.h"
#include "connectors/mysql/snapshot/chunk_reader.h"
#include "connectors/mysql/source_state.h"

namespace inlet::mysql {
namespace {

/// Rows for the task's writers wait while Read does.
constexpr Duration kLongestHelperWait{2};

class SnapshotHelper : public SourceReader, public SupportsSourceEvents {
 public:
  SnapshotHelper(std::shared_ptr<const SourceSpec> spec, MemoryBudget* memory)
      : spec_(std::move(spec)), memory_(memory, MemoryReservation::Kind::kPinned) {}

  Status OnEvent(const SourceEvent& note) override {
    ChunkNote message = ToChunkNote(note);
    if (auto* give = std::get_if<GiveOrder>(&message)) {
      patch_ = std::move(give->patch);
      return Status::OK();
    }
    chunk_ = {};
    if (std::holds_alternative<Dismissal>(message)) {
      reader_.reset();
      memory_.Resize(0);
      return Status::OK();
    }
    leader_ = note.task;
    order_ = std::get<ReadOrder>(std::move(message));
    memory_.Resize(order_.request.most_bytes);
    if (!reader_) reader_.emplace(*spec_);
    return reader_->Start(order_.request);
  }

  Result<std::optional<SplitBatch>> Read(Duration timeout) override {
    if (patch_) return Give();
    if (drained() || !reader_->Await(std::min(timeout, kLongestHelperWait))) return std::nullopt;
    ARROW_ASSIGN_OR_RAISE(chunk_, reader_->Take());
    notes_.push_back(ToReaderNote(leader_, ReadAnswer{order_.number, chunk_.outline}));
    return std::nullopt;
  }

  std::vector<SourceEvent> TakeEvents() override { return std::exchange(notes_, {}); }
  bool drained() const override { return !patch_ && !(reader_ && reader_->is_running()); }
  std::vector<SplitProgress> Progress() override { return {}; }
  Status AddSplits(const std::vector<Split>&) override {
    return Status::NotImplemented("a helper takes no split");
  }

 private:
  Result<std::optional<SplitBatch>> Give() {
    const ChunkRequest& request = order_.request;
    ARROW_ASSIGN_OR_RAISE(
        BatchPtr rows, chunk_.Assemble(spec_->captures[request.capture], request.table, *patch_));
    chunk_ = {};
    patch_.reset();
    notes_.push_back(ToReaderNote(leader_, GiveAnswer{rows->num_rows()}));
    if (rows->num_rows() == 0) return std::nullopt;
    return SplitBatch{kSplitId, {.rows = std::move(rows)}, request.capture};
  }

  const std::shared_ptr<const SourceSpec> spec_;
  MemoryReservation memory_;
  std::optional<ChunkReader> reader_;
  /// The task that reads the binlog.
  int leader_ = 0;
  ReadOrder order_;
  Chunk chunk_;
  /// Set from the order to give until that is done.
  std::optional<ChunkPatch> patch_;
  std::vector<SourceEvent> notes_;
};

}  // namespace

std::unique_ptr<SourceReader> MakeSnapshotHelper(std::shared_ptr<const SourceSpec> spec,
                                                 const ReadContext& context) {
  return std::make_unique<SnapshotHelper>(std::move(spec), context.memory);
}

}  // namespace inlet::mysql
