#pragma once

#include "formats/definition.h"

namespace inlet {

FormatDefinition DefineAvroFormat();
FormatDefinition DefineHiveAvroFormat();
FormatDefinition DefineConfluentAvroFormat();
FormatDefinition DefineDebeziumAvroFormat();

}  // namespace inlet
