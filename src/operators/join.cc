// Acero's own join carries no nested columns and takes only Arrow's expressions as a condition,
// so this one pairs rows with Acero's hash table and leaves the rest to Inlet's expressions.
#include <arrow/api.h>

#include <algorithm>

#include "operators/cursor.h"
#include "operators/row_keys.h"

namespace inlet {
namespace {

Result<BatchPtr> NoRows(const Fields& columns) {
  return arrow::RecordBatch::MakeEmpty(ToArrow(columns));
}

/// The right input, with its rows chained by key.
class JoinTable {
 public:
  Status Build(BatchPtr rows, const std::vector<int>& key_columns) {
    rows_ = std::move(rows);
    const arrow::ArrayVector keys = ColumnsAt(*rows_, key_columns);
    ARROW_ASSIGN_OR_RAISE(const RowNumbers ids, keys_.Add(keys, rows_->num_rows()));
    first_.assign(keys_.size(), kNoRow);
    next_.assign(ids.size(), kNoRow);
    for (int64_t row = rows_->num_rows() - 1; row >= 0; --row) {
      if (std::ranges::any_of(keys, [&](const ArrayPtr& key) { return key->IsNull(row); }))
        continue;
      next_[row] = std::exchange(first_[ids[row]], row);
    }
    return Status::OK();
  }

  /// For each row of `keys`, the first row here with that key, or kNoRow.
  Result<RowNumbers> FindFirst(const arrow::ArrayVector& keys, int64_t count) {
    ARROW_ASSIGN_OR_RAISE(RowNumbers rows, keys_.Find(keys, count));
    for (int64_t& row : rows) row = row == kNoRow ? kNoRow : first_[row];
    return rows;
  }

  int64_t After(int64_t row) const { return next_[row]; }
  const BatchPtr& rows() const { return rows_; }

 private:
  BatchPtr rows_;
  RowKeys keys_;
  RowNumbers first_;
  RowNumbers next_;
};

class JoinCursor : public Cursor {
 public:
  JoinCursor(std::unique_ptr<Cursor> left, std::unique_ptr<Cursor> right, JoinSpec spec,
             int64_t batch_rows)
      : left_(std::move(left)),
        right_(std::move(right)),
        spec_(std::move(spec)),
        batch_rows_(batch_rows) {}

  Result<BatchPtr> Next() override {
    ARROW_ASSIGN_OR_RAISE(const BatchPtr rows, Step());
    return rows && rows->num_rows() > 0 ? rows : nullptr;
  }

  bool done() const override { return done_; }

 private:
  Result<BatchPtr> Step() {
    if (right_) return ReadRight();
    if (probe_) return open_rows_.empty() ? FinishProbe() : MatchCandidates();
    return left_->done() ? UnmatchedRightRows() : ReadLeft();
  }

  Result<BatchPtr> ReadRight() {
    if (!right_->done()) {
      ARROW_ASSIGN_OR_RAISE(BatchPtr batch, right_->Next());
      if (batch) right_batches_.push_back(std::move(batch));
      return nullptr;
    }
    right_.reset();
    ARROW_ASSIGN_OR_RAISE(BatchPtr rows, right_batches_.empty() ? NoRows(spec_.right_columns)
                                                                : ConcatenateRows(right_batches_));
    right_batches_.clear();
    right_matched_.resize(rows->num_rows());
    ARROW_RETURN_NOT_OK(table_.Build(std::move(rows), spec_.right_keys));
    return nullptr;
  }

  Result<BatchPtr> ReadLeft() {
    ARROW_ASSIGN_OR_RAISE(probe_, left_->Next());
    if (!probe_) return nullptr;
    const int64_t count = probe_->num_rows();
    ARROW_ASSIGN_OR_RAISE(candidates_,
                          table_.FindFirst(ColumnsAt(*probe_, spec_.left_keys), count));
    left_matched_.assign(count, false);
    for (int64_t row = 0; row < count; ++row) {
      if (candidates_[row] != kNoRow) open_rows_.push_back(row);
    }
    return nullptr;
  }

  /// Tries about a batch of pairs, shared among the open rows so that a mark join can leave each
  /// at its first match.
  Result<BatchPtr> MatchCandidates() {
    const bool marks = spec_.kind == JoinKind::kMark;
    const int64_t share =
        marks && !spec_.condition ? 1 : std::max<int64_t>(1, batch_rows_ / std::ssize(open_rows_));
    RowNumbers lefts;
    RowNumbers rights;
    for (const int64_t row : open_rows_) {
      for (int64_t taken = 0; taken < share && candidates_[row] != kNoRow; ++taken) {
        lefts.push_back(row);
        rights.push_back(std::exchange(candidates_[row], table_.After(candidates_[row])));
      }
    }
    ARROW_ASSIGN_OR_RAISE(BatchPtr pairs, Pair(*probe_, lefts, rights));
    ARROW_ASSIGN_OR_RAISE(pairs, KeepMatches(pairs, lefts, rights));
    std::erase_if(open_rows_, [&](int64_t row) {
      return candidates_[row] == kNoRow || (marks && left_matched_[row]);
    });
    return marks ? nullptr : pairs;
  }

