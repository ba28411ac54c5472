#pragma once

#include <arrow/type_fwd.h>

#include <string_view>
#include <utility>
#include <vector>

#include "connectors/kafka/sink/target.h"

namespace inlet::kafka {

/// A RecordView is one record. A NULL has no data pointer, by which librdkafka tells it from empty
/// bytes.
struct RecordView {
  std::string_view topic;
  std::string_view key;
  std::string_view value;
  /// 0 stands for the time at which it is sent.
  int64_t millis = 0;
  std::vector<std::pair<std::string_view, std::string_view>> headers;
};

/// RecordColumns reads the records in a batch from a RecordEncoder. Both arguments must outlive it.
class RecordColumns {
 public:
  RecordColumns(const Target& target, const arrow::RecordBatch& records);

  /// Returns whether the topic may differ from record to record.
  bool names_topics() const { return topics_ != nullptr; }
  /// The result is valid until the next call.
  const RecordView& At(int64_t row);

 private:
  const arrow::BinaryArray* keys_;
  const arrow::BinaryArray* values_;
  const arrow::StringArray* topics_;
  const arrow::TimestampArray* times_;
  const arrow::MapArray* headers_;
  RecordView record_;
};

}  // namespace inlet::kafka
