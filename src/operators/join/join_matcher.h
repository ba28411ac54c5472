#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "operators/join/join_spec.h"
#include "runtime/api/operator.h"
#include "types/row_store.h"
#include "types/rows.h"

namespace inlet {

/// Row pairs name a row of a left batch and a row of the right store at each index.
struct RowPairs {
  std::vector<int32_t> left;
  RowNumbers right;
};

/// Returns 1 for each pair that meets the condition. One that it fails on is handed to `dropped`,
/// and does not meet it; without `dropped`, that is an error.
Result<std::vector<uint8_t>> TestPairs(const Expression& condition, const arrow::RecordBatch& pairs,
                                       DroppedRows* dropped);

/// A join matcher makes the rows of a join from pairs with equal keys. It keeps no state: finding
/// the pairs, and remembering which rows have matched, is left to the join that drives it.
class JoinMatcher {
 public:
  /// `dropped` is as for TestPairs.
  explicit JoinMatcher(JoinSpec spec, DroppedRows* dropped = nullptr)
      : spec_(std::move(spec)), dropped_(dropped) {}

  const JoinSpec& spec() const { return spec_; }
  /// These return whether the join gives the rows of one side that have no match.
  bool keeps_left_rows() const {
    return spec_.kind != JoinKind::kInner && spec_.kind != JoinKind::kRight;
  }
  bool keeps_right_rows() const {
    return spec_.kind == JoinKind::kRight || spec_.kind == JoinKind::kFull;
  }

  /// Returns the joined rows that meet the condition, and leaves only their pairs in `pairs`.
  Result<BatchPtr> Match(const BatchPtr& left, const RowStore& right, RowPairs* pairs) const;

  /// These return rows of one side that have no match, with NULLs for the other side.
  Result<BatchPtr> PadLeftRows(const arrow::RecordBatch& left) const;
  Result<BatchPtr> PadRightRows(const arrow::RecordBatch& right) const;

  /// Returns `joined` with the `unmatched` rows of `left` among them, padded, all in the order of
  /// `left`. `matched` has the left row of each joined one. Both lists must be sorted.
  Result<BatchPtr> InsertLeftRows(const BatchPtr& left, const BatchPtr& joined,
                                  std::vector<int32_t> matched,
                                  std::vector<int32_t> unmatched) const;
  /// Returns what left rows add once all their pairs are tried: each with its mark for kMark, and
  /// otherwise those without a match, padded. REQUIRES: keeps_left_rows().
  Result<BatchPtr> FinishLeftRows(const BatchPtr& left, std::span<const uint8_t> matched) const;
  /// Returns the error of a kSingle join in which a left row has two matches.
  Status SecondMatchError() const;

 private:
  Result<BatchPtr> Pair(const BatchPtr& left, const RowStore& right, const RowPairs& pairs) const;

  JoinSpec spec_;
  DroppedRows* dropped_;
};

}  // namespace inlet
