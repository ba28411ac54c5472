#pragma once

#include "formats/definition.h"

namespace inlet {

FormatDefinition DefineParquetFormat();

}  // namespace inlet
