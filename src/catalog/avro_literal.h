#pragma once

#include <optional>
#include <string>

#include "base/status.h"
#include "catalog/table.h"

namespace inlet {

/// Returns the `avro.schema.literal` of a Hive table that is stored as Avro, if it has one.
std::optional<std::string> FindAvroLiteral(const TableDefinition& table);

/// Replaces the columns that are not partition keys with those of that schema, as Hive does
/// whatever the metastore lists. A table without one stays as it is.
Status ApplyAvroLiteral(TableDefinition& table);

}  // namespace inlet
