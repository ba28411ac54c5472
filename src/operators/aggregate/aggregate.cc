#include "operators/aggregate/aggregate.h"

#include <arrow/api.h>

#include <algorithm>

#include "base/memory_budget.h"
#include "functions/aggregates/accumulator_set.h"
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

  /// Returns the next groups, or null after the last.
  Result<BatchPtr> Next(int64_t most) {
    const std::vector<Slot> slots = SlotRange(given_, std::min(most, size() - given_));
    if (slots.empty()) return nullptr;
    given_ += std::ssize(slots);
    ARROW_ASSIGN_OR_RAISE(arrow::ArrayVector keys, keys_.Keys(slots));
    ARROW_ASSIGN_OR_RAISE(const arrow::ArrayVector values, spec_.phase == AggregatePhase::kLocal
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

class HashAggregate : public Operator {
 public:
  HashAggregate(AggregateSpec spec, const OperatorContext& context)
      : spec_(std::move(spec)),
        batch_rows_(context.batch_rows),
        memory_(context.memory, MemoryReservation::Kind::kPinned) {}

  Status Push(int /*input*/, const BatchPtr& rows) override {
    const bool merges = spec_.phase == AggregatePhase::kGlobal;
    ARROW_RETURN_NOT_OK(merges ? groups_.Merge(*rows) : groups_.Add(*rows));
    memory_.Resize(groups_.memory_bytes());
    return Status::OK();
  }

  Status OnEndOfInput(int /*input*/) override {
    has_ended_ = true;
    return spec_.keys.empty() ? groups_.AddKeys({}, 1).status() : Status::OK();
  }

  Result<BatchPtr> Pull() override { return has_ended_ ? groups_.Next(batch_rows_) : BatchPtr(); }

 private:
  AggregateSpec spec_;
  int64_t batch_rows_;
  MemoryReservation memory_;
  GroupTable groups_{spec_};
  bool has_ended_ = false;
};

class LocalAggregate : public Operator {
 public:
  LocalAggregate(AggregateSpec spec, const OperatorContext& context)
      : spec_(std::move(spec)),
        batch_rows_(context.batch_rows),
        memory_(context.memory, MemoryReservation::Kind::kPinned) {}

  Status Push(int /*input*/, const BatchPtr& rows) override {
    if (rows_to_pass_ > 0) return Pass(*rows);
    ARROW_RETURN_NOT_OK(groups_->Add(*rows));
    rows_added_ += rows->num_rows();
    memory_.Resize(groups_->memory_bytes());
    is_flushing_ = groups_->size() >= kMostLocalGroups || memory_.bytes() >= kMostLocalBytes;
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
    ARROW_ASSIGN_OR_RAISE(BatchPtr partials, groups_->Next(batch_rows_));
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
    ARROW_ASSIGN_OR_RAISE(const auto partials, groups_->accumulators().PartialsOfRows(rows));
    passed_ = KeysThenValues(rows.num_rows(), ColumnsAt(rows, spec_.keys), partials);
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
    return std::make_unique<HashAggregate>(spec, context);
  };
}

bool CanAggregateLocally(const std::vector<AggregateCall>& calls) {
  // The partial of a DISTINCT holds its values, so it would hardly be smaller than the rows.
  return std::ranges::none_of(
      calls, [](const AggregateCall& call) { return call.distinct || DependsOnOrder(call); });
}

}  // namespace inlet
