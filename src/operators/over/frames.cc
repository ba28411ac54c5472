#include "operators/over/frames.h"

#include <arrow/api.h>

#include <deque>

#include "functions/aggregates/accumulator_set.h"
#include "functions/aggregates/decimal_sum.h"
#include "functions/aggregates/numbers.h"
#include "types/key_encoder.h"
#include "types/key_table.h"
#include "types/take.h"

namespace inlet {
namespace {

/// Subtracting a double does not undo adding it, so frames up to this size are added up anew.
constexpr int64_t kLongestRepeatedSum = 1024;
constexpr size_t kMembersAddedAtOnce = 8192;

/// Returns for each row whether its filter and its NULL let the call see it.
std::vector<bool> CountedRows(const AggregateCall& call, const arrow::RecordBatch& batch) {
  std::vector<bool> counted = PassesFilter(call, batch);
  const ArrayPtr values = batch.column(call.argument);
  if (call.keeps_nulls || values->null_count() == 0) return counted;
  for (int64_t row = 0; row < batch.num_rows(); ++row) {
    if (values->IsNull(row)) counted[row] = false;
  }
  return counted;
}

/// The members are the rows of a frame that count, as the frame moves on.
class Members {
 public:
  static Result<Members> Make(const AggregateCall& call, const arrow::RecordBatch& batch) {
    Members members;
    members.counted_ = CountedRows(call, batch);
    if (call.distinct) {
      KeyTable keys;
      ARROW_ASSIGN_OR_RAISE(members.ids_,
                            keys.Add({batch.column(call.argument)}, batch.num_rows()));
      members.copies_.resize(keys.size());
    }
    return members;
  }

  /// Calls `leave` for each value that the frame loses, then `enter` for each that it gains.
  template <typename Enter, typename Leave>
  void MoveTo(int64_t begin, int64_t end, const Enter& enter, const Leave& leave) {
    for (; begin_ < std::min(begin, end_); ++begin_) {
      if (counted_[begin_] && (ids_.empty() || --copies_[ids_[begin_]] == 0)) leave(begin_);
    }
    begin_ = begin;
    for (end_ = std::max(end_, begin); end_ < end; ++end_) {
      if (counted_[end_] && (ids_.empty() || ++copies_[ids_[end_]] == 1)) enter(end_);
    }
  }

  /// Calls `enter` for each value of the frame, whatever came before.
  template <typename Enter>
  void Restart(int64_t begin, int64_t end, const Enter& enter) {
    MoveTo(end_, end_, enter, [](int64_t) {});
    begin_ = end_ = begin;
    MoveTo(begin, end, enter, [](int64_t) {});
  }

  int64_t begin() const { return begin_; }

