#include "operators/spill/distinct_split.h"

#include <arrow/api.h>

#include <algorithm>
#include <numeric>

#include "functions/aggregates/accumulators.h"
#include "operators/spill/spilling_operator.h"
#include "types/take.h"

namespace inlet {
namespace {

class DistinctSplit : public Operator {
 public:
  DistinctSplit(size_t key_count, int64_t batch_rows)
      : key_count_(key_count), batch_rows_(batch_rows) {}

  Status Prepare(AggregateSpec spec, const PlainAggregateFactory& make) {
    AggregateSpec pairs{.keys = std::vector<int>(key_count_ + 1), .phase = AggregatePhase::kGlobal};
    std::iota(pairs.keys.begin(), pairs.keys.end(), 0);
    for (AggregateCall& call : spec.calls) {
      const bool is_distinct = std::exchange(call.distinct, false);
      const ArrowTypePtr argument = ToArrow(spec.input[call.argument].type);
      AccumulatorPtr plain = MakeAccumulator(call, argument);
      ARROW_ASSIGN_OR_RAISE(const ArrayPtr no_values, arrow::MakeEmptyArray(argument));
      ARROW_ASSIGN_OR_RAISE(const ArrayPtr no_partials, plain->PartialsOfValues(no_values));
      partial_types_.push_back(no_partials->type());
      if (!is_distinct) continue;
      // The order decides how a sum is rounded, and which zero is the least.
      const bool keeps_order = DependsOnOrder(call) || arrow::is_floating(ToArrow(call.type)->id());
      branches_.push_back({.call = partial_types_.size() - 1,
                           .plain = std::move(plain),
                           .pairs = make(pairs, keeps_order)});
    }
    groups_ = make(std::move(spec), /*keeps_order=*/false);
    return Status::OK();
  }

  Status Push(int /*input*/, const BatchPtr& partials) override {
    const int64_t rows = partials->num_rows();
    arrow::ArrayVector columns = partials->columns();
    keys_ = MakeBatch(rows, {columns.begin(), columns.begin() + key_count_});
    for (Branch& branch : branches_) {
      ArrayPtr& lists = columns[key_count_ + branch.call];
      ARROW_ASSIGN_OR_RAISE(branch.pending, FlattenPartials(SlotRange(0, rows), *lists));
      branch.pushed = 0;
      ARROW_ASSIGN_OR_RAISE(lists, arrow::MakeArrayOfNull(partial_types_[branch.call], rows));
    }
    return groups_->Push(0, MakeBatch(rows, std::move(columns)));
  }

  Status OnEndOfInput(int /*input*/) override {
    has_ended_ = true;
    return Status::OK();
  }

  Result<BatchPtr> Pull() override {
    ARROW_ASSIGN_OR_RAISE(BatchPtr results, groups_->Pull());
    if (results) return results;
    for (Branch& branch : branches_) {
      ARROW_ASSIGN_OR_RAISE(const bool has_worked, Advance(branch));
      if (has_worked) return CallAgain();
    }
    if (!has_ended_ || branches_.empty()) return nullptr;
    branches_.clear();
    ARROW_RETURN_NOT_OK(groups_->OnEndOfInput(0));
    return CallAgain();
  }

 private:
  /// A branch finds the distinct values of one call.
  struct Branch {
    size_t call = 0;
    AccumulatorPtr plain;
    /// This groups by the keys and the value. It is null once it has given all.
    std::unique_ptr<Operator> pairs;
    bool has_ended = false;
    /// These are the values of the batch in hand, each with its row.
    SlotElements pending;
    size_t pushed = 0;
  };

  /// Takes one step, or returns false if there is none for now.
  Result<bool> Advance(Branch& branch) {
    if (!branch.pairs) return false;
    ARROW_ASSIGN_OR_RAISE(const BatchPtr pairs, branch.pairs->Pull());
    if (pairs) {
      if (pairs->num_rows() > 0) ARROW_RETURN_NOT_OK(AddToGroups(branch, *pairs));
    } else if (branch.pushed < branch.pending.slots.size()) {
      ARROW_RETURN_NOT_OK(PushPending(branch));
    } else if (!has_ended_) {
      branch.pending = {};
      return false;
    } else if (!std::exchange(branch.has_ended, true)) {
      ARROW_RETURN_NOT_OK(branch.pairs->OnEndOfInput(0));
    } else {
      branch.pairs.reset();
    }
    return true;
  }

  Status PushPending(Branch& branch) const {
    const Slots rest = Slots(branch.pending.slots).subspan(branch.pushed);
    const Slots rows = rest.first(std::min(std::ssize(rest), batch_rows_));
    ARROW_ASSIGN_OR_RAISE(const BatchPtr keys, TakeRows(*keys_, rows));
    // The partial of a DISTINCT lists each value with its count.
    const auto& counted = static_cast<const arrow::StructArray&>(*branch.pending.elements);
    const ArrayPtr values = counted.field(0)->Slice(branch.pushed, rows.size());
    branch.pushed += rows.size();
    return branch.pairs->Push(0, AppendColumns(*keys, {values}));
  }

  Status AddToGroups(const Branch& branch, const arrow::RecordBatch& pairs) const {
    arrow::ArrayVector columns = pairs.columns();
    columns.pop_back();
    for (size_t call = 0; call < partial_types_.size(); ++call) {
      ARROW_ASSIGN_OR_RAISE(columns.emplace_back(),
                            call == branch.call
                                ? branch.plain->PartialsOfValues(pairs.columns().back())
                                : arrow::MakeArrayOfNull(partial_types_[call], pairs.num_rows()));
    }
    return groups_->Push(0, MakeBatch(pairs.num_rows(), std::move(columns)));
  }

  size_t key_count_;
  int64_t batch_rows_;
  /// These are the types of the calls' partials without DISTINCT.
  arrow::DataTypeVector partial_types_;
  std::vector<Branch> branches_;
  std::unique_ptr<Operator> groups_;
  /// These are the keys of the batch in hand.
  BatchPtr keys_;
  bool has_ended_ = false;
};

}  // namespace

Result<std::unique_ptr<Operator>> MakeDistinctSplit(AggregateSpec spec,
                                                    const PlainAggregateFactory& make,
                                                    const OperatorContext& context) {
  auto split = std::make_unique<DistinctSplit>(spec.keys.size(), context.batch_rows);
  ARROW_RETURN_NOT_OK(split->Prepare(std::move(spec), make));
  return split;
}

}  // namespace inlet
