#include "operators/join/hash_join.h"

#include <arrow/api.h>

#include <algorithm>

#include "operators/join/join_matcher.h"
#include "operators/join/join_table.h"
#include "operators/spill/block_join.h"
#include "operators/spill/hash_partitions.h"
#include "operators/spill/restored_order.h"
#include "operators/spill/spilling_operator.h"

namespace inlet {
namespace {

Result<std::unique_ptr<Operator>> JoinOnDisk(const JoinSpec& spec, const OperatorContext& context,
                                             SpillLevel level);
Result<std::unique_ptr<Operator>> JoinOnDiskInOrder(const JoinMatcher& matcher,
                                                    const OperatorContext& context);

/// The order of a hash join's output does not depend on where batches end, so a join that has
/// spilled can restore it.
class HashJoin : public HoldingOperator {
 public:
  HashJoin(JoinSpec spec, const OperatorContext& context, SpillLevel level = {})
      : matcher_(std::move(spec)), context_(context), level_(level) {}

  std::optional<int> selected_input() const override {
    return is_built_ ? std::nullopt : std::optional(kRightInput);
  }

  Status Push(int input, const BatchPtr& rows) override {
    if (input == kRightInput) return table_.Add(rows, spec().right_keys);
    probe_ = rows;
    candidates_ = table_.FindFirst(ColumnsAt(*rows, spec().left_keys), rows->num_rows());
    next_candidate_ = 0;
    next_left_ = 0;
    if (keeps_left_rows()) left_matched_.assign(rows->num_rows(), 0);
    return Status::OK();
  }

  Status OnEndOfInput(int input) override {
    if (input != kRightInput) {
      has_left_ended_ = true;
      return Status::OK();
    }
    is_built_ = true;
    if (keeps_right_rows()) right_matched_.resize(table_.rows().size());
    return table_.Finish();
  }

  Result<BatchPtr> Pull() override {
    if (!probe_) return is_built_ && has_left_ended_ ? UnmatchedRightRows() : BatchPtr();
    if (candidates_.left.empty()) return FinishProbe();
    return marks() ? MarkCandidates() : MatchCandidates();
  }

  int64_t memory_bytes() const override { return table_.memory_bytes(); }
  bool can_hand_over() const override { return !is_built_; }

  Result<Successor> HandOver() override {
    ARROW_RETURN_NOT_OK(table_.Finish());
    ARROW_ASSIGN_OR_RAISE(auto join, MustRestoreOrder(context_, level_)
                                         ? JoinOnDiskInOrder(matcher_, context_)
                                         : JoinOnDisk(spec(), context_, level_));
    return Successor{.instance = std::move(join), .input = kRightInput};
  }

  Result<BatchPtr> NextHeldRows() override {
    const std::vector<BatchPtr>& chunks = table_.rows().chunks();
    return next_chunk_ < chunks.size() ? chunks[next_chunk_++] : nullptr;
  }

 private:
  const JoinSpec& spec() const { return matcher_.spec(); }
  bool marks() const { return spec().kind == JoinKind::kMark; }
  bool keeps_left_rows() const { return matcher_.keeps_left_rows(); }
  bool keeps_right_rows() const { return matcher_.keeps_right_rows(); }

  Result<BatchPtr> MatchCandidates() {
    RowPairs pairs = table_.is_unique() ? std::exchange(candidates_, {}) : NextPairsInOrder();
    ARROW_ASSIGN_OR_RAISE(BatchPtr joined, matcher_.Match(probe_, table_.rows(), &pairs));
    ARROW_RETURN_NOT_OK(RecordMatches(pairs));
    if (keeps_left_rows()) {
      ARROW_ASSIGN_OR_RAISE(joined, InsertUnmatchedRows(joined, std::move(pairs)));
    }
    if (candidates_.left.empty()) probe_ = nullptr;
    return joined;
  }

  /// Returns up to a batch of pairs, and takes all those of one left row before the next.
  RowPairs NextPairsInOrder() {
    auto& [lefts, rights] = candidates_;
    const auto most = static_cast<size_t>(context_.batch_rows);
    RowPairs pairs{std::vector<int32_t>(most), RowNumbers(most)};
    size_t count = 0;
    size_t at = next_candidate_;
    for (; at < lefts.size(); ++at) {
      if (at % JoinTable::kPrefetchedChains == 0)
        table_.PrefetchChains(std::span(rights).subspan(at));
      int64_t right = rights[at];
      for (; right != kNoRow && count < most; right = table_.After(right), ++count) {
        pairs.left[count] = lefts[at];
        pairs.right[count] = right;
      }
      rights[at] = right;
      if (right != kNoRow) break;
    }
    next_candidate_ = at;
    if (at == lefts.size()) candidates_ = {};
    pairs.left.resize(count);
    pairs.right.resize(count);
    return pairs;
  }

  /// Puts the left rows that now turn out to have no match at their places among the joined ones.
  Result<BatchPtr> InsertUnmatchedRows(const BatchPtr& joined, RowPairs pairs) {
    const auto end = static_cast<int32_t>(
        candidates_.left.empty() ? probe_->num_rows() : candidates_.left[next_candidate_]);
    const int32_t begin = std::exchange(next_left_, end);
    std::vector<int32_t> unmatched(end - begin);
    size_t count = 0;
    for (int32_t row = begin; row < end; ++row) {
      unmatched[count] = row;
      count += left_matched_[row] == 0 ? 1 : 0;
    }
    unmatched.resize(count);
    return matcher_.InsertLeftRows(probe_, joined, std::move(pairs.left), std::move(unmatched));
  }

