#pragma once

#include <vector>

#include "base/options.h"
#include "inlet/configuration.h"
#include "session/client_defaults.h"

namespace inlet {

struct Configuration::Content {
  /// Under their canonical keys.
  Properties settings;
  std::vector<ClientDefaults> client_defaults;
};

}  // namespace inlet
