#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "runtime/exchange/input_gate.h"
#include "runtime/task/bad_record_policy.h"
#include "runtime/task/node_output.h"
#include "runtime/task/node_runner.h"
#include "runtime/task/task_state.h"

namespace inlet {

/// An operator runner drives one task's instance of an operator, by the contract of Operator.
class OperatorRunner : public NodeRunner, private DroppedRows {
 public:
  /// The spec, the state and the gates must outlive the runner.
  OperatorRunner(const TaskSpec& spec, size_t index, TaskState& state,
                 std::vector<InputGate*> inputs, NodeOutput output, BadRecordPolicy bad_records);

  /// Makes the instance. In a task that has none, the node ends at once.
  Status Open(int task);

  Result<bool> Step() override;
  std::optional<Duration> time_to_wake() const override;
  void Report(TaskReport& report) override;

  bool has_ended() const { return has_ended_; }

 private:
  Status DropLate(const arrow::RecordBatch& rows, int64_t row, int64_t count) override;
  Status DropBad(const arrow::RecordBatch& rows, int64_t row, const Status& error) override;

  /// Sends the operator's next batch on or, when there is none, what must follow its rows.
  Status PullOutput();
  void PassWatermark(const HeldRows& held);
  Status SendRows(const BatchPtr& rows);
  /// Hands the operator the next element of one input. Returns false if none waits.
  Result<bool> PollInputs();
  Status Handle(int input, const InputGate::Arrival& arrival);
  Status AdvanceWatermark();
  Result<bool> AdvanceBarrier();
  void End();

  const TaskSpec& spec_;
  const OperatorNode& node_;
  const size_t index_;
  const Clock& clock_;
  TaskState& state_;
  /// This is null once the node has ended.
  std::unique_ptr<Operator> operator_;
  const std::vector<InputGate*> inputs_;
  NodeOutput output_;
  BadRecordPolicy bad_records_;

  /// An operator without inputs makes its own rows, which count as read.
  int64_t unreported_rows_ = 0;
  OperatorReport unreported_;
  size_t next_input_ = 0;
  size_t open_inputs_;
  WatermarkValve valve_;
  Watermark watermark_;
  Watermark output_watermark_;
  /// Whether Pull has yet to return null, and what follows the rows once it has.
  bool is_pulling_ = true;
  bool owes_watermark_ = false;
  bool owes_barrier_ = false;
  bool has_ended_ = false;
};

}  // namespace inlet
