#include "runtime/tasks/task_source.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <utility>

#include "base/log.h"
#include "runtime/bad_rows.h"
#include "runtime/job_options.h"
#include "types/calendar.h"

namespace inlet {

TaskSource::TaskSource(const SourcePlan& plan, const ReadContext& context, bool has_dead_letters,
                       WatermarkLimit limit)
    : plan_(&plan),
      context_(context),
      bad_records_(plan.table, plan.source->traits(), has_dead_letters),
      limit_(std::move(limit)) {}

Status TaskSource::Assign(const std::vector<SavedSplit>& splits) {
  if (!reader_) {
    ARROW_ASSIGN_OR_RAISE(reader_, plan_->source->MakeReader(context_));
  }
  has_splits_ = true;
  std::vector<Split> positions;
  for (const SavedSplit& saved : splits) {
    positions.push_back(saved.split);
    clocks_[saved.split.id] = {saved.watermark, saved.quiet_since};
  }
  return reader_->AddSplits(positions);
}

Result<std::optional<SplitBatch>> TaskSource::Read(Duration timeout) {
  ARROW_ASSIGN_OR_RAISE(std::optional<SplitBatch> read, reader_->Read(timeout));
  if (!read) return read;
  ARROW_RETURN_NOT_OK(bad_records_.Review(read->decoded));
  clocks_[read->split_id].quiet_since = NowMillis();
  last_split_ = std::move(read->split_id);
  return read;
}

Result<BatchPtr> TaskSource::Prepare(const BatchPtr& read) {
  ARROW_ASSIGN_OR_RAISE(BatchPtr rows, ApplyChain(plan_->prelude, read));
  if (plan_->watermark) {
    ARROW_ASSIGN_OR_RAISE(const BatchPtr times, ApplyChain({plan_->watermark}, rows));
    AdvanceWatermark(arrow::TimestampArray(times->column_data(0)));
  }
  return rows;
}

void TaskSource::AdvanceWatermark(const arrow::TimestampArray& times) {
  const auto unit = static_cast<const arrow::TimestampType&>(*times.type()).unit();
  const int64_t per_milli = unit == arrow::TimeUnit::NANO ? 1'000'000 : 1000;
  const int64_t highest =
      std::min(limit_.Highest(plan_->watermark_is_instant), INT64_MAX / per_milli) * per_milli;
  SplitClock& clock = clocks_[last_split_];
  const int64_t* values = times.raw_values();
  const bool has_nulls = times.null_count() > 0;
  int64_t latest = INT64_MIN;
  for (int64_t row = 0; row < times.length(); ++row) {
    if (has_nulls && times.IsNull(row)) continue;
    if (values[row] <= highest) {
      latest = std::max(latest, values[row]);
      continue;
    }
    ++clock.rows_ahead;
    if (std::exchange(warned_of_rows_ahead_, true)) continue;
    LogWarning(
        "{} {} of table {} has a row that would take the watermark to {}, more than {} ahead "
        "('{}'); such rows are kept, and do not move the watermark",
        plan_->source->traits().split_noun, last_split_, plan_->table,
        FormatWatermark(values[row] / per_milli, plan_->watermark_is_instant, limit_.zone),
        FormatDuration(limit_.max_ahead), kWatermarkMaxAhead.name);
  }
  if (latest == INT64_MIN) return;
  clock.watermark = std::max(clock.watermark, std::optional(FloorDiv(latest, per_milli)));
}

Status TaskSource::Reject(DecodedBatch& batch, int64_t row, const Status& error) {
  ARROW_ASSIGN_OR_RAISE(std::optional<RejectedRecord> record, reader_->Trace(row));
  if (!record) {
    // A constant that fails has no record to blame.
    if (batch.rows->num_columns() == 0) return error;
    record = {.origin = fmt::format("{} {}", plan_->source->traits().split_noun, last_split_),
              .offset = kUnknownOffset};
  }
  if (record->bytes.empty()) {
    ARROW_ASSIGN_OR_RAISE(record->bytes, RowAsRecord(*batch.rows, row));
  }
  record->error = error.message();
  ARROW_RETURN_NOT_OK(bad_records_.ReviewUnfit(*record));
  batch.rejected.push_back(std::move(*record));
  return Status::OK();
}

std::vector<ExchangedNote> TaskSource::TakeEvents() {
  std::vector<ExchangedNote> messages;
  auto* events = FindAbility<SupportsSourceEvents>(reader_);
  if (events == nullptr) return messages;
  for (SourceEvent& note : events->TakeEvents()) {
    messages.push_back({.note = std::move(note),
                        .split_id = last_split_,
                        .watermark = clocks_[last_split_].watermark});
  }
  return messages;
}

Status TaskSource::OnEvent(const ExchangedNote& message) {
  if (!reader_) {
    ARROW_ASSIGN_OR_RAISE(reader_,
                          FindAbility<SupportsWorkers>(plan_->source)->MakeWorker(context_));
  }
  SplitClock& clock = clocks_[message.split_id];
  clock.watermark = std::max(clock.watermark, message.watermark);
  clock.quiet_since = NowMillis();
  return FindAbility<SupportsSourceEvents>(reader_)->OnEvent(message.note);
}

std::vector<SplitReport> TaskSource::Report() {
  std::vector<SplitReport> reports;
  if (!reader_) return reports;
  for (SplitProgress& progress : reader_->Progress()) {
    const SplitClock& clock = clocks_[progress.split.id];
    const auto quiet_for = Duration(NowMillis() - clock.quiet_since);
    reports.push_back(
        {std::move(progress), clock.watermark, clock.quiet_since, quiet_for, clock.rows_ahead});
  }
  return reports;
}

}  // namespace inlet
