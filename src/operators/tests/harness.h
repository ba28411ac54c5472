#pragma once

#include <memory>
#include <vector>

#include "base/memory_budget.h"
#include "base/scratch_directory.h"
#include "runtime/api/operator.h"
#include "types/testing.h"

namespace inlet {

inline constexpr int64_t kAmpleMemory = int64_t{1} << 30;
/// With this budget, an operator spills whatever it can.
inline constexpr int64_t kNoMemory = 0;

/// An operator harness drives one operator as a task does, with a manual clock, and keeps its
/// output.
class OperatorHarness {
 public:
  explicit OperatorHarness(const OperatorFactory& make, int64_t batch_rows = 8192,
                           int task_index = 0, int64_t memory_bytes = kAmpleMemory)
      : batch_rows_(batch_rows),
        memory_(memory_bytes),
        operator_(Must(make({.task_index = task_index,
                             .task_count = task_index + 1,
                             .batch_rows = batch_rows,
                             .clock = &clock_,
                             .memory = &memory_,
                             .scratch = &scratch_}))) {}

  /// Pushes the rows in batches of the operator's size, for as long as it needs input.
  Status Push(const BatchPtr& rows, int input = 0) {
    for (int64_t at = 0; at < rows->num_rows() && operator_->needs_input(); at += batch_rows_) {
      EXPECT_EQ(operator_->selected_input().value_or(input), input);
      ARROW_RETURN_NOT_OK(operator_->Push(input, rows->Slice(at, batch_rows_)));
      ARROW_RETURN_NOT_OK(Drain());
    }
    return Status::OK();
  }

  Status End(int input = 0) {
    ARROW_RETURN_NOT_OK(operator_->OnEndOfInput(input));
    return Drain();
  }

  /// Moves the clock, and fires the timers that come due.
  Status Advance(Duration time) {
    clock_.Advance(time);
    while (operator_->next_timer().value_or(INT64_MAX) <= clock_.WallMillis()) {
      ARROW_RETURN_NOT_OK(operator_->OnTimer());
      ARROW_RETURN_NOT_OK(Drain());
    }
    return Status::OK();
  }

  /// Passes on a watermark and a barrier.
  Status Checkpoint() {
    ARROW_RETURN_NOT_OK(operator_->OnWatermark(clock_.WallMillis()));
    ARROW_RETURN_NOT_OK(Drain());
    ARROW_RETURN_NOT_OK(operator_->OnBarrier());
    return Drain();
  }

  Status Drain() {
    while (true) {
      ARROW_ASSIGN_OR_RAISE(const BatchPtr rows, operator_->Pull());
      peak_bytes_ = std::max(peak_bytes_, reserved_bytes());
      if (!rows) return Status::OK();
      EXPECT_LE(rows->num_rows(), 2 * batch_rows_);
      if (rows->num_rows() > 0) output_.push_back(rows);
    }
  }

  Operator& instance() { return *operator_; }
  const std::vector<BatchPtr>& output() const { return output_; }
  int64_t reserved_bytes() const { return memory_.reserved(); }
  int64_t peak_bytes() const { return peak_bytes_; }

  int64_t CountSpillFiles() {
    const std::filesystem::directory_iterator files(Must(scratch_.NewPath("")).parent_path());
    return std::distance(begin(files), end(files));
  }

 private:
  int64_t batch_rows_;
  ManualClock clock_;
  MemoryBudget memory_;
  int64_t peak_bytes_ = 0;
  ScratchDirectory scratch_;
  std::unique_ptr<Operator> operator_;
  std::vector<BatchPtr> output_;
};

/// Returns all that an operator with one input gives for these batches.
inline std::vector<BatchPtr> RunToEnd(const OperatorFactory& make,
                                      const std::vector<BatchPtr>& input, int64_t batch_rows = 8192,
                                      int task_index = 0, int64_t memory_bytes = kAmpleMemory) {
  OperatorHarness harness(make, batch_rows, task_index, memory_bytes);
  for (const BatchPtr& rows : input) EXPECT_OK(harness.Push(rows));
  EXPECT_OK(harness.End());
  return harness.output();
}

inline int64_t RandomBatchRows(std::mt19937& random) {
  return PickOne(std::array{1, 2, 7, 8192}, random);
}

inline std::vector<std::string> Sorted(std::vector<std::string> rows) {
  std::ranges::sort(rows);
  return rows;
}

/// Returns a BIGINT column with `value_of(row)` in each row.
template <typename ValueOf>
ArrayPtr Longs(int64_t rows, ValueOf value_of) {
  std::vector<int64_t> values(rows);
  for (int64_t row = 0; row < rows; ++row) values[row] = value_of(row);
  return std::make_shared<arrow::Int64Array>(rows, arrow::Buffer::FromVector(std::move(values)));
}

inline std::vector<int64_t> LongsAt(const std::vector<BatchPtr>& batches, int column) {
  std::vector<int64_t> all;
  for (const BatchPtr& batch : batches) {
    const int64_t* values = batch->column_data(column)->GetValues<int64_t>(1);
    all.insert(all.end(), values, values + batch->num_rows());
  }
  return all;
}

}  // namespace inlet
