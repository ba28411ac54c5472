#include "operators/sort/sort.h"

#include <arrow/api.h>

#include <algorithm>
#include <deque>
#include <numeric>

#include "base/memory_budget.h"
#include "operators/sort/row_sorter.h"
#include "operators/sort/run_merger.h"
#include "operators/spill/sorted_runs.h"
#include "operators/spill/spilling_operator.h"
#include "types/row_store.h"

namespace inlet {
namespace {

constexpr int64_t kLeastRowsToDiscard = 64 * 1024;

/// A sort buffer takes rows, and then gives them in order.
class SortBuffer {
 public:
  Status Add(const BatchPtr& rows, const std::vector<SortColumn>& order) {
    ARROW_RETURN_NOT_OK(rows_.Add(rows));
    EncodeNewChunks(order);
    return Status::OK();
  }

  Status Finish(const std::vector<SortColumn>& order) {
    ARROW_RETURN_NOT_OK(rows_.Finish());
    EncodeNewChunks(order);
    sorter_.emplace(std::move(keys_));
    return Status::OK();
  }

  /// Returns up to `most` rows, or null if that is none. REQUIRES: is_finished().
  Result<BatchPtr> Next(int64_t most) {
    const RowNumbers next = sorter_->Next(most);
    given_ += std::ssize(next);
    return next.empty() ? BatchPtr() : rows_.Gather(next);
  }

  bool is_finished() const { return sorter_.has_value(); }
  int64_t size() const { return rows_.size(); }
  int64_t given() const { return given_; }
  /// Returns the bytes that are held, with those that sorting will add.
  int64_t memory_bytes() const {
    return rows_.memory_bytes() + size() * RowSorter::kBytesPerRow + key_bytes_;
  }

 private:
  void EncodeNewChunks(const std::vector<SortColumn>& order) {
    while (keys_.size() < rows_.chunks().size()) {
      keys_.push_back(EncodeSortKeys(*rows_.chunks()[keys_.size()], order));
      key_bytes_ += keys_.back().memory_bytes();
    }
  }

  RowStore rows_;
  std::vector<EncodedKeys> keys_;
  std::optional<RowSorter> sorter_;
  int64_t given_ = 0;
  int64_t key_bytes_ = 0;
};

/// A sort writes its buffer as a sorted run whenever that exceeds the allowance.
class Sort : public Operator {
 public:
  Sort(SortSpec spec, const OperatorContext& context)
      : spec_(std::move(spec)),
        context_(context),
        memory_(context.memory, MemoryReservation::Kind::kSpillable),
        runs_(spec_.order, context) {}

  Status Push(int /*input*/, const BatchPtr& rows) override {
    ARROW_RETURN_NOT_OK(buffer_.Add(rows, spec_.order));
    memory_.Resize(buffer_.memory_bytes());
    const int64_t surplus = buffer_.size() - to_give_;
    if (surplus >= to_give_ && (surplus >= kLeastRowsToDiscard || is_full())) {
      ARROW_RETURN_NOT_OK(DiscardRowsPastLimit());
    }
    return is_full() ? buffer_.Finish(spec_.order) : Status::OK();
  }

  Status OnEndOfInput(int /*input*/) override {
    has_ended_ = true;
    return buffer_.Finish(spec_.order);
  }

  Result<BatchPtr> Pull() override {
    const bool fits = has_ended_ && run_count_ == 0;
    if (buffer_.is_finished() && !fits) return WriteRun();
    if (!has_ended_ || to_give_ == 0) return nullptr;
    const int64_t most = std::min(to_give_, context_.batch_rows);
    ARROW_ASSIGN_OR_RAISE(BatchPtr rows, fits ? buffer_.Next(most) : runs_.Next(most));
    if (!rows) return nullptr;
    to_give_ -= rows->num_rows();
    if (spec_.phase == SortPhase::kComplete) return rows;
    ARROW_ASSIGN_OR_RAISE(
        const ArrayPtr task,
        arrow::MakeArrayFromScalar(arrow::Int32Scalar(context_.task_index), rows->num_rows()));
    return AppendColumns(*rows, {task});
  }

 private:
  bool is_full() const { return memory_.bytes() > memory_.allowance(); }

  /// Returns the buffer's next rows that are within the limit, or null.
  Result<BatchPtr> NextBestRows() {
    const int64_t most = RowsPerSpillStep(context_, buffer_.size(), buffer_.memory_bytes());
    return buffer_.Next(std::min(most, to_give_ - buffer_.given()));
  }

  void Replace(SortBuffer buffer) {
    buffer_ = std::move(buffer);
    memory_.Resize(buffer_.memory_bytes());
  }

  Status DiscardRowsPastLimit() {
    ARROW_RETURN_NOT_OK(buffer_.Finish(spec_.order));
    SortBuffer best;
    while (best.size() < to_give_) {
      ARROW_ASSIGN_OR_RAISE(const BatchPtr rows, NextBestRows());
      ARROW_RETURN_NOT_OK(best.Add(rows, spec_.order));
    }
    Replace(std::move(best));
    return Status::OK();
  }

