// These accumulators keep one number for each slot.
#include <arrow/api.h>

#include <cmath>
#include <vector>

#include "functions/aggregates/accumulators.h"
#include "functions/aggregates/decimal_sum.h"
#include "functions/aggregates/numbers.h"

namespace inlet {
namespace {

template <typename Visit>
void ForEachValidRow(const arrow::Array& values, Visit visit) {
  const int64_t rows = values.length();
  if (values.null_count() == 0) {
    for (int64_t row = 0; row < rows; ++row) visit(row);
    return;
  }
  for (int64_t row = 0; row < rows; ++row) {
    if (values.IsValid(row)) visit(row);
  }
}

class CountAccumulator : public Accumulator {
 public:
  void Resize(int64_t slots) override { counts_.resize(slots); }

  Status Add(Slots slots, const ArrayPtr& values) override {
    ForEachValidRow(*values,
                    [slots, counts = counts_.data()](int64_t row) { ++counts[slots[row]]; });
    return Status::OK();
  }

  Status Merge(Slots slots, const ArrayPtr& partials) override {
    const NumberReader<int64_t> more(*partials);
    ForEachValidRow(*partials, [slots, more, counts = counts_.data()](int64_t row) {
      counts[slots[row]] += more[row];
    });
    return Status::OK();
  }

  Result<ArrayPtr> Partials(Slots slots) const override { return Results(slots); }

  Result<ArrayPtr> Results(Slots slots) const override {
    return BuildNumbers(arrow::int64(), std::ssize(slots),
                        [&](int64_t row) { return std::optional(counts_[slots[row]]); });
  }

  Result<ArrayPtr> PartialsOfValues(const ArrayPtr& values) const override {
    std::vector<int64_t> counts(values->length());
    ForEachValidRow(*values, [ones = counts.data()](int64_t row) { ones[row] = 1; });
    return std::make_shared<arrow::Int64Array>(values->length(),
                                               arrow::Buffer::FromVector(std::move(counts)));
  }

  int64_t memory_bytes() const override { return counts_.capacity() * sizeof(int64_t); }

 private:
  std::vector<int64_t> counts_;
};

/// A fold combines each slot's values into one of the same type, which is also its partial. `Step`
/// has the `State`, its value at the `start`, and the function that applies a value to it.
template <typename Step>
class FoldAccumulator : public Accumulator {
 public:
  using State = typename Step::State;

  explicit FoldAccumulator(ArrowTypePtr type) : type_(std::move(type)) {}

  void Resize(int64_t slots) override {
    states_.resize(slots, Step::start());
    has_value_.resize(slots);
  }

  Status Add(Slots slots, const ArrayPtr& values) override { return Fold<State>(slots, *values); }
  Status Merge(Slots slots, const ArrayPtr& partials) override {
    return Fold<State>(slots, *partials);
  }

  Result<ArrayPtr> Partials(Slots slots) const override {
    return BuildNumbers(type_, std::ssize(slots), [&](int64_t row) { return state(slots[row]); });
  }

  Result<ArrayPtr> Results(Slots slots) const override { return Partials(slots); }
  Result<ArrayPtr> PartialsOfValues(const ArrayPtr& values) const override { return values; }
  int64_t memory_bytes() const override { return states_.capacity() * (sizeof(State) + 1); }

 protected:
  template <typename Value>
  Status Fold(Slots slots, const arrow::Array& array) {
    const NumberReader<Value> values(array);
    ForEachValidRow(array, [slots, values, states = states_.data(),
                            has_value = has_value_.data()](int64_t row) {
      const Slot slot = slots[row];
      Step::Apply(states[slot], State(values[row]));
      has_value[slot] = 1;
    });
    return Status::OK();
  }

  std::optional<State> state(Slot slot) const {
    return has_value_[slot] != 0 ? std::optional(states_[slot]) : std::nullopt;
  }
  const ArrowTypePtr& partial_type() const { return type_; }

