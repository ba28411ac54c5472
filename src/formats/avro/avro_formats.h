#pragma once

#include "formats/definition.h"

namespace inlet {

FormatDefinition DefineAvroFormat();
FormatDefinition DefineConfluentAvroFormat();

}  // namespace inlet
