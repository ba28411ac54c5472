#include "operators/join/join_probe.h"

#include <arrow/api.h>

#include <algorithm>
#include <utility>

#include "operators/call_again.h"

namespace inlet {

JoinProbe::JoinProbe(const JoinMatcher& matcher, const JoinTable& table, BatchPtr left,
                     int64_t batch_rows, std::vector<bool>* right_matched)
    : matcher_(matcher),
      table_(table),
      batch_rows_(batch_rows),
      right_matched_(right_matched),
      left_(std::move(left)),
      candidates_(table.FindFirst(ColumnsAt(*left_, matcher.spec().left_keys), left_->num_rows())),
      left_matched_(matcher.keeps_left_rows() ? left_->num_rows() : 0) {}

Result<BatchPtr> JoinProbe::Next() {
  if (!left_) return nullptr;
  if (!candidates_.left.empty()) {
    return matcher_.spec().kind == JoinKind::kMark ? MarkCandidates() : MatchCandidates();
  }
  const BatchPtr left = std::exchange(left_, nullptr);
  return matcher_.keeps_left_rows() ? matcher_.FinishLeftRows(left, left_matched_) : BatchPtr();
}

Result<BatchPtr> JoinProbe::MatchCandidates() {
  RowPairs pairs = table_.is_unique() ? std::exchange(candidates_, {}) : NextPairsInOrder();
  ARROW_ASSIGN_OR_RAISE(BatchPtr joined, matcher_.Match(left_, table_.rows(), &pairs));
  ARROW_RETURN_NOT_OK(RecordMatches(pairs));
  if (matcher_.keeps_left_rows()) {
    ARROW_ASSIGN_OR_RAISE(joined, InsertUnmatchedRows(joined, std::move(pairs)));
  }
  if (candidates_.left.empty()) left_ = nullptr;
  return joined;
}

RowPairs JoinProbe::NextPairsInOrder() {
  auto& [lefts, rights] = candidates_;
  const auto most = static_cast<size_t>(batch_rows_);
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

Result<BatchPtr> JoinProbe::InsertUnmatchedRows(const BatchPtr& joined, RowPairs pairs) {
  const auto end = static_cast<int32_t>(
      candidates_.left.empty() ? left_->num_rows() : candidates_.left[next_candidate_]);
  const int32_t begin = std::exchange(next_left_, end);
  std::vector<int32_t> unmatched(end - begin);
  size_t count = 0;
  for (int32_t row = begin; row < end; ++row) {
    unmatched[count] = row;
    count += left_matched_[row] == 0 ? 1 : 0;
  }
  unmatched.resize(count);
  return matcher_.InsertLeftRows(left_, joined, std::move(pairs.left), std::move(unmatched));
}

Result<BatchPtr> JoinProbe::MarkCandidates() {
  const bool needs_one_try = !matcher_.spec().condition || table_.is_unique();
  RowPairs pairs = needs_one_try ? std::exchange(candidates_, {}) : NextPairsOfEachRow();
  if (matcher_.spec().condition) ARROW_RETURN_NOT_OK(matcher_.Match(left_, table_.rows(), &pairs));
  ARROW_RETURN_NOT_OK(RecordMatches(pairs));
  DropFinishedRows();
  return CallAgain();
}

RowPairs JoinProbe::NextPairsOfEachRow() {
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

Status JoinProbe::RecordMatches(const RowPairs& pairs) {
  if (right_matched_ != nullptr) {
    for (const int64_t row : pairs.right) (*right_matched_)[row] = true;
  }
  if (!matcher_.keeps_left_rows()) return Status::OK();
  for (const int32_t row : pairs.left) {
    if (std::exchange(left_matched_[row], 1) != 0 && matcher_.spec().kind == JoinKind::kSingle) {
      return matcher_.SecondMatchError();
    }
  }
  return Status::OK();
}

void JoinProbe::DropFinishedRows() {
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

}  // namespace inlet
