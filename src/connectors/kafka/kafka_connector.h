#pragma once

#include <memory>

#include "connectors/connector.h"

namespace inlet {

std::unique_ptr<Connector> MakeKafkaConnector();
std::unique_ptr<Connector> MakeUpsertKafkaConnector();

}  // namespace inlet
