// The Java client's TLS and login settings, in librdkafka's terms.
#pragma once

#include <string>
#include <vector>

#include "connectors/kafka/client_settings.h"

namespace inlet::kafka {

/// Returns every key that TranslateSecuritySettings reads.
std::vector<std::string> SecurityKeys();

/// `properties` are without their `properties.` prefix. No error quotes a secret.
Status TranslateSecuritySettings(const Properties& properties, ClientSettings& settings);

}  // namespace inlet::kafka
