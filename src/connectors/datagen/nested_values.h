#pragma once

#include "connectors/datagen/generator.h"

namespace inlet::datagen {

Result<Generator> RandomRow(const FieldPath& field_path);
/// Returns the generator of an ARRAY, MAP or MULTISET.
Result<Generator> RandomCollection(const FieldPath& field_path);

}  // namespace inlet::datagen
