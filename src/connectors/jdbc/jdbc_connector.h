#pragma once

#include <memory>

#include "connectors/connector.h"

namespace inlet {

std::unique_ptr<Connector> MakeJdbcConnector();

}  // namespace inlet
