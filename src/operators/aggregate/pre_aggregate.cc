#include <arrow/api.h>

#include <numeric>

#include "functions/aggregates/accumulator_set.h"
#include "operators/aggregate/group_aggregate.h"
#include "types/rows.h"
#include "types/take.h"

namespace inlet {
namespace {

/// A pre-aggregate gives the keys, a column for each call, and the number of rows.
class PreAggregate : public Transform {
 public:
  PreAggregate(Fields input, std::vector<int> keys, std::vector<AggregateCall> calls)
      : input_(std::move(input)), keys_(std::move(keys)), calls_(std::move(calls)) {}

  Result<BatchPtr> Apply(const BatchPtr& batch) const override {
    KeyTable table;
    ARROW_ASSIGN_OR_RAISE(const auto slots, table.Add(ColumnsAt(*batch, keys_), batch->num_rows()));
    std::vector<int64_t> counts(table.size());
    std::vector<int32_t> examples(table.size());
    for (int32_t row = 0; row < std::ssize(slots); ++row) {
      ++counts[slots[row]];
      examples[slots[row]] = row;
    }
    arrow::ArrayVector columns;
    for (const int key : keys_) {
      ARROW_ASSIGN_OR_RAISE(columns.emplace_back(), TakeValues(*batch->column(key), examples));
    }
    const std::vector<Slot> groups = SlotRange(0, table.size());
    for (const AggregateCall& call : calls_) {
      AccumulatorSet accumulator({call}, input_);
      accumulator.Resize(table.size());
      ARROW_RETURN_NOT_OK(accumulator.Add(slots, *batch));
      // A sum of decimals stays wide, since it may pass 38 digits and come back.
      ARROW_ASSIGN_OR_RAISE(const arrow::ArrayVector values, call.reduction == Reduction::kSum
                                                                 ? accumulator.Partials(groups)
                                                                 : accumulator.Results(groups));
      columns.push_back(values.front());
    }
    columns.push_back(std::make_shared<arrow::Int64Array>(
        table.size(), arrow::Buffer::FromVector(std::move(counts))));
    // The keys keep their names, for the warning about a late row.
    std::vector<std::string> names;
    for (const int key : keys_) names.push_back(batch->column_name(key));
    while (names.size() + 1 < columns.size())
      names.push_back(fmt::format("EXPR${}", names.size() - keys_.size()));
    names.emplace_back("rows");
    return MakeBatch(table.size(), std::move(columns))->RenameColumns(names);
  }

 private:
  Fields input_;
  std::vector<int> keys_;
  std::vector<AggregateCall> calls_;
};

}  // namespace

TransformPtr MakePreAggregate(StreamAggregates& aggregates, std::vector<int>& also_by) {
  KeyedInput& input = aggregates.input;
  std::vector<int> keys = input.key;
  keys.insert(keys.end(), also_by.begin(), also_by.end());
  auto transform = std::make_shared<PreAggregate>(input.columns, keys, aggregates.calls);

  input.columns = KeyedInput{.columns = input.columns, .key = keys}.KeyColumns();
  std::iota(input.key.begin(), input.key.end(), 0);
  std::iota(also_by.begin(), also_by.end(), std::ssize(input.key));
  for (AggregateCall& call : aggregates.calls) {
    call.argument = static_cast<int>(input.columns.size());
    call.filter.reset();
    input.columns.push_back({"", call.type});
  }
  aggregates.row_count = input.columns.size();
  input.columns.push_back({"", Type::Of(TypeId::kBigInt)});
  return transform;
}

}  // namespace inlet
