#include <arrow/api.h>

#include "operators/acero_plan.h"
#include "operators/cursor.h"
#include "operators/reduction.h"
#include "operators/row_keys.h"

namespace inlet {
namespace {

/// One call: what Acero is given for it, and what becomes of Acero's answer. Acero adds up, counts
/// and compares values itself. For the other reductions, which take any type, it reduces the
/// numbers of the rows, and the values are kept here.
class GroupReducer {
 public:
  explicit GroupReducer(AggregateCall call) : call_(std::move(call)) {}

  const char* function() const {
    switch (call_.reduction) {
      case Reduction::kCount:
        return "hash_count";
      case Reduction::kSum:
        return sums_floats() ? "hash_min" : "hash_sum";
      case Reduction::kMin:
      case Reduction::kFirst:
        return "hash_min";
      case Reduction::kMax:
      case Reduction::kLast:
        return "hash_max";
      default:
        return "hash_list";
    }
  }

  Result<ArrayPtr> Prepare(const arrow::RecordBatch& batch, const arrow::ArrayVector& keys) {
    ArrayPtr values = batch.column(call_.argument);
    if (reduces_row_numbers()) {
      ARROW_ASSIGN_OR_RAISE(RowNumbers rows, Select(batch, keys, kept_rows_));
      kept_.push_back(values);
      kept_rows_ += values->length();
      if (!is_collection()) return ToArray(rows);
      return std::make_shared<arrow::Int64Array>(values->length(),
                                                 arrow::Buffer::FromVector(std::move(rows)));
    }
    if (call_.filter || call_.distinct) {
      ARROW_ASSIGN_OR_RAISE(const RowNumbers rows, Select(batch, keys, 0));
      ARROW_ASSIGN_OR_RAISE(values, TakeValues(values, rows));
    }
    if (sums_floats()) return AddFloats(static_cast<const arrow::FloatArray&>(*values), keys);
    if (call_.reduction == Reduction::kSum) return WidenAddends(values);
    // Acero has no minimum of durations.
    return values->type_id() == arrow::Type::DURATION ? values->View(arrow::int64()) : values;
  }

  Result<ArrayPtr> Complete(const ArrayPtr& reduced) const {
    if (sums_floats()) {
      const arrow::FloatArray sums(std::ssize(float_sums_), arrow::Buffer::Wrap(float_sums_));
      return arrow::compute::Take(sums, *reduced);
    }
    if (call_.reduction == Reduction::kSum) return NarrowSums(reduced, call_.type);
    if (!reduces_row_numbers()) return reduced->View(ToArrow(call_.type));
    ARROW_ASSIGN_OR_RAISE(const ArrayPtr values, arrow::Concatenate(kept_));
    if (!is_collection()) return arrow::compute::Take(*values, *reduced);
    const auto& groups = static_cast<const arrow::ListArray&>(*reduced);
    const auto* rows = groups.values()->data()->GetValues<int64_t>(1);
    RowLists lists;
    for (int64_t group = 0; group < groups.length(); ++group) {
      std::remove_copy(rows + groups.value_offset(group), rows + groups.value_offset(group + 1),
                       std::back_inserter(lists.rows), kNoRow);
      lists.ends.push_back(std::ssize(lists.rows));
    }
    return GatherCollections(call_, values, lists);
  }

  Result<ArrayPtr> OfNoRows() const {
    ARROW_ASSIGN_OR_RAISE(const auto builder, arrow::MakeBuilder(ToArrow(call_.type)));
    const bool has_value =
        call_.reduction == Reduction::kCount || call_.reduction == Reduction::kMultiset;
    ARROW_RETURN_NOT_OK(has_value ? builder->AppendEmptyValue() : builder->AppendNull());
    return builder->Finish();
  }

 private:
  bool reduces_row_numbers() const { return call_.reduction >= Reduction::kFirst; }
  bool is_collection() const { return call_.reduction >= Reduction::kList; }

  bool sums_floats() const {
    return call_.reduction == Reduction::kSum && call_.type.id == TypeId::kFloat;
  }

  /// Flink rounds a sum of FLOATs at each step, and Acero does not. Gives where each row's sum is.
  Result<ArrayPtr> AddFloats(const arrow::FloatArray& values, const arrow::ArrayVector& keys) {
    ARROW_ASSIGN_OR_RAISE(RowNumbers groups, float_groups_.Add(keys, values.length()));
    float_sums_.resize(float_groups_.size());
    for (int64_t row = 0; row < values.length(); ++row) {
      if (values.IsValid(row)) {
        float_sums_[groups[row]] += values.Value(row);
      } else {
        groups[row] = kNoRow;
      }
    }
    return ToArray(groups);
  }

