#include "operators/over/over.h"

#include <arrow/api.h>

#include <ranges>

#include "operators/over/sorted_partitions.h"
#include "operators/sort/row_sorter.h"
#include "operators/spill/hash_partitions.h"
#include "operators/spill/restored_order.h"
#include "operators/spill/spilling_operator.h"
#include "types/key_table.h"
#include "types/row_store.h"

namespace inlet {
namespace {

/// This is about what a column adds to a row's sort key, unless it has long values.
constexpr int64_t kSortKeyBytesPerColumn = 16;

/// The rows are sorted by the slot of their partition, which is shorter than its key, and then by
/// the order. The calls are evaluated for about a batch of whole partitions at a time.
class OverAggregate : public HoldingOperator {
 public:
  OverAggregate(OverSpec spec, const OperatorContext& context, SpillLevel level = {})
      : spec_(std::move(spec)), context_(context), level_(level) {}

  Status Push(int /*input*/, const BatchPtr& rows) override {
    ARROW_ASSIGN_OR_RAISE(const std::vector<Slot> slots,
                          keys_.Add(ColumnsAt(*rows, spec_.partition), rows->num_rows()));
    slots_.insert(slots_.end(), slots.begin(), slots.end());
    return rows_.Add(rows);
  }

  Status OnEndOfInput(int /*input*/) override {
    ARROW_RETURN_NOT_OK(rows_.Finish());
    if (spec_.latest_first) NumberPartitionsFromTheEnd();
    sizes_.resize(keys_.size());
    for (const Slot slot : slots_) ++sizes_[slot];
    sorter_.emplace(SortKeys(), spec_.latest_first);
    keys_ = {};
    slots_ = std::vector<Slot>();
    return Status::OK();
  }

  Result<BatchPtr> Pull() override {
    if (current_) {
      ARROW_ASSIGN_OR_RAISE(BatchPtr rows, current_->Next(context_.batch_rows));
      if (rows) return rows;
    }
    std::vector<int64_t> sizes;
    int64_t rows = 0;
    for (; next_slot_ < sizes_.size() && rows < context_.batch_rows; ++next_slot_) {
      rows += sizes.emplace_back(sizes_[next_slot_]);
    }
    if (rows == 0) return nullptr;
    current_.emplace(rows_, spec_, sorter_->Next(rows), sizes);
    ARROW_RETURN_NOT_OK(current_->EvaluateCalls());
    return current_->Next(context_.batch_rows);
  }

  int64_t memory_bytes() const override {
    if (sorter_) return rows_.memory_bytes() + sorter_->memory_bytes();
    const int64_t key_bytes = sizeof(Slot) + kSortKeyBytesPerColumn * spec_.order.size();
    return rows_.memory_bytes() + keys_.memory_bytes() + slots_.capacity() * sizeof(Slot) +
           rows_.size() * (RowSorter::kBytesPerRow + key_bytes);
  }
  bool can_hand_over() const override { return keys_.size() > 1 && level_.can_split(); }

  Result<Successor> HandOver() override {
    ARROW_RETURN_NOT_OK(rows_.Finish());
    if (!MustRestoreOrder(context_, level_)) return Successor{.instance = RunOnDisk(spec_)};
    // One more call finds the number of the row that gives each partition its place.
    const int number = rows_.chunks().front()->num_columns();
    OverSpec spec = spec_;
    spec.calls.push_back(
        {.aggregate = {.reduction = spec.latest_first ? Reduction::kMax : Reduction::kMin,
                       .argument = number,
                       .type = RowNumberField().type}});
    const int place = number + static_cast<int>(spec.calls.size());
    RestoredOrderSpec restored{.order = {{.column = place, .descending = spec.latest_first}},
                               .dropped = {number, place}};
    ARROW_ASSIGN_OR_RAISE(auto over, RestoreOrder(RunOnDisk(spec), std::move(restored), context_));
    return Successor{.instance = std::move(over)};
  }

  Result<BatchPtr> NextHeldRows() override {
    return next_chunk_ < rows_.chunks().size() ? rows_.chunks()[next_chunk_++] : nullptr;
  }

 private:
  std::unique_ptr<Operator> RunOnDisk(const OverSpec& spec) const {
    const auto make = [spec, context = context_](SpillLevel level) {
      return SpillWhenFull(std::make_unique<OverAggregate>(spec, context, level), context);
    };
    return MakeHashPartitions({spec.partition}, level_, make, context_);
  }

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
  OperatorContext context_;
  SpillLevel level_;

  RowStore rows_;
  size_t next_chunk_ = 0;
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
    return SpillWhenFull(std::make_unique<OverAggregate>(spec, context), context);
  };
}

}  // namespace inlet
