#pragma once

#include <string>

#include "runtime/source.h"
#include "types/type.h"

namespace inlet {

/// The columns of the dead-letter table.
Fields DeadLetterColumns();
Result<BatchPtr> ToDeadLetters(const std::vector<RejectedRecord>& records);

/// What one task does about one source's bad records: stops, or goes on and logs examples.
class BadRecordPolicy {
 public:
  BadRecordPolicy(std::string table, const SourceTraits& traits, bool has_dead_letters);

  /// An error if the batch has a rejected record that may not be passed over.
  Status Review(const DecodedBatch& batch);

 private:
  bool MayLog();

  std::string table_;
  bool skips_;
  std::string skip_hint_;
  bool has_dead_letters_;
  int examples_logged_ = 0;
  int64_t last_example_time_ = 0;
};

}  // namespace inlet
