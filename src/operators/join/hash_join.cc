#include "operators/join/hash_join.h"

#include <arrow/api.h>

#include "operators/join/join_probe.h"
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
    probe_.emplace(matcher_, table_, rows, context_.batch_rows,
                   matcher_.keeps_right_rows() ? &right_matched_ : nullptr);
    return Status::OK();
  }

  Status OnEndOfInput(int input) override {
    if (input != kRightInput) {
      has_left_ended_ = true;
      return Status::OK();
    }
    is_built_ = true;
    if (matcher_.keeps_right_rows()) right_matched_.resize(table_.rows().size());
    return table_.Finish();
  }

  Result<BatchPtr> Pull() override {
    if (!probe_) return is_built_ && has_left_ended_ ? UnmatchedRightRows() : BatchPtr();
    ARROW_ASSIGN_OR_RAISE(BatchPtr joined, probe_->Next());
    if (!joined) probe_.reset();
    return joined;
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

  std::optional<JoinProbe> probe_;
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
