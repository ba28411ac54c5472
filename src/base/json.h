#pragma once

#include <nlohmann/json.hpp>

namespace inlet {

/// Json holds Inlet's own small documents, such as checkpoints and status, and never rows.
using Json = nlohmann::json;

/// Returns one line for people and monitors. It cannot fail: bytes that are not UTF-8 are replaced.
inline std::string ToJsonLine(const Json& json) {
  return json.dump(-1, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace);
}

}  // namespace inlet