  Result<BatchPtr> MarkCandidates() {
    const bool needs_one_try = !spec().condition || table_.is_unique();
    RowPairs pairs = needs_one_try ? std::exchange(candidates_, {}) : NextPairsOfEachRow();
    if (spec().condition) ARROW_RETURN_NOT_OK(matcher_.Match(probe_, table_.rows(), &pairs));
    ARROW_RETURN_NOT_OK(RecordMatches(pairs));
    DropFinishedRows();
    return CallAgain();
  }

  /// Returns about a batch of pairs. They are shared among the left rows, so that a mark join can
  /// leave each row at its first match.
  RowPairs NextPairsOfEachRow() {
    const int64_t share = std::max<int64_t>(1, context_.batch_rows / std::ssize(candidates_.left));
    RowPairs pairs;
    for (size_t at = 0; at < candidates_.left.size(); ++at) {
      int64_t& candidate = candidates_.right[at];
      for (int64_t taken = 0; taken < share && candidate != kNoRow; ++taken) {
        pairs.left.push_back(candidates_.left[at]);
        pairs.right.push_back(std::exchange(candidate, table_.After(candidate)));
      }
    }
    return pairs;
  }

  Status RecordMatches(const RowPairs& pairs) {
    if (keeps_right_rows()) {
      for (const int64_t row : pairs.right) right_matched_[row] = true;
    }
    if (!keeps_left_rows()) return Status::OK();
    for (const int32_t row : pairs.left) {
      if (std::exchange(left_matched_[row], 1) != 0 && spec().kind == JoinKind::kSingle) {
        return matcher_.SecondMatchError();
      }
    }
    return Status::OK();
  }

  void DropFinishedRows() {
    auto& [lefts, rights] = candidates_;
    size_t kept = 0;
    for (size_t at = 0; at < lefts.size(); ++at) {
      if (rights[at] == kNoRow || left_matched_[lefts[at]] != 0) continue;
      lefts[kept] = lefts[at];
      rights[kept++] = rights[at];
    }
    lefts.resize(kept);
    rights.resize(kept);
  }

  Result<BatchPtr> FinishProbe() {
    const BatchPtr probe = std::exchange(probe_, nullptr);
    return keeps_left_rows() ? matcher_.FinishLeftRows(probe, left_matched_) : BatchPtr();
  }

  Result<BatchPtr> UnmatchedRightRows() {
    RowNumbers unmatched;
    for (; next_right_ < std::ssize(right_matched_) && std::ssize(unmatched) < context_.batch_rows;
         ++next_right_) {
      if (!right_matched_[next_right_]) unmatched.push_back(next_right_);
    }
    if (unmatched.empty()) return nullptr;
    ARROW_ASSIGN_OR_RAISE(const BatchPtr rows, table_.rows().Gather(unmatched));
    return matcher_.PadRightRows(*rows);
  }

  JoinMatcher matcher_;
  OperatorContext context_;
  SpillLevel level_;

  JoinTable table_;
  size_t next_chunk_ = 0;
  bool is_built_ = false;
  /// This is empty unless right rows without a match are given.
  std::vector<bool> right_matched_;
  int64_t next_right_ = 0;

  /// The left batch in hand, and the next right row to try for each of its unfinished rows.
  BatchPtr probe_;
  RowPairs candidates_;
  size_t next_candidate_ = 0;
  std::vector<uint8_t> left_matched_;
  /// The left rows before this one have been given, if they have no match.
  int32_t next_left_ = 0;
  bool has_left_ended_ = false;
};

Result<std::unique_ptr<Operator>> JoinOnDisk(const JoinSpec& spec, const OperatorContext& context,
                                             SpillLevel level) {
  if (spec.right_keys.empty() || level.is_skewed || !level.can_split()) {
    const auto make = [context](JoinSpec round) {
      return std::make_unique<HashJoin>(std::move(round), context);
    };
    return MakeBlockJoin(spec, make, context);
  }
  const auto make = [spec, context](SpillLevel next) {
    return SpillWhenFull(std::make_unique<HashJoin>(spec, context, next), context);
  };
  return MakeHashPartitions({spec.left_keys, spec.right_keys}, level, make, context);
}

// The matches of one left row stay in their order on disk, so only right rows that are given
// without a match need numbers.
Result<std::unique_ptr<Operator>> JoinOnDiskInOrder(const JoinMatcher& matcher,
                                                    const OperatorContext& context) {
  ARROW_ASSIGN_OR_RAISE(JoinSpec spec, WithLeftRowNumber(matcher.spec()));
  const int left_number = static_cast<int>(spec.left_columns.size()) - 1;
  RestoredOrderSpec restored{.numbers_input = {true, matcher.keeps_right_rows()},
                             .order = {{.column = left_number, .nulls_first = false}},
                             .dropped = {left_number}};
  if (matcher.keeps_right_rows()) {
    spec.right_columns.push_back(RowNumberField());
    const int right_number = left_number + static_cast<int>(spec.right_columns.size());
    restored.order.push_back({right_number});
    restored.dropped.push_back(right_number);
  }
  ARROW_ASSIGN_OR_RAISE(auto join, JoinOnDisk(spec, context, {}));
  return RestoreOrder(std::move(join), std::move(restored), context);
}

}  // namespace

OperatorFactory MakeHashJoin(JoinSpec spec) {
  return [spec = std::move(spec)](const OperatorContext& context) {
    return SpillWhenFull(std::make_unique<HashJoin>(spec, context), context);
  };
}

}  // namespace inlet
