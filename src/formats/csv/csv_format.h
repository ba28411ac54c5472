#pragma once

#include "formats/definition.h"

namespace inlet {

FormatDefinition DefineCsvFormat();

}  // namespace inlet