 private:
  std::vector<bool> counted_;
  /// For DISTINCT: the number of each row's value, and how often the frame holds it.
  std::vector<Slot> ids_;
  std::vector<int64_t> copies_;
  int64_t begin_ = 0;
  int64_t end_ = 0;
};

Result<ArrayPtr> CountFrames(Members& members, const Frames& frames) {
  int64_t count = 0;
  return BuildNumbers(arrow::int64(), std::ssize(frames.begin), [&](int64_t row) {
    members.MoveTo(
        frames.begin[row], frames.end[row], [&](int64_t) { ++count; }, [&](int64_t) { --count; });
    return std::optional(count);
  });
}

template <typename Number, typename Sum = Number>
Result<ArrayPtr> SumFramesOf(const arrow::Array& addends, const Type& type, Members& members,
                             const Frames& frames) {
  const NumberReader<Number> values(addends);
  Sum sum{};
  int64_t count = 0;
  const auto enter = [&](int64_t row) {
    if (count++ == 0) {
      sum = Sum(values[row]);
    } else {
      sum += Sum(values[row]);
    }
  };
  const auto leave = [&](int64_t row) {
    --count;
    sum -= Sum(values[row]);
  };
  return BuildNumbers(ToArrow(type), addends.length(), [&](int64_t row) -> std::optional<Number> {
    const int64_t begin = frames.begin[row];
    const int64_t end = frames.end[row];
    if (std::is_floating_point_v<Number> && begin != members.begin() &&
        end - begin <= kLongestRepeatedSum) {
      count = 0;
      members.Restart(begin, end, enter);
    } else {
      members.MoveTo(begin, end, enter, leave);
    }
    if (count == 0) return std::nullopt;
    if constexpr (std::is_same_v<Sum, DecimalSum>) {
      return sum.Narrow(type.precision);
    } else {
      return sum;
    }
  });
}

Result<ArrayPtr> SumFrames(const arrow::Array& values, const Type& type, Members& members,
                           const Frames& frames) {
  if (type.id == TypeId::kFloat) return SumFramesOf<float>(values, type, members, frames);
  if (type.id == TypeId::kDouble) return SumFramesOf<double>(values, type, members, frames);
  // The sum is unsigned, so that an overflow wraps.
  if (type.id == TypeId::kBigInt) return SumFramesOf<uint64_t>(values, type, members, frames);
  return SumFramesOf<Int128, DecimalSum>(values, type, members, frames);
}

/// Returns for each frame the value of its best counted row. `beats(later, earlier)` compares rows.
template <typename Beats>
Result<ArrayPtr> PickBest(const AggregateCall& call, const arrow::RecordBatch& batch,
                          const Frames& frames, Beats beats) {
  const std::vector<bool> counted = CountedRows(call, batch);
  // These rows may yet be the best, and each is no better than the one before it.
  std::deque<int64_t> candidates;
  RowNumbers picks;
  int64_t next = 0;
  for (size_t row = 0; row < frames.begin.size(); ++row) {
    for (; next < frames.end[row]; ++next) {
      if (!counted[next]) continue;
      while (!candidates.empty() && beats(next, candidates.back())) candidates.pop_back();
      candidates.push_back(next);
    }
    while (!candidates.empty() && candidates.front() < frames.begin[row]) candidates.pop_front();
    picks.push_back(candidates.empty() ? kNoRow : candidates.front());
  }
  return TakeValues(*batch.column(call.argument), picks);
}

Result<ArrayPtr> PickFromFrames(const AggregateCall& call, const arrow::RecordBatch& batch,
                                const Frames& frames) {
  if (call.reduction == Reduction::kFirst || call.reduction == Reduction::kLast) {
    const bool is_last = call.reduction == Reduction::kLast;
    return PickBest(call, batch, frames, [is_last](int64_t, int64_t) { return is_last; });
  }
  // NaN sorts next to NULL, so it is last, and is picked only where there is no number.
  const EncodedKeys keys = EncodeSortKeys(
      batch, {{call.argument, call.reduction == Reduction::kMax, /*nulls_first=*/false}});
  return PickBest(call, batch, frames,
                  [&](int64_t later, int64_t earlier) { return keys[later] < keys[earlier]; });
}

/// Gives each frame a slot of an accumulator, and adds the frame's values to that.
Result<ArrayPtr> CollectFrames(AggregateCall call, const arrow::Array& values, Members& members,
                               const Frames& frames) {
  // The members are distinct already.
  call.distinct = false;
  const std::unique_ptr<Accumulator> accumulator = MakeAccumulator(call, values.type());
  accumulator->Resize(values.length());
  std::vector<Slot> slots;
  RowNumbers rows;
  for (int64_t row = 0; row < values.length(); ++row) {
    members.Restart(frames.begin[row], frames.end[row],
                    [&](int64_t member) { rows.push_back(member); });
    slots.resize(rows.size(), static_cast<Slot>(row));
    if (rows.size() < kMembersAddedAtOnce && row + 1 < values.length()) continue;
    ARROW_ASSIGN_OR_RAISE(const ArrayPtr taken, TakeValues(values, rows));
    ARROW_RETURN_NOT_OK(accumulator->Add(slots, taken));
    slots.clear();
    rows.clear();
  }
  return accumulator->Results(SlotRange(0, values.length()));
}

}  // namespace

Result<ArrayPtr> ReduceFrames(const AggregateCall& call, const arrow::RecordBatch& batch,
                              const Frames& frames) {
  if (call.reduction >= Reduction::kMin && call.reduction <= Reduction::kLast) {
    return PickFromFrames(call, batch, frames);
  }
  const ArrayPtr values = batch.column(call.argument);
  ARROW_ASSIGN_OR_RAISE(Members members, Members::Make(call, batch));
  if (call.reduction == Reduction::kCount) return CountFrames(members, frames);
  if (call.reduction == Reduction::kSum) return SumFrames(*values, call.type, members, frames);
  return CollectFrames(call, *values, members, frames);
}

}  // namespace inlet
