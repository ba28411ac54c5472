#pragma once

#include <string>
#include <utility>

#include "inlet/job_status.h"
#include "runtime/api/dead_letters.h"
#include "runtime/api/source.h"
#include "types/type.h"

namespace inlet {

/// What one task does about one source's bad records: stops, or goes on and logs examples.
class BadRecordPolicy {
 public:
  BadRecordPolicy(std::string table, const SourceTraits& traits, bool has_dead_letters);

  /// An error if the batch has a rejected record that may not be passed over.
  Status Review(const DecodedBatch& batch);
  /// The same for a record that was decoded, but on whose row an expression fails, or which a
  /// sink cannot hold. No option of the format skips it.
  Status ReviewUnfit(const RejectedRecord& record);
  /// A few of the records that were passed over since the last call.
  std::vector<BadRecord> TakeExamples() { return std::exchange(examples_, {}); }

 private:
  static constexpr size_t kExamplesInReport = 5;

  /// False if no more examples are wanted for now.
  bool NoteSkipped(const RejectedRecord& record);
  Status Stop(const RejectedRecord& record, std::string_view skip_hint) const;
  bool MayLog();

  std::string table_;
  bool skips_;
  std::string skip_hint_;
  bool has_dead_letters_;
  std::vector<BadRecord> examples_;
  int examples_logged_ = 0;
  int64_t last_example_time_ = 0;
};

}  // namespace inlet
