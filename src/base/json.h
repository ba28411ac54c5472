#pragma once

#include <nlohmann/json.hpp>

namespace inlet {

/// Inlet's own small documents: messages, checkpoints, status. Never rows.
using Json = nlohmann::json;

}  // namespace inlet
