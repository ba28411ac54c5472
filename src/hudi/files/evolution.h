// Compares the columns that a script declares with those that a table stores.
#pragma once

#include "hudi/files/avro_mapping.h"
#include "types/type.h"

namespace inlet::hudi {

/// Adds the new columns of `declared` to `record`, whose columns are `stored`.
/// See TableSchema::Evolve for what it refuses.
Status EvolveRecord(const Fields& stored, const Fields& declared, SchemaJson* record);

/// See TableSchema::CheckReadable.
Status CheckFieldsReadable(const Fields& stored, const Fields& declared);

}  // namespace inlet::hudi
