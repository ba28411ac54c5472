#pragma once

#include "formats/definition.h"

namespace inlet {

FormatDefinition DefineJsonFormat();

}  // namespace inlet
