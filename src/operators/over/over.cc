#include "operators/over/over.h"

#include <arrow/api.h>

#include <ranges>

#include "base/memory_budget.h"
#include "operators/over/sorted_partitions.h"
#include "operators/sort/row_sorter.h"
#include "types/key_table.h"
#include "types/row_store.h"

namespace inlet {
namespace {

/// The rows are sorted by the slot of their partition, which is shorter than its key, and then by
/// the order. The calls are evaluated for about a batch of whole partitions at a time.
class OverAggregate : public Operator {
 public:
  OverAggregate(OverSpec spec, const OperatorContext& context)
      : spec_(std::move(spec)),
        batch_rows_(context.batch_rows),
        memory_(context.memory, MemoryReservation::Kind::kPinned) {}

  Status Push(int /*input*/, const BatchPtr& rows) override {
    ARROW_ASSIGN_OR_RAISE(const std::vector<Slot> slots,
                          keys_.Add(ColumnsAt(*rows, spec_.partition), rows->num_rows()));
    slots_.insert(slots_.end(), slots.begin(), slots.end());
    ARROW_RETURN_NOT_OK(rows_.Add(rows));
    memory_.Resize(rows_.memory_bytes() + keys_.memory_bytes() + slots_.capacity() * sizeof(Slot));
    return Status::OK();
  }

  Status OnEndOfInput(int /*input*/) override {
    ARROW_RETURN_NOT_OK(rows_.Finish());
    if (spec_.latest_first) NumberPartitionsFromTheEnd();
    sizes_.resize(keys_.size());
    for (const Slot slot : slots_) ++sizes_[slot];
    sorter_.emplace(SortKeys(), spec_.latest_first);
    keys_ = {};
    slots_ = std::vector<Slot>();
    memory_.Resize(rows_.memory_bytes() + sorter_->memory_bytes());
    return Status::OK();
  }

  Result<BatchPtr> Pull() override {
    if (current_) {
      ARROW_ASSIGN_OR_RAISE(BatchPtr rows, current_->Next(batch_rows_));
      if (rows) return rows;
    }
    std::vector<int64_t> sizes;
    int64_t rows = 0;
    for (; next_slot_ < sizes_.size() && rows < batch_rows_; ++next_slot_) {
      rows += sizes.emplace_back(sizes_[next_slot_]);
    }
    if (rows == 0) return nullptr;
    current_.emplace(rows_, spec_, sorter_->Next(rows), sizes);
    ARROW_RETURN_NOT_OK(current_->EvaluateCalls());
    return current_->Next(batch_rows_);
  }

 private:
  void NumberPartitionsFromTheEnd() {
    std::vector<Slot> numbers(keys_.size(), kNoSlot);
    Slot next = 0;
    for (Slot& slot : std::views::reverse(slots_)) {
      if (numbers[slot] == kNoSlot) numbers[slot] = next++;
      slot = numbers[slot];
    }
  }

  std::vector<EncodedKeys> SortKeys() const {
    const arrow::Int32Array slots(std::ssize(slots_), arrow::Buffer::Wrap(slots_));
    std::vector<EncodedKeys> keys;
    for (const BatchPtr& chunk : rows_.chunks()) {
      std::vector<SortColumn> order = spec_.order;
      order.insert(order.begin(), {.column = chunk->num_columns()});
      const ArrayPtr part = slots.Slice(std::ssize(keys) * RowStore::kChunkRows, chunk->num_rows());
      keys.push_back(EncodeSortKeys(*AppendColumns(*chunk, {part}), order));
    }
    return keys;
  }

  OverSpec spec_;
  int64_t batch_rows_;
  MemoryReservation memory_;

  RowStore rows_;
  KeyTable keys_;
  /// The partition of each row.
  std::vector<Slot> slots_;

  /// The rows of each partition are counted once the input has ended.
  std::vector<int64_t> sizes_;
  std::optional<RowSorter> sorter_;
  size_t next_slot_ = 0;
  std::optional<SortedPartitions> current_;
};

}  // namespace

OperatorFactory MakeOver(OverSpec spec) {
  return [spec = std::move(spec)](const OperatorContext& context) {
    return std::make_unique<OverAggregate>(spec, context);
  };
}

}  // namespace inlet
