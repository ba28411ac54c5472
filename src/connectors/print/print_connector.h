#pragma once

#include <memory>

#include "connectors/connector.h"

namespace inlet {

std::unique_ptr<Connector> MakePrintConnector();
std::unique_ptr<Connector> MakeBlackholeConnector();

}  // namespace inlet
