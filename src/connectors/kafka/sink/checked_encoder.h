#pragma once

#include "connectors/kafka/sink/record_check.h"
#include "connectors/kafka/sink/record_encoder.h"

namespace inlet::kafka {

/// A CheckedEncoder encodes a writer's rows once, for its Check and for the Write that follows. One
/// thread.
class CheckedEncoder {
 public:
  /// `target` must outlive the encoder.
  static Result<CheckedEncoder> Make(const Target& target);

  /// As SinkWriter::Check.
  Status Check(const BatchPtr& rows);
  Result<BatchPtr> Encode(const BatchPtr& rows);

  RecordCheck& record_check() { return record_check_; }

 private:
  CheckedEncoder(RecordEncoder encoder, RecordCheck record_check)
      : encoder_(std::move(encoder)), record_check_(std::move(record_check)) {}

  RecordEncoder encoder_;
  RecordCheck record_check_;
  /// The rows that have just passed, and their records.
  BatchPtr rows_;
  BatchPtr records_;
};

}  // namespace inlet::kafka
