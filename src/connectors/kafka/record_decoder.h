#pragma once

#include <arrow/builder.h>

#include <memory>
#include <string>
#include <vector>

#include "connectors/kafka/record_layout.h"
#include "connectors/kafka/record_metadata.h"
#include "formats/rows/record_origins.h"

namespace inlet::kafka {

/// A RecordDecoder turns records into the batches that a ScanRequest describes. One thread.
class RecordDecoder {
 public:
  /// `layout` must outlive the decoder.
  static Result<std::unique_ptr<RecordDecoder>> Make(const RecordLayout& layout,
                                                     const ScanRequest& request,
                                                     bool has_dead_letters = false);

  /// Decodes a record, and adds it to `trail`. One that cannot be decoded is not an error: it is
  /// kept as rejected.
  Status Append(const rd_kafka_message_t& record, RecordOrigins& trail);
  /// Returns whether to call Finish before more Appends.
  bool full() const { return value_.decoder->full() || (key_.decoder && key_.decoder->full()); }
  /// Returns the rows and the rejected records since the last call.
  Result<DecodedBatch> Finish();

 private:
  enum class Origin { kKey, kValue, kRecord };
  struct Output {
    Origin origin;
    size_t index;
  };
  /// A side decodes either the keys or the values. If there are keys, `picks` says which decoded
  /// row each output row takes, since one side may decode where the other does not.
  struct Side {
    Fields columns;
    std::unique_ptr<MessageDecoder> decoder;
    int32_t rows = 0;
    arrow::Int32Builder picks;
  };
  struct MetadataColumn {
    const RecordMetadata* metadata;
    std::unique_ptr<arrow::ArrayBuilder> builder;
  };

  RecordDecoder(const RecordLayout& layout, bool has_dead_letters)
      : layout_(layout), has_dead_letters_(has_dead_letters) {}

  void AddOutput(Origin origin, const Field& field);
  Status AddMetadata(const std::string& key);
  Status AppendKeyed(const rd_kafka_message_t& record, RecordOrigins& trail);
  Status AppendPairs(int key_rows, int value_rows, bool deletes);
  Status AppendMetadata(const rd_kafka_message_t& record, int rows);
  Status Reject(const rd_kafka_message_t& record, const RecordPart& part, const Status& error);
  void NoteRejected(const rd_kafka_message_t& record, std::string error);
  Result<BatchPtr> FinishSide(Side& side);

  const RecordLayout& layout_;
  const bool has_dead_letters_;
  Side key_;
  Side value_;
  std::vector<MetadataColumn> metadata_;
  arrow::Int8Builder upsert_kinds_;
  std::vector<Output> outputs_;
  std::vector<std::string> output_names_;
  DecodedBatch pending_;
};

}  // namespace inlet::kafka
