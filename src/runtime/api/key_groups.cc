#include "runtime/api/key_groups.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include <algorithm>

#include "types/key_hash.h"
#include "types/rows.h"
#include "types/take.h"

namespace inlet {
namespace {

/// Selects rows, and copies a column only once if the batch has it twice, as the partial results of
/// SUM(x) and MAX(x) do.
Result<BatchPtr> SelectDistinctColumns(const BatchPtr& batch, std::span<const int32_t> selection) {
  if (std::ssize(selection) == batch->num_rows()) return batch;
  const arrow::ArrayDataVector& sources = batch->column_data();
  arrow::ArrayVector columns(sources.size());
  for (int column = 0; column < batch->num_columns(); ++column) {
    columns[column] = columns[std::ranges::find(sources, sources[column]) - sources.begin()];
    if (columns[column]) continue;
    ARROW_ASSIGN_OR_RAISE(columns[column], TakeValues(*batch->column(column), selection));
  }
  return arrow::RecordBatch::Make(batch->schema(), std::ssize(selection), std::move(columns));
}

class KeyRouter : public Router {
 public:
  KeyRouter(std::vector<int> columns, int task_count)
      : columns_(std::move(columns)), task_count_(task_count) {}

  Result<std::vector<BatchPtr>> Route(const BatchPtr& batch) override {
    if (task_count_ == 1) return std::vector{batch};
    const auto rows = static_cast<int32_t>(batch->num_rows());
    const std::vector<uint64_t> hashes = HashKeys(ColumnsAt(*batch, columns_), rows);

    // Each task has room for every row, so that no loop needs a branch. Room that is never written
    // takes no memory.
    if (rows > room_) {
      room_ = rows;
      selections_ = std::make_unique_for_overwrite<int32_t[]>(room_ * task_count_);
    }
    const std::vector<int32_t*> ends = task_count_ == 2 ? SplitInTwo(hashes) : Split(hashes);

    std::vector<BatchPtr> parts(task_count_);
    for (int task = 0; task < task_count_; ++task) {
      const std::span<const int32_t> selection(StartOf(task), ends[task]);
      if (selection.empty()) continue;
      ARROW_ASSIGN_OR_RAISE(parts[task], SelectDistinctColumns(batch, selection));
    }
    return parts;
  }

 private:
  int32_t* StartOf(int64_t task) const { return selections_.get() + task * room_; }

  /// Writes each row's number into its task's selection, and returns where those end.
  std::vector<int32_t*> Split(std::span<const uint64_t> hashes) const {
    std::vector<int32_t*> ends;
    for (int task = 0; task < task_count_; ++task) ends.push_back(StartOf(task));
    const int task_count = task_count_;
    for (int32_t row = 0; row < std::ssize(hashes); ++row) {
      *ends[TaskOfKeyGroup(KeyGroupOf(hashes[row]), task_count)]++ = row;
    }
    return ends;
  }

  // With two tasks, every other row would wait for the store of the end that the last row moved.
  std::vector<int32_t*> SplitInTwo(std::span<const uint64_t> hashes) const {
    int32_t* first = StartOf(0);
    int32_t* second = StartOf(1);
    for (int32_t row = 0; row < std::ssize(hashes); ++row) {
      const int task = TaskOfKeyGroup(KeyGroupOf(hashes[row]), 2);
      *first = *second = row;
      first += 1 - task;
      second += task;
    }
    return {first, second};
  }

  std::vector<int> columns_;
  int task_count_;
  int64_t room_ = 0;
  std::unique_ptr<int32_t[]> selections_;
};

}  // namespace

RouterFactory RouteByKey(std::vector<int> columns) {
  return [columns = std::move(columns)](int task_count) {
    return std::make_unique<KeyRouter>(columns, task_count);
  };
}

}  // namespace inlet
