#pragma once

#include <memory>
#include <string>
#include <vector>

#include "connectors/kafka/sink/target.h"

namespace inlet::kafka {

/// Records travel as batches too. Only kValueColumn is always there; the columns `topic`,
/// `timestamp` and `headers` are the table's metadata. Staged files keep these names.
inline const std::string kKeyColumn = "key";
inline const std::string kValueColumn = "value";
inline const std::string kTopicColumn = "topic";
inline const std::string kTimestampColumn = "timestamp";
inline const std::string kHeadersColumn = "headers";

/// A RecordEncoder turns the batches that a WriteRequest describes into records that Kafka can
/// take. One thread.
class RecordEncoder {
 public:
  /// `target` must outlive the encoder.
  static Result<RecordEncoder> Make(const Target& target);

  /// Gives at least one record if there is a row.
  Result<BatchPtr> Encode(const arrow::RecordBatch& rows);

 private:
  struct Side {
    std::unique_ptr<MessageEncoder> encoder;
    std::shared_ptr<arrow::Schema> schema;
    /// Where the rows have each of the schema's fields.
    std::vector<int> columns;

    static Result<Side> Make(const RecordPart& part, const Fields& all);
    BatchPtr Select(const arrow::RecordBatch& rows) const;
  };

  explicit RecordEncoder(const Target& target) : target_(&target) {}

  Result<ArrayPtr> EncodeValues(const arrow::RecordBatch& rows);
  Status CheckTopics(const arrow::StringArray& topics) const;

  const Target* target_;
  Side key_;
  Side value_;
};

}  // namespace inlet::kafka
