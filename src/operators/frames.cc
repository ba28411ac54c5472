#include "operators/frames.h"

#include <arrow/api.h>
#include <arrow/compute/api.h>

#include <deque>
#include <numeric>

#include "operators/acero_plan.h"
#include "operators/reduction.h"
#include "operators/row_keys.h"

namespace inlet {
namespace {

/// Subtracting a double does not undo adding it, so frames up to this size are added up anew.
constexpr int64_t kLongestRepeatedSum = 1024;

/// The rows of a frame that count, as the frame moves on.
class Members {
 public:
  static Result<Members> Make(const AggregateCall& call, const arrow::RecordBatch& batch) {
    Members members;
    members.counted_ = CountedRows(call, batch);
    if (call.distinct) {
      RowKeys keys;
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
  RowNumbers ids_;
  std::vector<int64_t> copies_;
  int64_t begin_ = 0;
  int64_t end_ = 0;
};

Result<ArrayPtr> CountFrames(Members& members, const Frames& frames) {
  RowNumbers counts;
  int64_t count = 0;
  for (size_t row = 0; row < frames.begin.size(); ++row) {
    members.MoveTo(
        frames.begin[row], frames.end[row], [&](int64_t) { ++count; }, [&](int64_t) { --count; });
    counts.push_back(count);
  }
  return ToArray(counts);
}

template <typename Number, typename Builder>
Result<ArrayPtr> SumFrames(const arrow::Array& addends, Members& members, const Frames& frames) {
  const Number* values = addends.data()->GetValues<Number>(1);
  Builder sums(addends.type(), arrow::default_memory_pool());
  Number sum{};
  int64_t count = 0;
  const auto enter = [&](int64_t row) {
    sum = count++ == 0 ? values[row] : Number(sum + values[row]);
  };
  const auto leave = [&](int64_t row) {
    --count;
    sum -= values[row];
  };
  for (size_t row = 0; row < frames.begin.size(); ++row) {
    const int64_t begin = frames.begin[row];
    const int64_t end = frames.end[row];
    if (std::is_floating_point_v<Number> && begin != members.begin() &&
        end - begin <= kLongestRepeatedSum) {
      count = 0;
      members.Restart(begin, end, enter);
    } else {
      members.MoveTo(begin, end, enter, leave);
    }
    ARROW_RETURN_NOT_OK(count > 0 ? sums.Append(sum) : sums.AppendNull());
  }
  return sums.Finish();
}

Result<ArrayPtr> SumFrames(const ArrayPtr& values, const Type& type, Members& members,
                           const Frames& frames) {
  if (type.id == TypeId::kFloat) {
    return SumFrames<float, arrow::FloatBuilder>(*values, members, frames);
  }
  if (type.id == TypeId::kDouble) {
    return SumFrames<double, arrow::DoubleBuilder>(*values, members, frames);
  }
  // Unsigned, so that an overflow wraps.
  if (type.id == TypeId::kBigInt) {
    return SumFrames<uint64_t, arrow::Int64Builder>(*values, members, frames);
  }
  ARROW_ASSIGN_OR_RAISE(const ArrayPtr wide, WidenAddends(values));
  ARROW_ASSIGN_OR_RAISE(
      const ArrayPtr sums,
      (SumFrames<arrow::Decimal256, arrow::Decimal256Builder>(*wide, members, frames)));
  return NarrowSums(sums, type);
}

/// For each frame, the value of the counted row with the lowest score.
Result<ArrayPtr> PickFromFrames(const AggregateCall& call, const arrow::RecordBatch& batch,
                                const Frames& frames) {
  const ArrayPtr values = batch.column(call.argument);
  RowNumbers scores(values->length());
  if (call.reduction == Reduction::kFirst) {
    std::iota(scores.begin(), scores.end(), 0);
  } else if (call.reduction == Reduction::kLast) {
    std::iota(scores.rbegin(), scores.rend(), 0);
  } else {
    ARROW_ASSIGN_OR_RAISE(scores, RankValues(values, call.reduction == Reduction::kMax, false));
  }
  const std::vector<bool> counted = CountedRows(call, batch);
  // The rows that may yet be the lowest, with rising scores.
  std::deque<int64_t> candidates;
  RowNumbers picks;
  int64_t next = 0;
  for (size_t row = 0; row < frames.begin.size(); ++row) {
    for (; next < frames.end[row]; ++next) {
      if (!counted[next]) continue;
      while (!candidates.empty() && scores[candidates.back()] > scores[next]) candidates.pop_back();
      candidates.push_back(next);
    }
    while (!candidates.empty() && candidates.front() < frames.begin[row]) candidates.pop_front();
    picks.push_back(candidates.empty() ? kNoRow : candidates.front());
  }
  return TakeValues(values, picks);
}

RowLists ListFrames(Members& members, const Frames& frames) {
  RowLists lists;
  for (size_t row = 0; row < frames.begin.size(); ++row) {
    members.Restart(frames.begin[row], frames.end[row],
                    [&](int64_t member) { lists.rows.push_back(member); });
    lists.ends.push_back(std::ssize(lists.rows));
  }
  return lists;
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
  if (call.reduction == Reduction::kSum) return SumFrames(values, call.type, members, frames);
  return GatherCollections(call, values, ListFrames(members, frames));
}

Result<RowNumbers> RankValues(const ArrayPtr& values, bool descending, bool nulls_first) {
  RowKeys keys;
  ARROW_ASSIGN_OR_RAISE(RowNumbers ranks, keys.Add({values}, values->length()));
  ARROW_ASSIGN_OR_RAISE(const ArrayPtr ids, ToArray(ranks));
  ARROW_ASSIGN_OR_RAISE(
      const BatchPtr sorted,
      AceroPlan::Sort(MakeBatch(values->length(), {values, ids}), {{0, descending, nulls_first}}));
  const auto* sorted_ids = sorted->column_data(1)->GetValues<int64_t>(1);
  RowNumbers rank_of_id(keys.size());
  for (int64_t rank = 0; rank < values->length(); ++rank) rank_of_id[sorted_ids[rank]] = rank;
  for (int64_t& rank : ranks) rank = rank_of_id[rank];
  return ranks;
}

}  // namespace inlet
