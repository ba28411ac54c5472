#pragma once

#include <memory>
#include <optional>

#include "runtime/exchange/input_gate.h"
#include "runtime/task/node_runner.h"
#include "runtime/task/rate_limiter.h"
#include "runtime/task/task_spec.h"

namespace inlet {

class BadRecordPolicy;

/// A sink runner hands the rows that reach a sink to this task's writer.
class SinkRunner : public NodeRunner, private DroppedRows {
 public:
  /// The spec and the gate must outlive the runner.
  static Result<std::unique_ptr<SinkRunner>> Make(const TaskSpec& spec, size_t sink, int task,
                                                  InputGate& input);

  ~SinkRunner() override;

  /// Says what becomes of the rows that the writer's server refuses. It must be called before any
  /// row is written, which is after Make, since the policy needs the runner of the dead letters.
  void SetBadRecordPolicy(BadRecordPolicy policy);

  Result<bool> Step() override;
  void Report(TaskReport& report) override;

  /// Returns an error from MarkBadRow if the table cannot hold one of the rows.
  Status Check(const BatchPtr& rows) { return writer_->Check(rows); }
  Status Write(const BatchPtr& rows, RowTag tag = 0);
  /// Makes the rows so far durable, and returns what the writer says of them.
  Result<Json> Flush(const TriggerCheckpoint& trigger);
  Status SpillExcess();

  bool has_ended() const { return input_.has_ended(); }
  /// Returns this task's share of the sink's rate limit, or null if it has none.
  RateLimiter* rate_limiter() { return rate_limiter_ ? &*rate_limiter_ : nullptr; }

 private:
  SinkRunner(size_t sink, std::string table, InputGate& input);

  Status DropLate(const arrow::RecordBatch& rows, int64_t row, int64_t count) override;
  Status DropBad(const arrow::RecordBatch& rows, int64_t row, const Status& error) override;

  const size_t sink_;
  const std::string table_;
  std::unique_ptr<BadRecordPolicy> bad_records_;
  std::unique_ptr<SinkWriter> writer_;
  /// This is null unless the writer stores row tags.
  SupportsRowTags* tags_ = nullptr;
  InputGate& input_;
  std::optional<RateLimiter> rate_limiter_;
  int64_t unreported_rows_ = 0;
};

}  // namespace inlet
