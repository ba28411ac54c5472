#include "operators/aggregate/aggregate.h"

#include <arrow/api.h>

#include <algorithm>
#include <numeric>

#include "base/memory_budget.h"
#include "functions/aggregates/accumulator_set.h"
#include "operators/spill/distinct_split.h"
#include "operators/spill/hash_partitions.h"
#include "operators/spill/restored_order.h"
#include "operators/spill/spill_file.h"
#include "operators/spill/spilling_operator.h"
#include "types/key_table.h"
#include "types/rows.h"

namespace inlet {
namespace {

/// A local aggregate gives its groups away at either size, which keeps it in the CPU's cache.
constexpr int64_t kMostLocalGroups = 128 * 1024;
constexpr int64_t kMostLocalBytes = 32 * 1024 * 1024;
/// With fewer rows for each group than this, aggregating twice costs more than it saves.
constexpr int64_t kLeastRowsPerLocalGroup = 2;
/// After a poor try, this many times its rows are passed on before the next.
constexpr int64_t kPassedRowsPerTriedRow = 64;

BatchPtr KeysThenValues(int64_t rows, arrow::ArrayVector keys, const arrow::ArrayVector& values) {
  keys.insert(keys.end(), values.begin(), values.end());
  return MakeBatch(rows, std::move(keys));
}

/// Returns each row as a group of its own, in the form that kLocal gives.
Result<BatchPtr> GroupsOfRows(const AccumulatorSet& accumulators, const std::vector<int>& keys,
                              const arrow::RecordBatch& rows) {
  ARROW_ASSIGN_OR_RAISE(const auto partials, accumulators.PartialsOfRows(rows));
  return KeysThenValues(rows.num_rows(), ColumnsAt(rows, keys), partials);
}

/// A group table holds keys and their accumulators, and then gives each group once.
class GroupTable {
 public:
  explicit GroupTable(const AggregateSpec& spec)
      : spec_(spec), accumulators_(spec.calls, spec.input) {}

  Status Add(const arrow::RecordBatch& rows) {
    ARROW_ASSIGN_OR_RAISE(const auto slots, AddKeys(ColumnsAt(rows, spec_.keys), rows.num_rows()));
    return accumulators_.Add(slots, rows);
  }

  Status Merge(const arrow::RecordBatch& partials) {
    const arrow::ArrayVector& columns = partials.columns();
    const auto keys_end = columns.begin() + std::ssize(spec_.keys);
    ARROW_ASSIGN_OR_RAISE(const auto slots,
                          AddKeys({columns.begin(), keys_end}, partials.num_rows()));
    return accumulators_.Merge(slots, {keys_end, columns.end()});
  }

  Result<std::vector<Slot>> AddKeys(const arrow::ArrayVector& keys, int64_t rows) {
    ARROW_ASSIGN_OR_RAISE(std::vector<Slot> slots, keys_.Add(keys, rows));
    accumulators_.Resize(keys_.size());
    return slots;
  }

  enum class Form { kPartials, kResults };

  /// Returns the next groups, or null after the last.
  Result<BatchPtr> Next(int64_t most, Form form) {
    const std::vector<Slot> slots = SlotRange(given_, std::min(most, size() - given_));
    if (slots.empty()) return nullptr;
    given_ += std::ssize(slots);
    ARROW_ASSIGN_OR_RAISE(arrow::ArrayVector keys, keys_.Keys(slots));
    ARROW_ASSIGN_OR_RAISE(const arrow::ArrayVector values, form == Form::kPartials
                                                               ? accumulators_.Partials(slots)
                                                               : accumulators_.Results(slots));
    return KeysThenValues(std::ssize(slots), std::move(keys), values);
  }

  const AccumulatorSet& accumulators() const { return accumulators_; }
  int64_t size() const { return keys_.size(); }
  int64_t memory_bytes() const { return keys_.memory_bytes() + accumulators_.memory_bytes(); }

 private:
  const AggregateSpec& spec_;
  KeyTable keys_;
  AccumulatorSet accumulators_;
  int64_t given_ = 0;
};

std::unique_ptr<Operator> MakeHashAggregate(AggregateSpec spec, const OperatorContext& context,
                                            SpillLevel level, bool keeps_order);

/// A hash aggregate hands its groups over as partials, and each later row as a partial of its own.
/// So every group still gets its values one by one, in their order.
class HashAggregate : public HoldingOperator {
 public:
  HashAggregate(AggregateSpec spec, const OperatorContext& context, SpillLevel level,
                bool keeps_order)
      : spec_(std::move(spec)), context_(context), level_(level), keeps_order_(keeps_order) {}

  Status Push(int /*input*/, const BatchPtr& rows) override {
    return spec_.phase == AggregatePhase::kGlobal ? groups_.Merge(*rows) : groups_.Add(*rows);
  }

  Status OnEndOfInput(int /*input*/) override {
    has_ended_ = true;
    return spec_.keys.empty() ? groups_.AddKeys({}, 1).status() : Status::OK();
  }

  Result<BatchPtr> Pull() override {
    return has_ended_ ? groups_.Next(context_.batch_rows, GroupTable::Form::kResults) : BatchPtr();
  }

  // Handing over copies all the distinct values of a group at once, so there must be room for that.
  int64_t memory_bytes() const override {
    const int64_t bytes = groups_.memory_bytes();
    return has_distinct() ? bytes + bytes / std::max<int64_t>(groups_.size(), 1) : bytes;
  }

  bool can_hand_over() const override {
    return has_distinct() || (groups_.size() > 1 && level_.can_split());
  }

