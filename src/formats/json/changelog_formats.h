#pragma once

#include "formats/definition.h"

namespace inlet {

FormatDefinition DefineDebeziumJsonFormat();
FormatDefinition DefineCanalJsonFormat();
FormatDefinition DefineMaxwellJsonFormat();
FormatDefinition DefineChangelogJsonFormat();

}  // namespace inlet
