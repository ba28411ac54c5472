#include "runtime/api/key_groups.h"

#include <arrow/record_batch.h>

#include "types/key_hash.h"
#include "types/rows.h"
#include "types/take.h"

namespace inlet {
namespace {

class KeyRouter : public Router {
 public:
  KeyRouter(std::vector<int> columns, int task_count)
      : columns_(std::move(columns)), task_count_(task_count) {}

  Result<std::vector<BatchPtr>> Route(const BatchPtr& batch) override {
    if (task_count_ == 1) return std::vector{batch};
    const auto rows = static_cast<int32_t>(batch->num_rows());
    const std::vector<uint64_t> hashes = HashKeys(ColumnsAt(*batch, columns_), rows);

    // Each task has room for every row, so that one pass without a branch is enough. Room that is
    // never written takes no memory.
    if (rows > room_) {
      room_ = rows;
      selections_ = std::make_unique_for_overwrite<int32_t[]>(room_ * task_count_);
    }
    const auto start_of = [&](int64_t task) { return selections_.get() + task * room_; };
    std::vector<int32_t*> ends;
    for (int task = 0; task < task_count_; ++task) ends.push_back(start_of(task));
    const int task_count = task_count_;
    for (int32_t row = 0; row < rows; ++row) {
      *ends[TaskOfKeyGroup(KeyGroupOf(hashes[row]), task_count)]++ = row;
    }

    std::vector<BatchPtr> parts(task_count_);
    for (int task = 0; task < task_count_; ++task) {
      const std::span<const int32_t> selection(start_of(task), ends[task]);
      if (selection.empty()) continue;
      ARROW_ASSIGN_OR_RAISE(parts[task], SelectRows(batch, selection));
    }
    return parts;
  }

 private:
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