  Result<BatchPtr> KeepMatches(const BatchPtr& pairs, const RowNumbers& lefts,
                               const RowNumbers& rights) {
    ArrayPtr mask;
    if (spec_.condition) {
      ARROW_ASSIGN_OR_RAISE(mask, spec_.condition->Evaluate(*pairs));
    }
    const auto* matches = static_cast<const arrow::BooleanArray*>(mask.get());
    for (int64_t pair = 0; pair < pairs->num_rows(); ++pair) {
      if (matches != nullptr && (matches->IsNull(pair) || !matches->Value(pair))) continue;
      if (spec_.kind == JoinKind::kSingle && left_matched_[lefts[pair]]) {
        return ErrorAt(spec_.span,
                       "a subquery that is used as a value gave more than one row; aggregate it, "
                       "or use IN");
      }
      left_matched_[lefts[pair]] = true;
      right_matched_[rights[pair]] = true;
    }
    return mask ? FilterRows(pairs, mask) : pairs;
  }

  Result<BatchPtr> FinishProbe() {
    const BatchPtr probe = std::exchange(probe_, nullptr);
    if (spec_.kind == JoinKind::kInner || spec_.kind == JoinKind::kRight) return nullptr;
    if (spec_.kind == JoinKind::kMark) {
      arrow::BooleanBuilder builder;
      ARROW_RETURN_NOT_OK(builder.AppendValues(left_matched_));
      ARROW_ASSIGN_OR_RAISE(const ArrayPtr marks, builder.Finish());
      return AppendColumns(*probe, {marks});
    }
    RowNumbers lefts;
    for (int64_t row = 0; row < probe->num_rows(); ++row) {
      if (!left_matched_[row]) lefts.push_back(row);
    }
    return Pair(*probe, lefts, RowNumbers(lefts.size(), kNoRow));
  }

  Result<BatchPtr> UnmatchedRightRows() {
    const int64_t count = table_.rows()->num_rows();
    if (spec_.kind != JoinKind::kRight && spec_.kind != JoinKind::kFull) next_right_ = count;
    RowNumbers rights;
    for (; next_right_ < count && std::ssize(rights) < batch_rows_; ++next_right_) {
      if (!right_matched_[next_right_]) rights.push_back(next_right_);
    }
    done_ = next_right_ == count;
    ARROW_ASSIGN_OR_RAISE(const BatchPtr no_left, NoRows(spec_.left_columns));
    return Pair(*no_left, RowNumbers(rights.size(), kNoRow), rights);
  }

  Result<BatchPtr> Pair(const arrow::RecordBatch& left, const RowNumbers& lefts,
                        const RowNumbers& rights) const {
    ARROW_ASSIGN_OR_RAISE(const BatchPtr left_part, TakeRows(left, lefts));
    ARROW_ASSIGN_OR_RAISE(const BatchPtr right_part, TakeRows(*table_.rows(), rights));
    return AppendColumns(*left_part, right_part->columns());
  }

  std::unique_ptr<Cursor> left_;
  /// Null once it is read.
  std::unique_ptr<Cursor> right_;
  JoinSpec spec_;
  int64_t batch_rows_;

  std::vector<BatchPtr> right_batches_;
  JoinTable table_;
  std::vector<bool> right_matched_;
  int64_t next_right_ = 0;

  /// The left batch in hand, each row's next candidate, and the rows that still need one tried.
  BatchPtr probe_;
  RowNumbers candidates_;
  RowNumbers open_rows_;
  std::vector<bool> left_matched_;
  bool done_ = false;
};

}  // namespace

BoundedQuery JoinRows(BoundedQuery left, BoundedQuery right, JoinSpec spec) {
  return [left = std::move(left), right = std::move(right),
          spec = std::move(spec)](CursorContext& context) -> Result<std::unique_ptr<Cursor>> {
    ARROW_ASSIGN_OR_RAISE(auto left_cursor, left(context));
    ARROW_ASSIGN_OR_RAISE(auto right_cursor, right(context));
    return std::make_unique<JoinCursor>(std::move(left_cursor), std::move(right_cursor), spec,
                                        context.read.batch_rows);
  };
}

}  // namespace inlet
