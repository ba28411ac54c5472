#include "operators/sort/sort.h"

#include <arrow/api.h>

#include <algorithm>

#include "base/memory_budget.h"
#include "operators/sort/row_sorter.h"
#include "operators/sort/run_merger.h"
#include "types/row_store.h"

namespace inlet {
namespace {

constexpr int64_t kLeastRowsToDiscard = 64 * 1024;

class Sort : public Operator {
 public:
  Sort(SortSpec spec, const OperatorContext& context)
      : spec_(std::move(spec)),
        context_(context),
        memory_(context.memory, MemoryReservation::Kind::kPinned) {}

  Status Push(int /*input*/, const BatchPtr& rows) override {
    ARROW_RETURN_NOT_OK(rows_.Add(rows));
    if (rows_.size() - to_give_ >= std::max(to_give_, kLeastRowsToDiscard)) {
      ARROW_RETURN_NOT_OK(DiscardRowsPastLimit());
    }
    memory_.Resize(rows_.memory_bytes());
    return Status::OK();
  }

  Status OnEndOfInput(int /*input*/) override {
    ARROW_ASSIGN_OR_RAISE(sorter_, MakeSorter());
    memory_.Resize(rows_.memory_bytes() + sorter_->memory_bytes());
    return Status::OK();
  }

  Result<BatchPtr> Pull() override {
    if (!sorter_) return nullptr;
    const RowNumbers next = sorter_->Next(std::min(to_give_, context_.batch_rows));
    if (next.empty()) return nullptr;
    to_give_ -= std::ssize(next);
    ARROW_ASSIGN_OR_RAISE(BatchPtr rows, rows_.Gather(next));
    if (spec_.phase == SortPhase::kComplete) return rows;
    ARROW_ASSIGN_OR_RAISE(
        const ArrayPtr task,
        arrow::MakeArrayFromScalar(arrow::Int32Scalar(context_.task_index), rows->num_rows()));
    return AppendColumns(*rows, {task});
  }

 private:
  Result<RowSorter> MakeSorter() {
    ARROW_RETURN_NOT_OK(rows_.Finish());
    std::vector<EncodedKeys> keys;
    for (const BatchPtr& chunk : rows_.chunks())
      keys.push_back(EncodeSortKeys(*chunk, spec_.order));
    return RowSorter(std::move(keys));
  }

  Status DiscardRowsPastLimit() {
    ARROW_ASSIGN_OR_RAISE(RowSorter sorter, MakeSorter());
    RowStore best;
    while (best.size() < to_give_) {
      const int64_t count = std::min(RowStore::kChunkRows, to_give_ - best.size());
      ARROW_ASSIGN_OR_RAISE(const BatchPtr rows, rows_.Gather(sorter.Next(count)));
      ARROW_RETURN_NOT_OK(best.Add(rows));
    }
    rows_ = std::move(best);
    return Status::OK();
  }

  SortSpec spec_;
  OperatorContext context_;
  MemoryReservation memory_;
  int64_t to_give_ = spec_.limit.value_or(INT64_MAX);
  RowStore rows_;
  std::optional<RowSorter> sorter_;
};

/// A sorted merge takes rows whose last column names the task that sorted them.
class SortedMerge : public Operator {
 public:
  SortedMerge(SortSpec spec, const OperatorContext& context)
      : spec_(std::move(spec)),
        batch_rows_(context.batch_rows),
        memory_(context.memory, MemoryReservation::Kind::kPinned) {}

  Status Push(int /*input*/, const BatchPtr& rows) override {
    const int task_column = rows->num_columns() - 1;
    const std::span tasks(rows->column_data(task_column)->GetValues<int32_t>(1), rows->num_rows());
    for (size_t begin = 0, end = 0; begin < tasks.size(); begin = end) {
      while (end < tasks.size() && tasks[end] == tasks[begin]) ++end;
      merger_.Add(tasks[begin], rows_.size() + begin,
                  EncodeSortKeys(*rows->Slice(begin, end - begin), spec_.order));
    }
    ARROW_ASSIGN_OR_RAISE(const BatchPtr values, rows->RemoveColumn(task_column));
    ARROW_RETURN_NOT_OK(rows_.Add(values));
    memory_.Resize(rows_.memory_bytes() + merger_.memory_bytes());
    return Status::OK();
  }

  Status OnEndOfInput(int /*input*/) override {
    to_give_ = spec_.limit.value_or(INT64_MAX);
    return rows_.Finish();
  }

  Result<BatchPtr> Pull() override {
    const RowNumbers next = merger_.Next(std::min(to_give_, batch_rows_));
    if (next.empty()) return nullptr;
    to_give_ -= std::ssize(next);
    return rows_.Gather(next);
  }

 private:
  SortSpec spec_;
  int64_t batch_rows_;
  MemoryReservation memory_;
  /// This is 0 until the input ends, since a task that has given nothing yet may have the first
  /// row.
  int64_t to_give_ = 0;
  RowStore rows_;
  RunMerger merger_;
};

}  // namespace

OperatorFactory MakeSort(SortSpec spec) {
  return [spec = std::move(spec)](const OperatorContext& context) -> std::unique_ptr<Operator> {
    if (spec.phase == SortPhase::kGlobal) return std::make_unique<SortedMerge>(spec, context);
    return std::make_unique<Sort>(spec, context);
  };
}

}  // namespace inlet
