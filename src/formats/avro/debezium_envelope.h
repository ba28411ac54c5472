// Debezium writes a change as an Avro record of the old row, the new row and the operation.
#pragma once

#include <memory>

#include "formats/avro/avro_schema.h"
#include "formats/avro/schema_registry.h"
#include "formats/format.h"

namespace inlet {

/// Returns the fields of the record that holds a change of such rows.
Fields DebeziumEnvelopeOf(const Fields& row);

/// Returns a decoder of changes. `registry` and `schema` are as for ConfluentReader.
std::unique_ptr<MessageDecoder> MakeDebeziumAvroDecoder(std::shared_ptr<SchemaRegistry> registry,
                                                        std::shared_ptr<const AvroSchema> schema,
                                                        const Fields& columns);

/// `envelopes` encodes the fields of DebeziumEnvelopeOf(declared).
std::unique_ptr<MessageEncoder> MakeDebeziumAvroEncoder(std::unique_ptr<MessageEncoder> envelopes,
                                                        const Fields& declared);

}  // namespace inlet