 private:
  ArrowTypePtr type_;
  std::vector<State> states_;
  std::vector<uint8_t> has_value_;
};

template <typename Number>
struct SumStep {
  using State = Number;
  static State start() { return State(); }
  static void Apply(State& sum, State value) { sum += value; }
};

/// Of equal values the first stays, and NaN stays only if there is no number.
template <typename Number, bool kIsMax>
struct ExtremeStep {
  using State = Number;

  static State start() {
    using Limits = std::numeric_limits<Number>;
    if constexpr (std::is_floating_point_v<Number>) return Limits::quiet_NaN();
    return kIsMax ? Limits::min() : Limits::max();
  }

  static void Apply(State& best, State value) {
    bool is_better = kIsMax ? value > best : value < best;
    if constexpr (std::is_floating_point_v<Number>) is_better |= std::isnan(best);
    best = is_better ? value : best;
  }
};

class DecimalSumAccumulator : public FoldAccumulator<SumStep<DecimalSum>> {
 public:
  explicit DecimalSumAccumulator(const Type& type)
      : FoldAccumulator(arrow::decimal256(arrow::Decimal256Type::kMaxPrecision, type.scale)),
        result_type_(type) {}

  Status Add(Slots slots, const ArrayPtr& values) override { return Fold<Int128>(slots, *values); }

  Result<ArrayPtr> Results(Slots slots) const override {
    return BuildNumbers(ToArrow(result_type_), std::ssize(slots), [&](int64_t row) {
      const std::optional<DecimalSum> sum = state(slots[row]);
      return sum ? sum->Narrow(result_type_.precision) : std::nullopt;
    });
  }

  Result<ArrayPtr> PartialsOfValues(const ArrayPtr& values) const override {
    const NumberReader<Int128> unscaled(*values);
    return BuildNumbers(partial_type(), values->length(), [&](int64_t row) {
      return values->IsValid(row) ? std::optional(DecimalSum(unscaled[row])) : std::nullopt;
    });
  }

 private:
  Type result_type_;
};

template <typename Step>
AccumulatorPtr MakeFold(const ArrowTypePtr& type) {
  return std::make_unique<FoldAccumulator<Step>>(type);
}

template <typename Number>
AccumulatorPtr MakeExtreme(bool is_max, const ArrowTypePtr& type) {
  return is_max ? MakeFold<ExtremeStep<Number, true>>(type)
                : MakeFold<ExtremeStep<Number, false>>(type);
}

}  // namespace

AccumulatorPtr MakeCountAccumulator() { return std::make_unique<CountAccumulator>(); }

AccumulatorPtr MakeSumAccumulator(const Type& type) {
  if (type.id == TypeId::kDecimal) return std::make_unique<DecimalSumAccumulator>(type);
  if (type.id == TypeId::kFloat) return MakeFold<SumStep<float>>(arrow::float32());
  if (type.id == TypeId::kDouble) return MakeFold<SumStep<double>>(arrow::float64());
  // The sum is unsigned, so that an overflow wraps.
  return MakeFold<SumStep<uint64_t>>(arrow::int64());
}

AccumulatorPtr MakeNumericExtremeAccumulator(bool is_max, const ArrowTypePtr& type) {
  if (type->id() == arrow::Type::FLOAT) return MakeExtreme<float>(is_max, type);
  if (type->id() == arrow::Type::DOUBLE) return MakeExtreme<double>(is_max, type);
  switch (type->byte_width()) {
    case sizeof(int8_t):
      return MakeExtreme<int8_t>(is_max, type);
    case sizeof(int16_t):
      return MakeExtreme<int16_t>(is_max, type);
    case sizeof(int32_t):
      return MakeExtreme<int32_t>(is_max, type);
    case sizeof(int64_t):
      return MakeExtreme<int64_t>(is_max, type);
    case sizeof(Int128):
      return MakeExtreme<Int128>(is_max, type);
    default:
      return nullptr;
  }
}

}  // namespace inlet