  Result<BatchPtr> WriteRun() {
    ARROW_ASSIGN_OR_RAISE(const BatchPtr rows, NextBestRows());
    if (rows) {
      ARROW_RETURN_NOT_OK(runs_.Append(run_count_, rows));
    } else {
      ++run_count_;
      Replace({});
    }
    return CallAgain();
  }

  SortSpec spec_;
  OperatorContext context_;
  MemoryReservation memory_;
  int64_t to_give_ = spec_.limit.value_or(INT64_MAX);
  SortBuffer buffer_;
  SortedRuns runs_;
  size_t run_count_ = 0;
  bool has_ended_ = false;
};

/// A task piece is some consecutive rows of a sorted merge's input, which one task gave.
struct TaskPiece {
  int32_t task = 0;
  int64_t begin = 0;
  int64_t rows = 0;
};

/// Splits rows whose last column names the task that sorted them.
std::vector<TaskPiece> SplitByTask(const arrow::RecordBatch& rows) {
  const int32_t* tasks = rows.column_data().back()->GetValues<int32_t>(1);
  std::vector<TaskPiece> pieces;
  for (int64_t begin = 0, end = 0; begin < rows.num_rows(); begin = end) {
    while (end < rows.num_rows() && tasks[end] == tasks[begin]) ++end;
    pieces.push_back({tasks[begin], begin, end - begin});
  }
  return pieces;
}

/// A sorted merge holds the tasks' rows until they exceed the allowance. From then on, it keeps
/// those of each task in a file.
class SortedMerge : public Operator {
 public:
  SortedMerge(SortSpec spec, const OperatorContext& context)
      : spec_(std::move(spec)),
        batch_rows_(context.batch_rows),
        memory_(context.memory, MemoryReservation::Kind::kSpillable),
        runs_(spec_.order, context) {}

  Status Push(int /*input*/, const BatchPtr& rows) override {
    ARROW_ASSIGN_OR_RAISE(const BatchPtr values, rows->RemoveColumn(rows->num_columns() - 1));
    for (const auto& [task, begin, count] : SplitByTask(*rows)) {
      const BatchPtr piece = values->Slice(begin, count);
      ARROW_RETURN_NOT_OK(has_spilled_ ? runs_.Append(task, piece) : Hold(task, piece));
    }
    if (has_spilled_ || memory_.bytes() <= memory_.allowance()) return Status::OK();
    has_spilled_ = true;
    merger_ = {};
    return rows_.Finish();
  }

  Status OnEndOfInput(int /*input*/) override {
    to_give_ = spec_.limit.value_or(INT64_MAX);
    return rows_.Finish();
  }

  Result<BatchPtr> Pull() override {
    if (has_spilled_ && !pieces_.empty()) return WritePiece();
    if (to_give_ == 0) return nullptr;
    const int64_t most = std::min(to_give_, batch_rows_);
    ARROW_ASSIGN_OR_RAISE(BatchPtr rows, has_spilled_ ? runs_.Next(most) : MergeHeldRows(most));
    if (rows) to_give_ -= rows->num_rows();
    return rows;
  }

 private:
  Status Hold(int32_t task, const BatchPtr& rows) {
    pieces_.push_back({task, rows_.size(), rows->num_rows()});
    merger_.Add(task, rows_.size(), EncodeSortKeys(*rows, spec_.order));
    ARROW_RETURN_NOT_OK(rows_.Add(rows));
    memory_.Resize(rows_.memory_bytes() + merger_.memory_bytes());
    return Status::OK();
  }

  Result<BatchPtr> MergeHeldRows(int64_t most) {
    const RowNumbers next = merger_.Next(most);
    return next.empty() ? BatchPtr() : rows_.Gather(next);
  }

  Result<BatchPtr> WritePiece() {
    const TaskPiece piece = pieces_.front();
    pieces_.pop_front();
    RowNumbers numbers(piece.rows);
    std::iota(numbers.begin(), numbers.end(), piece.begin);
    ARROW_ASSIGN_OR_RAISE(const BatchPtr rows, rows_.Gather(numbers));
    ARROW_RETURN_NOT_OK(runs_.Append(piece.task, rows));
    if (pieces_.empty()) {
      rows_ = {};
      memory_.Resize(0);
    }
    return CallAgain();
  }

  SortSpec spec_;
  int64_t batch_rows_;
  MemoryReservation memory_;
  /// This is 0 until the input ends, since a task that has given nothing yet may have the first
  /// row.
  int64_t to_give_ = 0;

  RowStore rows_;
  std::deque<TaskPiece> pieces_;
  RunMerger merger_;

  bool has_spilled_ = false;
  SortedRuns runs_;
};

}  // namespace

OperatorFactory MakeSort(SortSpec spec) {
  return [spec = std::move(spec)](const OperatorContext& context) -> std::unique_ptr<Operator> {
    if (spec.phase == SortPhase::kGlobal) return std::make_unique<SortedMerge>(spec, context);
    return std::make_unique<Sort>(spec, context);
  };
}

}  // namespace inlet
