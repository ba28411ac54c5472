#include "runtime/task/source_runner.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <utility>

#include "runtime/api/abilities/ledger.h"
#include "runtime/api/abilities/pausing.h"
#include "runtime/api/abilities/status_report.h"
#include "runtime/api/abilities/workers.h"
#include "runtime/task/bad_rows.h"
#include "types/rows.h"

namespace inlet {

SourceRunner::SourceRunner(const TaskSpec& spec, const SourceNode& node, int task,
                           NodeOutput output, BadRecordPolicy bad_records)
    : node_(node),
      context_(spec.MakeReadContext(node, task)),
      output_(std::move(output)),
      bad_records_(std::move(bad_records)),
      watermarks_(spec, node),
      sends_watermarks_(node.watermark &&
                        !std::ranges::all_of(node.outputs, &Target::is_sink, &Edge::to)),
      clock_(*spec.clock),
      watermark_interval_(node.emission == WatermarkEmission::kPeriodic
                              ? spec.options.watermark_interval
                              : Duration(0)),
      next_watermark_(clock_.Monotonic() + watermark_interval_) {}

void SourceRunner::ConnectWorkers(InputGate& input, OutputGate& output) {
  event_input_ = &input;
  event_outbox_.emplace(output_, output);
}

Status SourceRunner::Assign(const AssignSplits& assignment) {
  has_all_splits_ = assignment.is_last;
  has_splits_ |= !assignment.splits.empty();
  watermarks_.OnAssigned(assignment.splits);
  std::ranges::copy(PositionsOf(assignment.splits), std::back_inserter(unopened_splits_));
  if (node_.is_scan) return Status::OK();
  ARROW_RETURN_NOT_OK(OpenReader());
  UpdatePauses();
  SendWatermark(/*urgent=*/!is_in_barrier());
  return Status::OK();
}

Status SourceRunner::OpenReader() {
  if (unopened_splits_.empty()) return Status::OK();
  if (!reader_) {
    ARROW_ASSIGN_OR_RAISE(reader_, node_.source->MakeReader(context_));
  }
  return reader_->AddSplits(std::exchange(unopened_splits_, {}));
}

bool SourceRunner::has_input() const {
  return !has_ended_ && (!unopened_splits_.empty() || (reader_ && !reader_->drained()));
}

// A worker is drained between its jobs, and only sinks follow it, which need no end.
bool SourceRunner::is_at_end() const {
  if (output_.is_closed()) return true;
  return has_all_splits_ && !has_input() && !node_.has_workers && !StopOf(reader_.get());
}

Result<bool> SourceRunner::Read(Duration timeout) {
  ARROW_RETURN_NOT_OK(OpenReader());
  std::optional<SplitBatch> batch;
  bool has_rows = false;
  for (bool goes_on = !reader_->drained(); goes_on; goes_on = batch && batch->continues) {
    ARROW_ASSIGN_OR_RAISE(batch, reader_->Read(timeout));
    if (batch) ARROW_RETURN_NOT_OK(SendRows(*batch));
    has_rows |= batch.has_value();
  }
  SendWatermark();
  if (has_rows) UpdatePauses();
  if (event_outbox_) TakeEvents();
  // A bounded query cannot commit the rows before a stop.
  const std::optional<SourceStop> stop = node_.is_scan ? StopOf(reader_.get()) : std::nullopt;
  if (stop) return stop->reason;
  return has_rows;
}

Status SourceRunner::SendRows(SplitBatch& batch) {
  const BatchPtr& read = batch.decoded.rows;
  ARROW_RETURN_NOT_OK(bad_records_.Review(batch.decoded));
  last_split_ = batch.split_id;
  watermarks_.OnActivity(last_split_);
  const auto reject = [&](int64_t row, const Status& error) -> Status {
    ARROW_ASSIGN_OR_RAISE(std::optional<RejectedRecord> record, reader_->Trace(row));
    std::string origin = fmt::format("{} {}", node_.source->traits().split_noun, last_split_);
    return bad_records_.RejectRow(*read, row, std::move(record), std::move(origin), error);
  };
  const RowKind* kinds = FindRowKinds(*read);
  const auto send = [&](const BatchPtr& rows, int64_t first_row) {
    return SendPrepared(
        rows, batch.table, kinds != nullptr ? kinds + first_row : nullptr,
        [&](int64_t row, const Status& error) { return reject(first_row + row, error); });
  };
  ARROW_RETURN_NOT_OK(
      IsolateBadRows(read, {.compute = [&](const BatchPtr& rows) { return Prepare(rows); },
                            .accept = send,
                            .reject = reject,
                            .kinds = kinds}));
  unreported_rows_ += read->num_rows();
  return bad_records_.WriteDeadLetters();
}

Result<BatchPtr> SourceRunner::Prepare(const BatchPtr& rows) {
  ARROW_ASSIGN_OR_RAISE(BatchPtr prepared, ApplyChain(node_.prelude, rows));
  if (node_.watermark) {
    ARROW_ASSIGN_OR_RAISE(times_, ApplyChain({node_.watermark}, prepared));
  }
  return prepared;
}

Status SourceRunner::SendPrepared(const BatchPtr& rows, size_t table, const RowKind* kinds,
                                  const NodeOutput::RejectRow& reject) {
  if (!node_.watermark) return output_.SendRows(rows, table, kinds, reject);
  const BatchPtr times = std::exchange(times_, nullptr);
  for (int64_t first = 0, count = 0; first < rows->num_rows(); first += count) {
    count = watermarks_.CountRowsBeforeWatermark(last_split_, *times->Slice(first));
    const int64_t next = first + count;
    if (kinds != nullptr && next < rows->num_rows() && kinds[next] == RowKind::kUpdateAfter)
      ++count;
    ARROW_RETURN_NOT_OK(output_.SendRows(
        count == rows->num_rows() ? rows : rows->Slice(first, count), table,
        kinds != nullptr ? kinds + first : nullptr,
        [&](int64_t row, const Status& error) { return reject(first + row, error); }));
    watermarks_.OnEventTimes(last_split_,
                             arrow::TimestampArray(times->column_data(0)->Slice(first, count)));
    SendWatermark();
  }
  return Status::OK();
}

void SourceRunner::SendWatermark(bool urgent) {
  if (!sends_watermarks_ || has_ended_) return;
  const Clock::TimePoint now = clock_.Monotonic();
  if (!urgent && now < next_watermark_) return;
  next_watermark_ = now + watermark_interval_;
  if (const std::optional<Watermark> next = watermarks_.Advance()) output_.SendWatermark(*next);
}

void SourceRunner::Drain() {
  sends_watermarks_ = false;
  if (!has_ended_) output_.SendWatermark({kFinalWatermark});
}

void SourceRunner::Control(const WatermarkControl& control) {
  watermarks_.Control(control);
  UpdatePauses();
  if (!is_in_barrier()) SendWatermark(/*urgent=*/true);
}

void SourceRunner::UpdatePauses() {
  if (!node_.alignment) return;
  auto* pausing = FindAbility<SupportsPausing>(reader_);
  watermarks_.UpdatePauses([&](const std::string& split_id, bool is_paused) {
    pause_count_ += is_paused ? 1 : 0;
    if (pausing != nullptr) pausing->SetPaused(split_id, is_paused);
  });
}

void SourceRunner::TakeEvents() {
  for (SourceEvent& event : FindAbility<SupportsSourceEvents>(reader_)->TakeEvents()) {
    event_outbox_->Add(event.task, {std::move(event.body), std::move(event.rows), last_split_,
                                    watermarks_.watermark(last_split_)});
  }
}

Status SourceRunner::OnEvent(int sender, const WorkerEvent& event) {
  if (!reader_) {
    const auto* source = FindAbility<SupportsWorkers>(node_.source);
    ARROW_ASSIGN_OR_RAISE(reader_, source->MakeWorker(context_));
  }
  watermarks_.OnActivity(event.split_id, event.watermark);
  return FindAbility<SupportsSourceEvents>(reader_)->OnEvent({sender, event.body, event.rows});
}

// A barrier also crosses the gate of the events, behind them. So when a task reports, its reader
// has had every event about the rows that the checkpoint holds.
Result<bool> SourceRunner::Step() {
  if (has_passed_barrier()) return false;
  if (const auto arrival = event_input_ != nullptr ? event_input_->Poll() : std::nullopt) {
    ARROW_RETURN_NOT_OK(OnEvent(arrival->sender, std::get<WorkerEvent>(arrival->element)));
    return true;
  }
  if (!has_sent_barrier_) SendWatermark(/*urgent=*/is_in_barrier());
  if (!has_ended_ && is_at_end()) End();
  const bool has_sent_events = !event_outbox_ || event_outbox_->SendDue();
  if (!is_in_barrier() || !has_sent_events) return false;
  if (!std::exchange(has_sent_barrier_, true)) {
    if (!has_ended_) output_.SendBarrier();
    if (event_outbox_) event_outbox_->SendBarrier();
  }
  if (event_input_ != nullptr && !event_input_->is_aligned()) return false;
  has_sent_barrier_ = false;
  PassBarrier();
  return false;
}

void SourceRunner::EndBarrier() {
  NodeRunner::EndBarrier();
  if (auto* reader = FindAbility<SupportsForgetting>(reader_)) {
    for (const std::string& split_id : reader->ForgetFinished()) watermarks_.Forget(split_id);
  }
}

void SourceRunner::End() {
  has_ended_ = true;
  output_.SendEnd();
  if (!node_.is_scan || !reader_) return;
  final_progress_ = reader_->Progress();
  reader_.reset();
}

std::optional<Duration> SourceRunner::time_to_wake() const {
  const Duration pause = output_.pause();
  return pause > Duration(0) ? std::optional(pause) : std::nullopt;
}

void SourceRunner::Report(TaskReport& report) {
  std::vector<SplitReport>& splits = report.splits.emplace_back();
  for (SplitProgress& progress : reader_ ? reader_->Progress() : final_progress_) {
    splits.push_back(watermarks_.Report(std::move(progress)));
  }
  SendWatermark();
  report.counters.rows_read.push_back(std::exchange(unreported_rows_, 0));
  if (report.last_error.empty()) report.last_error = StatusReportOf(reader_).last_error;
  if (!report.stop && !node_.is_scan) report.stop = StopOf(reader_.get());
  bad_records_.Report(report);
}

}  // namespace inlet
