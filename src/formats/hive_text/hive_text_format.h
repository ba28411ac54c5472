#pragma once

#include "formats/definition.h"

namespace inlet {

FormatDefinition DefineHiveTextFormat();

}  // namespace inlet
