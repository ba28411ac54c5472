#include "operators/spill/spilling_operator.h"

#include <arrow/api.h>

#include <algorithm>

#include "base/memory_budget.h"
#include "operators/spill/spill_file.h"

namespace inlet {
namespace {

class SpillingOperator : public Operator {
 public:
  SpillingOperator(std::unique_ptr<HoldingOperator> holder, const OperatorContext& context)
      : memory_(context.memory, MemoryReservation::Kind::kSpillable),
        least_bytes_(LeastBytesToSpill(context)),
        holder_(std::move(holder)) {}

  std::optional<int> selected_input() const override { return current().selected_input(); }

  Status Push(int input, const BatchPtr& rows) override {
    if (successor_.instance) {
      if (!successor_.convert) return successor_.instance->Push(input, rows);
      ARROW_ASSIGN_OR_RAISE(const BatchPtr converted, successor_.convert(*rows));
      return successor_.instance->Push(input, converted);
    }
    ARROW_RETURN_NOT_OK(holder_->Push(input, rows));
    memory_.Resize(holder_->memory_bytes());
    // One batch is in memory anyway, so splitting it further would gain nothing.
    if (++batches_ > 1 && holder_->can_hand_over() && is_full()) {
      ARROW_ASSIGN_OR_RAISE(successor_, holder_->HandOver());
    }
    return Status::OK();
  }

  Status OnEndOfInput(int input) override {
    ARROW_RETURN_NOT_OK(current().OnEndOfInput(input));
    if (holder_) memory_.Resize(holder_->memory_bytes());
    return Status::OK();
  }

  Result<BatchPtr> Pull() override {
    ARROW_ASSIGN_OR_RAISE(BatchPtr rows, current().Pull());
    if (rows || !successor_.instance || !holder_) return rows;
    ARROW_ASSIGN_OR_RAISE(const BatchPtr held, holder_->NextHeldRows());
    if (held) {
      ARROW_RETURN_NOT_OK(successor_.instance->Push(successor_.input, held));
      return CallAgain();
    }
    holder_.reset();
    memory_.Resize(0);
    return nullptr;
  }

 private:
  bool is_full() const { return memory_.bytes() > std::max(least_bytes_, memory_.allowance()); }
  Operator& current() const { return successor_.instance ? *successor_.instance : *holder_; }

  MemoryReservation memory_;
  int64_t least_bytes_;
  /// This is null once the successor has all that it held.
  std::unique_ptr<HoldingOperator> holder_;
  int64_t batches_ = 0;
  Successor successor_;
};

}  // namespace

std::unique_ptr<Operator> SpillWhenFull(std::unique_ptr<HoldingOperator> holder,
                                        const OperatorContext& context) {
  return std::make_unique<SpillingOperator>(std::move(holder), context);
}

}  // namespace inlet