  Result<Successor> HandOver() override {
    Successor successor;
    ARROW_ASSIGN_OR_RAISE(successor.instance, keeps_order_ ? MergeInOrder() : MergeOnDisk(spec_));
    if (spec_.phase == AggregatePhase::kGlobal) return successor;
    successor.convert = [accumulators = std::make_shared<AccumulatorSet>(spec_.calls, spec_.input),
                         keys = spec_.keys](const arrow::RecordBatch& rows) {
      return GroupsOfRows(*accumulators, keys, rows);
    };
    return successor;
  }

  Result<BatchPtr> NextHeldRows() override {
    return groups_.Next(RowsPerSpillStep(context_, groups_.size(), memory_bytes()),
                        GroupTable::Form::kPartials);
  }

 private:
  bool has_distinct() const { return std::ranges::any_of(spec_.calls, &AggregateCall::distinct); }

  Result<std::unique_ptr<Operator>> MergeOnDisk(AggregateSpec spec) const {
    spec.phase = AggregatePhase::kGlobal;
    if (has_distinct()) {
      const auto make = [this](AggregateSpec plain, bool keeps_order) {
        return MakeHashAggregate(std::move(plain), context_, level_, keeps_order);
      };
      return MakeDistinctSplit(std::move(spec), make, context_);
    }
    std::vector<int> keys(spec.keys.size());
    std::iota(keys.begin(), keys.end(), 0);
    const auto make = [spec = std::move(spec), context = context_](SpillLevel level) {
      return MakeHashAggregate(spec, context, level, /*keeps_order=*/false);
    };
    return MakeHashPartitions({keys}, level_, make, context_);
  }

  /// Sorts the groups by one more call, which finds the number of their first row.
  Result<std::unique_ptr<Operator>> MergeInOrder() const {
    AggregateSpec spec = spec_;
    const auto first_row = static_cast<int>(spec.keys.size() + spec.calls.size());
    spec.calls.push_back({.reduction = Reduction::kMin,
                          .argument = static_cast<int>(spec.input.size()),
                          .type = RowNumberField().type});
    spec.input.push_back(RowNumberField());
    ARROW_ASSIGN_OR_RAISE(auto merge, MergeOnDisk(std::move(spec)));
    return RestoreOrder(std::move(merge), {.order = {{first_row}}, .dropped = {first_row}},
                        context_);
  }

  AggregateSpec spec_;
  OperatorContext context_;
  SpillLevel level_;
  bool keeps_order_;
  GroupTable groups_{spec_};
  bool has_ended_ = false;
};

std::unique_ptr<Operator> MakeHashAggregate(AggregateSpec spec, const OperatorContext& context,
                                            SpillLevel level, bool keeps_order) {
  return SpillWhenFull(
      std::make_unique<HashAggregate>(std::move(spec), context, level, keeps_order), context);
}

class LocalAggregate : public Operator {
 public:
  LocalAggregate(AggregateSpec spec, const OperatorContext& context)
      : spec_(std::move(spec)),
        batch_rows_(context.batch_rows),
        memory_(context.memory, MemoryReservation::Kind::kSpillable) {}

  Status Push(int /*input*/, const BatchPtr& rows) override {
    if (rows_to_pass_ > 0) return Pass(*rows);
    ARROW_RETURN_NOT_OK(groups_->Add(*rows));
    rows_added_ += rows->num_rows();
    memory_.Resize(groups_->memory_bytes());
    is_flushing_ = groups_->size() >= kMostLocalGroups ||
                   memory_.bytes() >= std::min(kMostLocalBytes, memory_.allowance());
    if (is_flushing_ && rows_added_ < kLeastRowsPerLocalGroup * groups_->size()) {
      rows_to_pass_ = kPassedRowsPerTriedRow * rows_added_;
    }
    return Status::OK();
  }

  Status OnEndOfInput(int /*input*/) override {
    is_flushing_ = true;
    return Status::OK();
  }

  Result<BatchPtr> Pull() override {
    if (!is_flushing_) return std::exchange(passed_, nullptr);
    ARROW_ASSIGN_OR_RAISE(BatchPtr partials,
                          groups_->Next(batch_rows_, GroupTable::Form::kPartials));
    if (partials) return partials;
    groups_ = std::make_unique<GroupTable>(spec_);
    memory_.Resize(0);
    rows_added_ = 0;
    is_flushing_ = false;
    return nullptr;
  }

 private:
  Status Pass(const arrow::RecordBatch& rows) {
    rows_to_pass_ -= rows.num_rows();
    ARROW_ASSIGN_OR_RAISE(passed_, GroupsOfRows(groups_->accumulators(), spec_.keys, rows));
    return Status::OK();
  }

  AggregateSpec spec_;
  int64_t batch_rows_;
  MemoryReservation memory_;
  std::unique_ptr<GroupTable> groups_ = std::make_unique<GroupTable>(spec_);
  int64_t rows_added_ = 0;
  bool is_flushing_ = false;
  int64_t rows_to_pass_ = 0;
  BatchPtr passed_;
};

}  // namespace

OperatorFactory MakeAggregate(AggregateSpec spec) {
  return [spec = std::move(spec)](const OperatorContext& context) -> std::unique_ptr<Operator> {
    if (spec.phase == AggregatePhase::kLocal)
      return std::make_unique<LocalAggregate>(spec, context);
    return MakeHashAggregate(spec, context, {}, MustRestoreOrder(context, {}));
  };
}

bool CanAggregateLocally(const std::vector<AggregateCall>& calls) {
  // The partial of a DISTINCT holds its values, so it would hardly be smaller than the rows.
  return std::ranges::none_of(
      calls, [](const AggregateCall& call) { return call.distinct || DependsOnOrder(call); });
}

}  // namespace inlet
