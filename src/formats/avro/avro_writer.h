#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "formats/avro/avro_schema.h"
#include "formats/rows/row_encoder.h"
#include "types/time_zone.h"

namespace inlet {

/// Writes rows in Avro's binary encoding. Fails unless the schema is a record of those fields, in
/// that order. With `hive_zone`, names match in any case, and dates and times are stored as Hive 2
/// stores them in that zone.
Result<std::unique_ptr<RowEncoder>> MakeAvroWriter(std::shared_ptr<const AvroSchema> schema,
                                                   const Fields& fields,
                                                   const TimeZone* hive_zone = nullptr);

/// Writes only the column at `index`, as the field at that index of the schema's record.
Result<std::unique_ptr<RowEncoder>> MakeAvroFieldWriter(std::shared_ptr<const AvroSchema> schema,
                                                        int index, const Field& field);

/// Appends the bytes after their length.
void AppendAvroBytes(std::string_view bytes, std::string* out);

}  // namespace inlet
