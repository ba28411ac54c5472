#pragma once

#include <nlohmann/json.hpp>

namespace inlet {

/// Inlet's own small documents: messages, checkpoints, status. Never rows.
using Json = nlohmann::json;

/// For people and monitors: bytes that are not UTF-8 are replaced, so it cannot fail.
inline std::string ToJsonLine(const Json& json) {
  return json.dump(-1, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace);
}

}  // namespace inlet
