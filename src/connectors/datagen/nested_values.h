#pragma once

#include "connectors/datagen/generator.h"

namespace inlet::datagen {

Result<Generator> RandomRow(const Place& place);
/// An ARRAY, MAP or MULTISET.
Result<Generator> RandomCollection(const Place& place);

}  // namespace inlet::datagen
