#pragma once

#include "formats/definition.h"

namespace inlet {

FormatDefinition DefineRawFormat();

}  // namespace inlet
