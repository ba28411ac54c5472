#include "operators/spill/block_join.h"

#include <arrow/api.h>

#include "base/memory_budget.h"
#include "operators/join/join_matcher.h"
#include "operators/spill/restored_order.h"
#include "operators/spill/spill_file.h"

namespace inlet {
namespace {

/// No single round knows that a left row has no match. So the rounds only note the rows that have
/// one, by their numbers, and a last pass over the left file gives the rest.
class BlockJoin : public Operator {
 public:
  BlockJoin(JoinSpec spec, JoinSpec round_spec, MemoryJoinFactory make,
            const OperatorContext& context)
      : matcher_(std::move(spec)),
        round_spec_(std::move(round_spec)),
        make_(std::move(make)),
        memory_(context.memory, MemoryReservation::Kind::kSpillable),
        flag_memory_(context.memory, MemoryReservation::Kind::kPinned),
        left_(context),
        right_(context) {}

  std::optional<int> selected_input() const override {
    return stage_ == Stage::kTakingRight ? std::optional(kRightInput) : std::nullopt;
  }

  Status Push(int input, const BatchPtr& rows) override {
    return (input == kRightInput ? right_ : left_).Write(rows);
  }

  Status OnEndOfInput(int input) override {
    stage_ = input == kRightInput ? Stage::kTakingLeft : Stage::kBetweenRounds;
    if (matcher_.keeps_left_rows()) left_matched_.resize(left_.rows());
    flag_memory_.Resize(std::ssize(left_matched_) / 8);
    return Status::OK();
  }

  Result<BatchPtr> Pull() override {
    if (stage_ < Stage::kBetweenRounds) return nullptr;
    if (stage_ == Stage::kLastPass) return FinishLeftRows();
    if (round_) {
      ARROW_ASSIGN_OR_RAISE(const BatchPtr rows, round_->Pull());
      if (rows) return rows->num_rows() > 0 ? NoteMatches(*rows) : rows;
    }
    if (stage_ == Stage::kBetweenRounds) {
      StartRound();
    } else {
      ARROW_RETURN_NOT_OK(stage_ == Stage::kBuilding ? Build() : Probe());
    }
    return CallAgain();
  }

 private:
  enum class Stage { kTakingRight, kTakingLeft, kBetweenRounds, kBuilding, kProbing, kLastPass };

  JoinKind kind() const { return matcher_.spec().kind; }

  void StartRound() {
    round_ = right_.is_read() ? nullptr : make_(round_spec_);
    stage_ = round_ ? Stage::kBuilding : Stage::kLastPass;
    memory_.Resize(0);
    left_.Rewind();
    next_left_ = 0;
  }

  Status Build() {
    ARROW_ASSIGN_OR_RAISE(const BatchPtr rows, right_.Read());
    ARROW_RETURN_NOT_OK(round_->Push(kRightInput, rows));
    memory_.Resize(round_->memory_bytes());
    if (!right_.is_read() && memory_.bytes() <= memory_.allowance()) return Status::OK();
    stage_ = Stage::kProbing;
    return round_->OnEndOfInput(kRightInput);
  }

  Status Probe() {
    ARROW_ASSIGN_OR_RAISE(const BatchPtr rows, left_.Read());
    if (!rows) {
      stage_ = Stage::kBetweenRounds;
      return round_->OnEndOfInput(kLeftInput);
    }
    const int64_t first = std::exchange(next_left_, next_left_ + rows->num_rows());
    return round_->Push(kLeftInput, AppendRowNumbers(*rows, first));
  }

  /// Returns the part of a round's rows that is output.
  Result<BatchPtr> NoteMatches(const arrow::RecordBatch& rows) {
    const auto position = static_cast<int>(matcher_.spec().left_columns.size());
    const arrow::Int64Array numbers(rows.column_data(position));
    if (kind() == JoinKind::kMark) {
      const arrow::BooleanArray marks(rows.column_data(position + 1));
      for (int64_t row = 0; row < rows.num_rows(); ++row) {
        if (marks.Value(row)) left_matched_[numbers.Value(row)] = true;
      }
      return CallAgain();
    }
    for (int64_t row = 0; matcher_.keeps_left_rows() && row < rows.num_rows(); ++row) {
      if (numbers.IsNull(row)) continue;
      if (kind() == JoinKind::kSingle && left_matched_[numbers.Value(row)]) {
        return matcher_.SecondMatchError();
      }
      left_matched_[numbers.Value(row)] = true;
    }
    arrow::ArrayVector columns = rows.columns();
    columns.erase(columns.begin() + position);
    return MakeBatch(rows.num_rows(), std::move(columns));
  }

  Result<BatchPtr> FinishLeftRows() {
    if (!matcher_.keeps_left_rows() || left_.is_read()) return nullptr;
    ARROW_ASSIGN_OR_RAISE(const BatchPtr rows, left_.Read());
    const auto first = left_matched_.begin() + next_left_;
    next_left_ += rows->num_rows();
    return matcher_.FinishLeftRows(rows, std::vector<uint8_t>(first, first + rows->num_rows()));
  }

  JoinMatcher matcher_;
  JoinSpec round_spec_;
  MemoryJoinFactory make_;
  MemoryReservation memory_;
  MemoryReservation flag_memory_;
  SpillFile left_;
  SpillFile right_;

  Stage stage_ = Stage::kTakingRight;
  std::unique_ptr<HoldingOperator> round_;
  int64_t next_left_ = 0;
  /// This is empty unless left rows without a match are given.
  std::vector<bool> left_matched_;
};

}  // namespace

Result<JoinSpec> WithLeftRowNumber(JoinSpec spec) {
  const auto first_right = static_cast<int>(spec.left_columns.size());
  spec.left_columns.push_back(RowNumberField());
  if (!spec.condition) return spec;
  const auto shift = [first_right](const Expression& column) {
    const int position = column.column() + (column.column() >= first_right ? 1 : 0);
    return MakeColumn(position, column.type(), column.name());
  };
  ARROW_ASSIGN_OR_RAISE(spec.condition, ReplaceColumns(spec.condition, shift));
  return spec;
}

Result<std::unique_ptr<Operator>> MakeBlockJoin(JoinSpec spec, MemoryJoinFactory make,
                                                const OperatorContext& context) {
  ARROW_ASSIGN_OR_RAISE(JoinSpec round, WithLeftRowNumber(spec));
  if (spec.kind == JoinKind::kFull) round.kind = JoinKind::kRight;
  if (spec.kind == JoinKind::kLeft || spec.kind == JoinKind::kSingle) round.kind = JoinKind::kInner;
  return std::make_unique<BlockJoin>(std::move(spec), std::move(round), std::move(make), context);
}

}  // namespace inlet
