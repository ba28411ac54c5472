// These compare the columns that a script declares with those that a table stores.
#pragma once

#include "hudi/files/avro_mapping.h"
#include "types/type.h"

namespace inlet::hudi {

/// Adds the new columns of `declared` to `record`, whose columns are `stored`.
/// See TableSchema::Evolve for what it refuses.
Status EvolveRecord(const Fields& stored, const Fields& declared, SchemaJson* record);

/// Implements TableSchema::CheckReadable.
Status CheckFieldsReadable(const Fields& stored, const Fields& declared);

/// Returns whether a column of `stored` has a wider type among the fields that Evolve gave for it.
bool IsWidened(const Fields& stored, const Fields& evolved);

}  // namespace inlet::hudi
