#include "runtime/task/bad_record_policy.h"

#include <arrow/record_batch.h>

#include <utility>

#include "base/log.h"
#include "base/text.h"

namespace inlet {

BadRecordPolicy::BadRecordPolicy(std::string table, const SourceTraits& traits,
                                 SinkRunner* dead_letters, const TaskSpec& spec)
    : table_(table.empty() ? "query" : table),
      subject_(table.empty() ? "the query" : "table " + std::move(table)),
      skips_(traits.skips_bad_records),
      skip_hint_(traits.skip_hint),
      dead_letters_(dead_letters),
      is_select_(spec.attempt.job_id.empty()),
      clock_(spec.clock) {}

Status BadRecordPolicy::Review(DecodedBatch& batch) {
  for (RejectedRecord& record : std::exchange(batch.rejected, {})) {
    if (!skips_ && dead_letters_ == nullptr) return Stop(record, skip_hint_);
    PassOver(std::move(record));
  }
  if (batch.nulled_fields == 0) return Status::OK();
  nulled_fields_ += batch.nulled_fields;
  if (examples_.size() < kExamplesInReport) {
    examples_.push_back(
        {clock_->WallMillis(), table_, batch.nulled_field_example, /*skipped=*/false});
  }
  if (MayLog()) {
    LogWarning("a bad field in {} became NULL or was altered: {}", subject_,
               batch.nulled_field_example);
  }
  return Status::OK();
}

Status BadRecordPolicy::RejectRow(const arrow::RecordBatch& rows, int64_t row,
                                  std::optional<RejectedRecord> record, std::string origin,
                                  const Status& error) {
  if (!record) {
    // A constant that fails has no record to blame.
    if (rows.num_columns() == 0) return error;
    record = {.origin = std::move(origin), .offset = kUnknownOffset};
  }
  if (record->bytes.empty()) {
    ARROW_ASSIGN_OR_RAISE(record->bytes, RowAsRecord(rows, row));
  }
  record->error = error.message();
  if (dead_letters_ == nullptr) return Stop(*record, /*skip_hint=*/"");
  PassOver(std::move(*record));
  return Status::OK();
}

Status BadRecordPolicy::DropLateRow(const arrow::RecordBatch& rows, int64_t row,
                                    const std::string& operator_name) {
  const bool logs = MayLog();
  if (!logs && dead_letters_ == nullptr) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(std::string bytes, RowAsRecord(rows, row));
  if (logs) {
    LogWarning(
        "{} dropped a late row, {}: the watermark had passed its time. A longer delay in the "
        "table's WATERMARK waits for such rows{}",
        operator_name, Excerpt(bytes, 200),
        is_select_ || dead_letters_ != nullptr ? "" : ", and 'inlet.dead-letter.path' keeps them");
  }
  if (dead_letters_ == nullptr) return Status::OK();
  unwritten_.push_back({.bytes = std::move(bytes),
                        .error = "the row is late: the watermark had passed its time",
                        .origin = "the input of " + operator_name,
                        .offset = kUnknownOffset});
  return Status::OK();
}

void BadRecordPolicy::PassOver(RejectedRecord record) {
  ++skipped_records_;
  if (examples_.size() < kExamplesInReport) {
    examples_.push_back({clock_->WallMillis(), table_, DescribeRejected(record), /*skipped=*/true});
  }
  if (MayLog()) LogWarning("skipped a bad record in {}: {}", subject_, DescribeRejected(record));
  if (dead_letters_ != nullptr) unwritten_.push_back(std::move(record));
}

Status BadRecordPolicy::WriteDeadLetters() {
  if (unwritten_.empty()) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(const BatchPtr letters, ToDeadLetters(std::exchange(unwritten_, {})));
  return dead_letters_->Write(letters);
}

void BadRecordPolicy::Report(TaskReport& report) {
  report.counters.skipped_records += std::exchange(skipped_records_, 0);
  report.counters.nulled_fields += std::exchange(nulled_fields_, 0);
  std::ranges::move(std::exchange(examples_, {}), std::back_inserter(report.bad_records));
}

Status BadRecordPolicy::Stop(const RejectedRecord& record, std::string_view skip_hint) const {
  const std::string what = fmt::format("bad record in {}: {}", subject_, DescribeRejected(record));
  const std::string skip =
      skip_hint.empty() ? "" : fmt::format("To skip such records, see {}.", skip_hint);
  if (is_select_) return Error("{}{}{}", what, skip.empty() ? "" : "\n", skip);
  return Error(
      "{}\nNothing committed is lost. {}{}'inlet.dead-letter.path' keeps such records in a table "
      "of their own and goes on",
      what, skip, skip.empty() ? "" : " ");
}

// The log gets a few examples at first, and then one a minute. The counts are in the job's status.
bool BadRecordPolicy::MayLog() {
  const int64_t now = clock_->WallMillis();
  if (examples_logged_ >= 3 && now - last_example_time_ < 60'000) return false;
  ++examples_logged_;
  last_example_time_ = now;
  return true;
}

}  // namespace inlet
