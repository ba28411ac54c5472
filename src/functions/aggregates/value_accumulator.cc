#include <arrow/api.h>

#include <string>
#include <vector>

#include "functions/aggregates/accumulators.h"
#include "types/key_encoder.h"
#include "types/take.h"

namespace inlet {
namespace {

/// A value accumulator keeps each slot's values as encoded keys, end to end: all of them for kList,
/// and otherwise one. Its partial is a list of those values.
class ValueAccumulator : public Accumulator {
 public:
  ValueAccumulator(AggregateCall call, ArrowTypePtr argument)
      : call_(std::move(call)), argument_(std::move(argument)) {}

  void Resize(int64_t slots) override { states_.resize(slots); }

  Status Add(Slots slots, const ArrayPtr& values) override {
    const EncodedKeys keys = EncodeKeys({values}, values->length());
    const bool skips_nulls = !call_.keeps_nulls && values->null_count() > 0;
    for (int64_t row = 0; row < keys.rows; ++row) {
      State& state = states_[slots[row]];
      if ((skips_nulls && values->IsNull(row)) || !Takes(state, keys[row])) continue;
      if (call_.reduction != Reduction::kList) {
        value_bytes_ -= std::ssize(state.keys);
        state.keys.clear();
        state.count = 0;
      }
      state.keys.append(keys[row]);
      value_bytes_ += std::ssize(keys[row]);
      ++state.count;
    }
    return Status::OK();
  }

  Status Merge(Slots slots, const ArrayPtr& partials) override {
    ARROW_ASSIGN_OR_RAISE(const SlotElements flat, FlattenPartials(slots, *partials));
    return Add(flat.slots, flat.elements);
  }

  Result<ArrayPtr> Partials(Slots slots) const override {
    std::string keys;
    std::vector<int32_t> offsets = {0};
    int64_t count = 0;
    for (const Slot slot : slots) {
      keys.append(states_[slot].keys);
      count += states_[slot].count;
      offsets.push_back(static_cast<int32_t>(count));
    }
    if (count > arrow::kListMaximumElements) {
      return Error("an aggregate's collections hold more than {} elements together",
                   arrow::kListMaximumElements);
    }
    ARROW_ASSIGN_OR_RAISE(const arrow::ArrayVector values, DecodeKeys({argument_}, keys));
    return MakeListPartials(std::move(offsets), values.front());
  }

  Result<ArrayPtr> Results(Slots slots) const override {
    ARROW_ASSIGN_OR_RAISE(const ArrayPtr partials, Partials(slots));
    const auto& lists = static_cast<const arrow::ListArray&>(*partials);
    const bool is_list = call_.reduction == Reduction::kList;
    // A slot without values gives NULL.
    std::vector<int64_t> picks(slots.size(), -1);
    for (int64_t row = 0; row < lists.length(); ++row) {
      if (lists.value_length(row) > 0) picks[row] = is_list ? row : lists.value_offset(row);
    }
    if (!is_list) return TakeValues(*lists.values(), picks);
    return TakeValues(arrow::ListArray(ToArrow(call_.type), lists.length(), lists.value_offsets(),
                                       lists.values()),
                      picks);
  }

  Result<ArrayPtr> PartialsOfValues(const ArrayPtr& values) const override {
    return MakeSingleListPartials(values);
  }

  int64_t memory_bytes() const override {
    return value_bytes_ + static_cast<int64_t>(states_.capacity() * sizeof(State));
  }

 private:
  struct State {
    std::string keys;
    int64_t count = 0;
  };

  bool Takes(const State& state, std::string_view key) const {
    if (state.count == 0) return true;
    if (call_.reduction == Reduction::kMin) return key < state.keys;
    if (call_.reduction == Reduction::kMax) return key > state.keys;
    return call_.reduction != Reduction::kFirst;
  }

  AggregateCall call_;
  ArrowTypePtr argument_;
  std::vector<State> states_;
  int64_t value_bytes_ = 0;
};

}  // namespace

AccumulatorPtr MakeValueAccumulator(const AggregateCall& call, const ArrowTypePtr& argument) {
  return std::make_unique<ValueAccumulator>(call, argument);
}

}  // namespace inlet
