#pragma once

#include <cstdlib>
#include <optional>
#include <string>

namespace inlet {

/// Returns the value of an environment variable, or nothing if it is unset or empty.
inline std::optional<std::string> FindEnvironment(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

}  // namespace inlet
