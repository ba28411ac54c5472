#pragma once

#include <memory>
#include <unordered_map>

#include "runtime/api/abilities/status_report.h"
#include "runtime/job_plan.h"
#include "runtime/source_state.h"
#include "runtime/tasks/messages.h"
#include "runtime/tasks/rejected_records.h"

namespace inlet {

/// One task's share of one source: its reader, and a watermark for each split.
class TaskSource {
 public:
  TaskSource(const SourcePlan& plan, const ReadContext& context, bool has_dead_letters,
             WatermarkLimit limit);

  Status Assign(const std::vector<SavedSplit>& splits);
  /// Returns the next rows as the reader gives them, or nothing within the timeout.
  Result<std::optional<SplitBatch>> Read(Duration timeout);
  /// Makes some rows of the last batch into what the branches take, and moves the watermark.
  Result<BatchPtr> Prepare(const BatchPtr& read);
  /// Blames a row of the last batch for `error`. Adds its record to the batch's rejected ones, or
  /// stops the job with its place.
  Status Reject(DecodedBatch& batch, int64_t row, const Status& error);
  /// After Read. The caller fills in `source` and `barriers`.
  std::vector<ExchangedNote> TakeEvents();
  Status OnEvent(const ExchangedNote& message);
  std::vector<SplitReport> Report();
  std::vector<BadRecord> TakeBadRecords() { return bad_records_.TakeExamples(); }

  const SourcePlan& plan() const { return *plan_; }
  bool has_splits() const { return has_splits_; }
  bool drained() const { return !reader_ || reader_->drained(); }
  std::string last_error() const { return StatusReportOf(reader_).last_error; }
  std::optional<SourceStop> stop() const { return StopOf(reader_.get()); }

 private:
  struct SplitClock {
    std::optional<int64_t> watermark;
    int64_t quiet_since = 0;
    int64_t rows_ahead = 0;
  };

  void AdvanceWatermark(const arrow::TimestampArray& times);

  const SourcePlan* plan_;
  ReadContext context_;
  BadRecordPolicy bad_records_;
  WatermarkLimit limit_;
  bool warned_of_rows_ahead_ = false;
  /// Made with the first split or note, so that a task without either opens no connection.
  std::unique_ptr<SourceReader> reader_;
  bool has_splits_ = false;
  std::unordered_map<std::string, SplitClock> clocks_;
  std::string last_split_;
};

}  // namespace inlet
