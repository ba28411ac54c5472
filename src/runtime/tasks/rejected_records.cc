#include "runtime/tasks/rejected_records.h"

#include "base/log.h"
#include "base/text.h"

namespace inlet {

BadRecordPolicy::BadRecordPolicy(std::string table, const SourceTraits& traits,
                                 bool has_dead_letters)
    : table_(std::move(table)),
      skips_(traits.skips_bad_records),
      skip_hint_(traits.skip_hint),
      has_dead_letters_(has_dead_letters) {}

Status BadRecordPolicy::Review(const DecodedBatch& batch) {
  for (const RejectedRecord& record : batch.rejected) {
    if (!skips_ && !has_dead_letters_) return Stop(record, skip_hint_);
    if (!NoteSkipped(record)) break;
  }
  if (batch.nulled_fields == 0) return Status::OK();
  if (examples_.size() < kExamplesInReport) {
    examples_.push_back({NowMillis(), table_, batch.nulled_field_example, /*skipped=*/false});
  }
  if (MayLog()) {
    LogWarning("a bad field in table {} became NULL or was altered: {}", table_,
               batch.nulled_field_example);
  }
  return Status::OK();
}

bool BadRecordPolicy::NoteSkipped(const RejectedRecord& record) {
  const bool keeps = examples_.size() < kExamplesInReport;
  const bool logs = MayLog();
  if (keeps) examples_.push_back({NowMillis(), table_, DescribeRejected(record), /*skipped=*/true});
  if (logs) LogWarning("skipped a bad record in table {}: {}", table_, DescribeRejected(record));
  return keeps || logs;
}

Status BadRecordPolicy::ReviewUnfit(const RejectedRecord& record) {
  if (!has_dead_letters_) return Stop(record, /*skip_hint=*/"");
  NoteSkipped(record);
  return Status::OK();
}

Status BadRecordPolicy::Stop(const RejectedRecord& record, std::string_view skip_hint) const {
  return Error(
      "bad record in table {}: {}\nNothing committed is lost. {}'inlet.dead-letter.path' "
      "keeps such records in a table of their own and goes on",
      table_, DescribeRejected(record),
      skip_hint.empty() ? "" : fmt::format("To skip such records, see {}. ", skip_hint));
}

// A few examples at first, then one a minute. The counts are in the job's status.
bool BadRecordPolicy::MayLog() {
  const int64_t now = NowMillis();
  if (examples_logged_ >= 3 && now - last_example_time_ < 60'000) return false;
  ++examples_logged_;
  last_example_time_ = now;
  return true;
}

}  // namespace inlet
