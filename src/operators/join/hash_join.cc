#include "operators/join/hash_join.h"

#include <arrow/api.h>

#include <algorithm>

#include "base/memory_budget.h"
#include "operators/join/join_matcher.h"
#include "operators/join/join_table.h"
#include "types/take.h"

namespace inlet {
namespace {

constexpr int kRightInput = 1;

class HashJoin : public Operator {
 public:
  HashJoin(JoinSpec spec, const OperatorContext& context)
      : matcher_(std::move(spec)),
        batch_rows_(context.batch_rows),
        memory_(context.memory, MemoryReservation::Kind::kPinned) {}

  std::optional<int> selected_input() const override {
    return is_built_ ? std::nullopt : std::optional(kRightInput);
  }

  Status Push(int input, const BatchPtr& rows) override {
    if (input == kRightInput) {
      ARROW_RETURN_NOT_OK(table_.Add(rows, spec().right_keys));
      memory_.Resize(table_.memory_bytes());
      return Status::OK();
    }
    probe_ = rows;
    candidates_ = table_.FindFirst(ColumnsAt(*rows, spec().left_keys), rows->num_rows());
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
    ARROW_RETURN_NOT_OK(table_.Finish());
    memory_.Resize(table_.memory_bytes());
    return Status::OK();
  }

  Result<BatchPtr> Pull() override {
    if (probe_) return candidates_.left.empty() ? FinishProbe() : MatchCandidates();
    return is_built_ && has_left_ended_ ? UnmatchedRightRows() : BatchPtr();
  }

 private:
  const JoinSpec& spec() const { return matcher_.spec(); }
  bool marks() const { return spec().kind == JoinKind::kMark; }
  bool keeps_left_rows() const {
    return spec().kind != JoinKind::kInner && spec().kind != JoinKind::kRight;
  }
  bool keeps_right_rows() const {
    return spec().kind == JoinKind::kRight || spec().kind == JoinKind::kFull;
  }

  Result<BatchPtr> MatchCandidates() {
    if (marks() && !spec().condition) {
      ARROW_RETURN_NOT_OK(RecordMatches(std::exchange(candidates_, {})));
      return FinishProbe();
    }
    RowPairs pairs = table_.is_unique() ? std::exchange(candidates_, {}) : NextPairs();
    ARROW_ASSIGN_OR_RAISE(const BatchPtr joined, matcher_.Match(probe_, table_.rows(), &pairs));
    ARROW_RETURN_NOT_OK(RecordMatches(pairs));
    DropFinishedRows();
    return marks() ? MakeBatch(0, {}) : joined;
  }

  /// Returns about a batch of pairs. They are shared among the left rows, so that a mark join can
  /// leave each row at its first match.
  RowPairs NextPairs() {
    const int64_t share = std::max<int64_t>(1, batch_rows_ / std::ssize(candidates_.left));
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
        return ErrorAt(spec().span,
                       "a subquery that is used as a value gave more than one row; aggregate it, "
                       "or use IN");
      }
    }
    return Status::OK();
  }

  void DropFinishedRows() {
    auto& [lefts, rights] = candidates_;
    size_t kept = 0;
    for (size_t at = 0; at < lefts.size(); ++at) {
      if (rights[at] == kNoRow || (marks() && left_matched_[lefts[at]] != 0)) continue;
      lefts[kept] = lefts[at];
      rights[kept++] = rights[at];
    }
    lefts.resize(kept);
    rights.resize(kept);
  }

  Result<BatchPtr> FinishProbe() {
    const BatchPtr probe = std::exchange(probe_, nullptr);
    if (!keeps_left_rows()) return nullptr;
    if (marks()) {
      arrow::BooleanBuilder builder;
      ARROW_RETURN_NOT_OK(builder.AppendValues(left_matched_.data(), probe->num_rows()));
      ARROW_ASSIGN_OR_RAISE(const ArrayPtr matched, builder.Finish());
      return AppendColumns(*probe, {matched});
    }
    std::vector<int32_t> unmatched;
    for (int32_t row = 0; row < probe->num_rows(); ++row) {
      if (left_matched_[row] == 0) unmatched.push_back(row);
    }
    if (unmatched.empty()) return nullptr;
    ARROW_ASSIGN_OR_RAISE(const BatchPtr rows, SelectRows(probe, unmatched));
    return matcher_.PadLeftRows(*rows);
  }

  Result<BatchPtr> UnmatchedRightRows() {
    RowNumbers unmatched;
    for (; next_right_ < std::ssize(right_matched_) && std::ssize(unmatched) < batch_rows_;
         ++next_right_) {
      if (!right_matched_[next_right_]) unmatched.push_back(next_right_);
    }
    if (unmatched.empty()) return nullptr;
    ARROW_ASSIGN_OR_RAISE(const BatchPtr rows, table_.rows().Gather(unmatched));
    return matcher_.PadRightRows(*rows);
  }

  JoinMatcher matcher_;
  int64_t batch_rows_;
  MemoryReservation memory_;

  JoinTable table_;
  bool is_built_ = false;
  /// This is empty unless right rows without a match are given.
  std::vector<bool> right_matched_;
  int64_t next_right_ = 0;

  /// The left batch in hand, and the next right row to try for each of its unfinished rows.
  BatchPtr probe_;
  RowPairs candidates_;
  std::vector<uint8_t> left_matched_;
  bool has_left_ended_ = false;
};

}  // namespace

OperatorFactory MakeHashJoin(JoinSpec spec) {
  return [spec = std::move(spec)](const OperatorContext& context) {
    return std::make_unique<HashJoin>(spec, context);
  };
}

}  // namespace inlet
