#include "runtime/task/sink_runner.h"

#include <arrow/record_batch.h>

#include <utility>

#include "runtime/api/abilities/spilling.h"
#include "runtime/api/abilities/status_report.h"
#include "runtime/task/bad_record_policy.h"

namespace inlet {

Result<std::unique_ptr<SinkRunner>> SinkRunner::Make(const TaskSpec& spec, size_t sink, int task,
                                                     InputGate& input) {
  const SinkNode& node = spec.graph.sinks[sink];
  WriteContext context{spec.attempt, task, spec.task_count(), spec.memory, spec.local_task_count};
  context.attempt.job_id = node.job_id;
  std::unique_ptr<SinkRunner> self(new SinkRunner(sink, node.table, input));
  context.dropped = self.get();
  ARROW_ASSIGN_OR_RAISE(self->writer_, node.sink->MakeWriter(context));
  self->tags_ = FindAbility<SupportsRowTags>(self->writer_);
  if (self->tags_ != nullptr && node.expects_sweep) self->tags_->ExpectSweep();
  if (const int64_t limit = node.sink->traits().rows_per_second; limit > 0) {
    self->rate_limiter_.emplace(static_cast<double>(limit) / spec.task_count(), *spec.clock);
  }
  return self;
}

SinkRunner::SinkRunner(size_t sink, std::string table, InputGate& input)
    : sink_(sink), table_(std::move(table)), input_(input) {}

SinkRunner::~SinkRunner() = default;

void SinkRunner::SetBadRecordPolicy(BadRecordPolicy policy) {
  bad_records_ = std::make_unique<BadRecordPolicy>(std::move(policy));
}

Status SinkRunner::DropLate(const arrow::RecordBatch& rows, int64_t row, int64_t) {
  return bad_records_->DropLateRow(rows, row, table_);
}

Status SinkRunner::DropBad(const arrow::RecordBatch& rows, int64_t row, const Status& error) {
  return bad_records_->RejectRow(rows, row, std::nullopt, table_, error);
}

Result<bool> SinkRunner::Step() {
  const std::optional<InputGate::Arrival> arrival = input_.Poll();
  if (!arrival) {
    if (is_in_barrier() && input_.is_aligned()) PassBarrier();
    return false;
  }
  if (const auto* rows = std::get_if<Rows>(&arrival->element)) {
    ARROW_RETURN_NOT_OK(Write(rows->batch, rows->tag));
    input_.Acknowledge(arrival->sender);
  }
  return true;
}

Status SinkRunner::Write(const BatchPtr& rows, RowTag tag) {
  if (tags_ != nullptr) tags_->SetTag(tag);
  unreported_rows_ += rows->num_rows();
  ARROW_RETURN_NOT_OK(writer_->Write(rows));
  return bad_records_->WriteDeadLetters();
}

Result<Json> SinkRunner::Flush(const TriggerCheckpoint& trigger) {
  if (tags_ != nullptr && !trigger.sweeps.empty() && !trigger.sweeps[sink_].empty()) {
    tags_->ScheduleSweeps(trigger.sweeps[sink_]);
  }
  return writer_->Flush({.metadata = trigger.metadata[sink_]});
}

Status SinkRunner::SpillExcess() {
  auto* spilling = FindAbility<SupportsSpilling>(writer_);
  return spilling != nullptr ? spilling->SpillExcess() : Status::OK();
}

void SinkRunner::Report(TaskReport& report) {
  report.counters.rows_written.push_back(std::exchange(unreported_rows_, 0));
  report.open_partitions.push_back(StatusReportOf(writer_).open_partitions);
  bad_records_->Report(report);
  report.have_sinks_ended &= has_ended();
}

}  // namespace inlet
