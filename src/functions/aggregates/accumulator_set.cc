#include "functions/aggregates/accumulator_set.h"

#include <arrow/api.h>

#include "types/rows.h"
#include "types/take.h"

namespace inlet {

std::vector<bool> PassesFilter(const AggregateCall& call, const arrow::RecordBatch& rows) {
  std::vector<bool> passes(rows.num_rows(), true);
  if (!call.filter) return passes;
  const arrow::BooleanArray filter(rows.column_data(*call.filter));
  for (int64_t row = 0; row < filter.length(); ++row) {
    passes[row] = filter.IsValid(row) && filter.Value(row);
  }
  return passes;
}

AccumulatorSet::AccumulatorSet(std::vector<AggregateCall> calls, const Fields& input)
    : calls_(std::move(calls)) {
  for (const AggregateCall& call : calls_) {
    accumulators_.push_back(MakeAccumulator(call, ToArrow(input[call.argument].type)));
  }
}

void AccumulatorSet::Resize(int64_t slots) {
  for (const auto& accumulator : accumulators_) accumulator->Resize(slots);
}

Status AccumulatorSet::Add(Slots slots, const arrow::RecordBatch& rows) {
  for (size_t index = 0; index < calls_.size(); ++index) {
    ArrayPtr values = rows.column(calls_[index].argument);
    if (!calls_[index].filter) {
      ARROW_RETURN_NOT_OK(accumulators_[index]->Add(slots, values));
      continue;
    }
    const std::vector<bool> passes = PassesFilter(calls_[index], rows);
    std::vector<int32_t> kept_rows;
    std::vector<Slot> kept_slots;
    for (int32_t row = 0; row < rows.num_rows(); ++row) {
      if (!passes[row]) continue;
      kept_rows.push_back(row);
      kept_slots.push_back(slots[row]);
    }
    if (kept_rows.empty()) continue;
    ARROW_ASSIGN_OR_RAISE(values, TakeValues(*values, kept_rows));
    ARROW_RETURN_NOT_OK(accumulators_[index]->Add(kept_slots, values));
  }
  return Status::OK();
}

Status AccumulatorSet::Merge(Slots slots, std::span<const ArrayPtr> partials) {
  for (size_t index = 0; index < calls_.size(); ++index) {
    ARROW_RETURN_NOT_OK(accumulators_[index]->Merge(slots, partials[index]));
  }
  return Status::OK();
}

Result<arrow::ArrayVector> AccumulatorSet::Partials(Slots slots) const {
  arrow::ArrayVector columns;
  for (const auto& accumulator : accumulators_) {
    ARROW_ASSIGN_OR_RAISE(columns.emplace_back(), accumulator->Partials(slots));
  }
  return columns;
}

Result<arrow::ArrayVector> AccumulatorSet::Results(Slots slots) const {
  arrow::ArrayVector columns;
  for (const auto& accumulator : accumulators_) {
    ARROW_ASSIGN_OR_RAISE(columns.emplace_back(), accumulator->Results(slots));
  }
  return columns;
}

Result<arrow::ArrayVector> AccumulatorSet::PartialsOfRows(const arrow::RecordBatch& rows) const {
  arrow::ArrayVector columns;
  for (size_t index = 0; index < calls_.size(); ++index) {
    const ArrayPtr values = rows.column(calls_[index].argument);
    ARROW_ASSIGN_OR_RAISE(columns.emplace_back(), accumulators_[index]->PartialsOfValues(values));
    if (!calls_[index].filter) continue;
    const std::vector<bool> passes = PassesFilter(calls_[index], rows);
    RowNumbers kept(rows.num_rows());
    for (int64_t row = 0; row < rows.num_rows(); ++row) kept[row] = passes[row] ? row : kNoRow;
    ARROW_ASSIGN_OR_RAISE(columns.back(), TakeValues(*columns.back(), kept));
  }
  return columns;
}

int64_t AccumulatorSet::memory_bytes() const {
  int64_t bytes = 0;
  for (const auto& accumulator : accumulators_) bytes += accumulator->memory_bytes();
  return bytes;
}

}  // namespace inlet
