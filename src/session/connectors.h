#pragma once

#include "connectors/connector.h"

namespace inlet {

/// Every connector that Inlet has. A new one is added here.
const ConnectorRegistry& BuiltInConnectors();

}  // namespace inlet