  /// For each row, its number from `first` if it counts, else kNoRow.
  Result<RowNumbers> Select(const arrow::RecordBatch& batch, arrow::ArrayVector keys,
                            int64_t first) {
    const std::vector<bool> counted = CountedRows(call_, batch);
    RowNumbers ids;
    if (call_.distinct) {
      keys.push_back(batch.column(call_.argument));
      ARROW_ASSIGN_OR_RAISE(ids, distinct_.Add(keys, batch.num_rows()));
      seen_.resize(distinct_.size());
    }
    RowNumbers rows(batch.num_rows(), kNoRow);
    for (int64_t row = 0; row < batch.num_rows(); ++row) {
      if (!counted[row] || (call_.distinct && seen_[ids[row]])) continue;
      if (call_.distinct) seen_[ids[row]] = true;
      rows[row] = first + row;
    }
    return rows;
  }

  AggregateCall call_;
  RowKeys distinct_;
  std::vector<bool> seen_;
  arrow::ArrayVector kept_;
  int64_t kept_rows_ = 0;
  RowKeys float_groups_;
  std::vector<float> float_sums_;
};

class Aggregator : public Collector {
 public:
  Aggregator(std::vector<int> keys, const std::vector<AggregateCall>& calls)
      : keys_(std::move(keys)), call_count_(calls.size()) {
    for (const AggregateCall& call : calls) reducers_.emplace_back(call);
  }

  Status Add(const BatchPtr& batch) override {
    ARROW_ASSIGN_OR_RAISE(const arrow::ArrayVector keys, HashableKeys(*batch));
    if (!plan_) PlanKeyColumns(*batch, keys);
    arrow::ArrayVector columns = keys;
    for (GroupReducer& reducer : reducers_) {
      ARROW_ASSIGN_OR_RAISE(columns.emplace_back(), reducer.Prepare(*batch, keys));
    }
    const BatchPtr input = MakeBatch(batch->num_rows(), std::move(columns));
    if (!plan_) {
      std::vector<const char*> functions;
      for (const GroupReducer& reducer : reducers_) functions.push_back(reducer.function());
      ARROW_ASSIGN_OR_RAISE(plan_, AceroPlan::GroupBy(input->schema(), key_count(), functions));
    }
    return plan_->Push(*input);
  }

  Result<BatchPtr> Finish() override {
    if (!plan_) return keys_.empty() ? RowOfNoInput() : BatchPtr();
    ARROW_ASSIGN_OR_RAISE(const BatchPtr groups, plan_->Finish());
    arrow::ArrayVector columns = groups->columns();
    for (size_t index = 0; index < reducers_.size(); ++index) {
      ArrayPtr& column = columns[key_count() + index];
      ARROW_ASSIGN_OR_RAISE(column, reducers_[index].Complete(column));
    }
    arrow::ArrayVector result;
    for (const size_t column : key_columns_) result.push_back(columns[column]);
    std::copy_n(columns.begin() + key_count(), call_count_, std::back_inserter(result));
    return MakeBatch(groups->num_rows(), std::move(result));
  }

 private:
  /// Without keys, a constant stands in, so that there is one way to aggregate.
  int key_count() const { return std::max(1, static_cast<int>(keys_.size())); }

  Result<arrow::ArrayVector> HashableKeys(const arrow::RecordBatch& batch) const {
    arrow::ArrayVector keys = ColumnsAt(batch, keys_);
    for (ArrayPtr& key : keys) {
      ARROW_ASSIGN_OR_RAISE(key, HashableKey(key));
    }
    if (keys.empty()) {
      ARROW_ASSIGN_OR_RAISE(keys.emplace_back(),
                            arrow::MakeArrayFromScalar(arrow::Int8Scalar(0), batch.num_rows()));
    }
    return keys;
  }

  /// A key that is hashed in another form is read back from its group's first row.
  void PlanKeyColumns(const arrow::RecordBatch& batch, const arrow::ArrayVector& hashed) {
    for (size_t index = 0; index < keys_.size(); ++index) {
      if (hashed[index]->type_id() == batch.column(keys_[index])->type_id()) {
        key_columns_.push_back(index);
        continue;
      }
      key_columns_.push_back(keys_.size() + reducers_.size());
      reducers_.emplace_back(AggregateCall{
          .reduction = Reduction::kFirst, .argument = keys_[index], .keeps_nulls = true});
    }
  }

  Result<BatchPtr> RowOfNoInput() const {
    arrow::ArrayVector columns;
    for (const GroupReducer& reducer : reducers_) {
      ARROW_ASSIGN_OR_RAISE(columns.emplace_back(), reducer.OfNoRows());
    }
    return MakeBatch(1, std::move(columns));
  }

  std::vector<int> keys_;
  size_t call_count_;
  std::vector<GroupReducer> reducers_;
  std::vector<size_t> key_columns_;
  std::unique_ptr<AceroPlan> plan_;
};

}  // namespace

BoundedQuery AggregateRows(BoundedQuery input, std::vector<int> keys,
                           std::vector<AggregateCall> calls) {
  return Collect(std::move(input), [keys = std::move(keys), calls = std::move(calls)] {
    return std::make_unique<Aggregator>(keys, calls);
  });
}

}  // namespace inlet
