#include "runtime/task/operator_runner.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <utility>

#include "types/rows.h"

namespace inlet {

OperatorRunner::OperatorRunner(const TaskSpec& spec, size_t index, TaskState& state,
                               std::vector<InputGate*> inputs, NodeOutput output,
                               BadRecordPolicy bad_records)
    : spec_(spec),
      node_(spec.graph.operators[index]),
      index_(index),
      clock_(*spec.clock),
      state_(state),
      inputs_(std::move(inputs)),
      output_(std::move(output)),
      bad_records_(std::move(bad_records)),
      open_inputs_(inputs_.size()),
      valve_(inputs_.size()) {}

Status OperatorRunner::Open(int task) {
  OperatorContext context = spec_.MakeOperatorContext(node_, task);
  context.scratch = &state_.scratch();
  context.state = &state_.OfOperator(index_);
  context.dropped = this;
  return node_.factory(context).Value(&operator_);
}

Status OperatorRunner::DropLate(const arrow::RecordBatch& rows, int64_t row, int64_t count) {
  unreported_.late_rows += count;
  return bad_records_.DropLateRow(rows, row, node_.name);
}

Status OperatorRunner::DropBad(const arrow::RecordBatch& rows, int64_t row, const Status& error) {
  return bad_records_.RejectRow(rows, row, std::nullopt, "the input of " + node_.name, error);
}

Result<bool> OperatorRunner::Step() {
  if (has_passed_barrier()) return false;
  if (!has_ended_ && (!operator_ || output_.is_closed())) End();
  if (has_ended_) {
    if (is_in_barrier()) PassBarrier();
    return false;
  }
  if (is_pulling_) {
    if (!output_.is_available()) return false;
    ARROW_RETURN_NOT_OK(PullOutput());
    return true;
  }
  if (!owes_barrier_ && operator_->next_timer().value_or(INT64_MAX) <= clock_.WallMillis()) {
    is_pulling_ = true;
    ARROW_RETURN_NOT_OK(operator_->OnTimer());
    return true;
  }
  const HeldRows held = operator_->held_rows();
  if (held.is_full) return false;
  ARROW_ASSIGN_OR_RAISE(const bool has_polled, PollInputs());
  return has_polled || held.count > 0 ? has_polled : AdvanceBarrier();
}

std::optional<Duration> OperatorRunner::time_to_wake() const {
  if (!operator_ || has_passed_barrier()) return std::nullopt;
  if (is_pulling_) {
    // Without a credit it is the credit that wakes the node.
    const Duration pause = output_.pause();
    return pause > Duration(0) || output_.is_available() ? std::optional(pause) : std::nullopt;
  }
  const std::optional<int64_t> timer = operator_->next_timer();
  if (!timer) return std::nullopt;
  return Duration(std::max<int64_t>(*timer - clock_.WallMillis(), 0));
}

Status OperatorRunner::PullOutput() {
  StateStore& store = state_.OfOperator(index_).store();
  store.ReadClock();
  ARROW_ASSIGN_OR_RAISE(const BatchPtr rows, operator_->Pull());
  ARROW_RETURN_NOT_OK(store.status());
  ARROW_RETURN_NOT_OK(bad_records_.WriteDeadLetters());
  if (rows && inputs_.empty()) unreported_rows_ += rows->num_rows();
  if (rows) return SendRows(rows);
  is_pulling_ = false;
  const HeldRows held = operator_->held_rows();
  if (owes_watermark_) PassWatermark(held);
  if (held.count > 0 || (open_inputs_ > 0 && operator_->needs_input())) return AdvanceWatermark();
  End();
  return Status::OK();
}

void OperatorRunner::PassWatermark(const HeldRows& held) {
  owes_watermark_ = held.count > 0;
  Watermark next = owes_watermark_ ? Watermark{held.watermark} : watermark_;
  if (next.millis != kFinalWatermark && next.millis != INT64_MIN) {
    next.millis -= operator_->watermark_delay();
  }
  if (std::exchange(output_watermark_, next) != next) output_.SendWatermark(next);
}

Status OperatorRunner::SendRows(const BatchPtr& rows) {
  const auto reject = [&](int64_t row, const Status& error) {
    return bad_records_.RejectRow(*rows, row, std::nullopt, "the result of " + node_.name, error);
  };
  unreported_.rows_out += rows->num_rows();
  ARROW_RETURN_NOT_OK(output_.SendRows(rows, /*table=*/0, FindRowKinds(*rows), reject));
  return bad_records_.WriteDeadLetters();
}

// Inputs take turns, so that a busy one starves no other.
Result<bool> OperatorRunner::PollInputs() {
  const std::optional<int> selected = operator_->selected_input();
  for (size_t tried = 0; tried < (selected ? 1 : inputs_.size()); ++tried) {
    next_input_ = selected ? *selected : (next_input_ + 1) % inputs_.size();
    if (const std::optional<InputGate::Arrival> arrival = inputs_[next_input_]->Poll()) {
      ARROW_RETURN_NOT_OK(Handle(static_cast<int>(next_input_), *arrival));
      return true;
    }
  }
  return false;
}

Status OperatorRunner::Handle(int input, const InputGate::Arrival& arrival) {
  is_pulling_ = true;
  if (const auto* rows = std::get_if<Rows>(&arrival.element)) {
    inputs_[input]->Acknowledge(arrival.sender);
    unreported_.rows_in += rows->batch->num_rows();
    return operator_->Push(input, rows->batch);
  }
  if (const auto* watermark = std::get_if<Watermark>(&arrival.element)) {
    valve_.Set(input, *watermark);
    return Status::OK();
  }
  --open_inputs_;
  valve_.Remove(input);
  return operator_->OnEndOfInput(input);
}

Status OperatorRunner::AdvanceWatermark() {
  const std::optional<Watermark> next = valve_.Advance();
  if (!next) return Status::OK();
  is_pulling_ = owes_watermark_ = true;
  const bool has_risen = std::exchange(watermark_, *next).millis < next->millis;
  return has_risen ? operator_->OnWatermark(next->millis) : Status::OK();
}

Result<bool> OperatorRunner::AdvanceBarrier() {
  if (!is_in_barrier() || !std::ranges::all_of(inputs_, &InputGate::is_aligned)) return false;
  if (!std::exchange(owes_barrier_, true)) {
    is_pulling_ = true;
    ARROW_RETURN_NOT_OK(operator_->OnBarrier());
    return true;
  }
  owes_barrier_ = false;
  output_.SendBarrier();
  PassBarrier();
  return true;
}

void OperatorRunner::End() {
  operator_.reset();
  has_ended_ = true;
  for (InputGate* input : inputs_) input->Close();
  output_.SendEnd();
}

void OperatorRunner::Report(TaskReport& report) {
  if (has_ended_) report.ended_operators.push_back(index_);
  report.counters.literal_rows += std::exchange(unreported_rows_, 0);
  OperatorReport& own = report.operators.emplace_back(std::exchange(unreported_, {}));
  const OperatorState& state = state_.OfOperator(index_);
  own.state_bytes = state.store().ApproximateBytes(state.id());
  const auto known = [this](Watermark mark) -> std::optional<int64_t> {
    if (!operator_) return kFinalWatermark;
    return mark.millis != INT64_MIN ? std::optional(mark.millis) : std::nullopt;
  };
  own.watermark = known(watermark_);
  own.output_watermark = known(output_watermark_);
  if (operator_) {
    own.awaited_watermark = operator_->awaited_watermark();
    own.next_timer = operator_->next_timer();
    own.held_rows = operator_->held_rows().count;
  }
  bad_records_.Report(report);
}

}  // namespace inlet
