// What a METADATA column can take from a Kafka record.
#pragma once

#include <librdkafka/rdkafka.h>

#include <string_view>
#include <vector>

#include "connectors/connector.h"

namespace inlet::kafka {

/// The metadata keys of the value's format have this prefix.
inline constexpr std::string_view kValueMetadataPrefix = "value.";

struct RecordMetadata {
  MetadataKey key;
  /// Appends the record's value to a builder of the key's type.
  Status (*append)(const rd_kafka_message_t& record, arrow::ArrayBuilder& builder);
};

const std::vector<RecordMetadata>& AllRecordMetadata();
/// Returns the metadata with this key, or null.
const RecordMetadata* FindRecordMetadata(std::string_view key);

}  // namespace inlet::kafka
