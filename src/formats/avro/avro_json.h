// These convert small Avro values to and from Json, for metadata and never for rows.
//
// A record or a map is an object, an enum is its symbol, bytes and fixed are binary, and a union is
// the value of its branch.
#pragma once

#include <string>
#include <string_view>

#include "base/json.h"
#include "formats/avro/avro_schema.h"

namespace inlet {

/// Removes one value from the start of the bytes.
Result<Json> TakeAvroValue(const AvroType& type, std::string_view* bytes);

/// Encodes a value. A union takes its first branch of the value's kind. A record takes a missing
/// field as null, and ignores those that the schema lacks.
Result<std::string> EncodeAvroValue(const AvroType& type, const Json& value);

/// Returns the first record of an Avro file.
Result<Json> ParseAvroDocument(std::string_view file);
/// Returns an Avro file of one record.
Result<std::string> FormatAvroDocument(const AvroSchema& schema, const Json& value);

}  // namespace inlet
