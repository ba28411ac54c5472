#pragma once

#include "formats/definition.h"

namespace inlet {

FormatDefinition DefineOrcFormat();

}  // namespace inlet
