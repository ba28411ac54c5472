// Hudi's options that Inlet accepts without effect, refuses, or does not know.
#pragma once

#include "base/options.h"
#include "connectors/hudi/table/hudi_table.h"

namespace inlet::hudi {

/// Returns every option of the connector, for the reference.
const OptionList& HudiOptions();

/// Checks each value's form, and warns of each unknown key with the nearest name. `settings` are
/// the session's.
Status CheckOptions(const Properties& options, const Properties& settings);

/// Refuses, by name, an option that would change what is written and is not supported.
Status CheckWriteOptions(const HudiTable& table);

/// Returns whether the table has a TIMESTAMP that would differ if it were stored by the host's
/// zone.
bool DependsOnHostZone(const HudiTable& table);

}  // namespace inlet::hudi
