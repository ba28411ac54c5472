#pragma once

#include <map>
#include <memory>
#include <string_view>

#include "formats/avro/avro_reader.h"
#include "formats/avro/schema_registry.h"

namespace inlet {

/// A ConfluentReader reads Confluent's messages: a zero byte, the schema's id in four bytes, then
/// the record. It is not thread-safe.
class ConfluentReader {
 public:
  /// `schema` gives default values, and may be null. `rows` must outlive the reader.
  ConfluentReader(std::shared_ptr<SchemaRegistry> registry,
                  std::shared_ptr<const AvroSchema> schema, ColumnBuffer* rows)
      : registry_(std::move(registry)), schema_(std::move(schema)), rows_(rows) {}

  /// Appends the message's record, or nothing for a null message.
  Status Read(std::string_view message);

 private:
  std::shared_ptr<SchemaRegistry> registry_;
  std::shared_ptr<const AvroSchema> schema_;
  ColumnBuffer* rows_;
  std::map<uint32_t, AvroReader> readers_;
};

}  // namespace inlet
