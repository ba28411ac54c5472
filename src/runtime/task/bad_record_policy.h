#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/api/dead_letters.h"
#include "runtime/task/sink_runner.h"

namespace inlet {

/// A bad-record policy is what one task does about the bad records of one node: it stops the job,
/// or goes on and keeps count, examples and dead letters.
class BadRecordPolicy {
 public:
  /// `table` is empty for an operator. `dead_letters` is null if the job keeps none.
  BadRecordPolicy(std::string table, const SourceTraits& traits, SinkRunner* dead_letters,
                  const TaskSpec& spec);

  /// Takes the records that could not be decoded out of the batch. Returns an error if they may not
  /// be passed over.
  Status Review(DecodedBatch& batch);
  /// Deals with a row that an expression fails on or a sink cannot hold, which no option of a
  /// format skips. If the row's `record` is not known, messages say that it came from `origin`.
  Status RejectRow(const arrow::RecordBatch& rows, int64_t row,
                   std::optional<RejectedRecord> record, std::string origin, const Status& error);
  /// Deals with a row that came too late for an operator, which never stops the job.
  Status DropLateRow(const arrow::RecordBatch& rows, int64_t row, const std::string& operator_name);
  /// Writes the records that were passed over since the last call, if the job keeps them.
  Status WriteDeadLetters();

  /// Adds the counts since the last call, and a few examples.
  void Report(TaskReport& report);

 private:
  static constexpr size_t kExamplesInReport = 5;

  void PassOver(RejectedRecord record);
  Status Stop(const RejectedRecord& record, std::string_view skip_hint) const;
  bool MayLog();

  std::string table_;
  /// Messages name the node by this: `table orders`.
  std::string subject_;
  bool skips_;
  std::string skip_hint_;
  SinkRunner* dead_letters_;
  /// A SELECT commits nothing and keeps no dead letters.
  bool is_select_;
  const Clock* clock_;

  std::vector<RejectedRecord> unwritten_;
  int64_t skipped_records_ = 0;
  int64_t nulled_fields_ = 0;
  std::vector<BadRecord> examples_;
  int examples_logged_ = 0;
  int64_t last_example_time_ = 0;
};

}  // namespace inlet
