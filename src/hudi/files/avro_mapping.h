// These convert between SQL types and the Avro schema, by the rules of Hudi on Flink from 0.14.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "formats/avro/avro_schema.h"
#include "types/type.h"

namespace inlet::hudi {

/// A SchemaJson keeps the order of an object's keys, so that a stored schema is written back as it
/// was.
using SchemaJson = nlohmann::ordered_json;

/// `full_name` has the namespace before its last dot.
Result<SchemaJson> ToAvroRecord(const Fields& fields, const std::string& full_name);
/// Returns one entry of the `fields` of the record with that name.
Result<SchemaJson> ToAvroField(const Field& field, const std::string& record_name);

/// Returns the columns of a record. Refuses a union of two types, and a type that holds itself.
Result<Fields> FromAvroRecord(const AvroType& record);

/// Returns the one branch of a union that is not null, or the type itself if it has no such branch.
const AvroType& WithoutNull(const AvroType& type);

}  // namespace inlet::hudi
