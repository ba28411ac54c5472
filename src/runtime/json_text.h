#pragma once

#include <string>
#include <string_view>

#include "base/json.h"
#include "base/status.h"
#include "base/text.h"

// The JSON library writes std::optional but does not read it.
template <typename T>
struct nlohmann::adl_serializer<std::optional<T>> {
  static void to_json(json& json, const std::optional<T>& value) {
    if (value) json = *value;
  }
  static void from_json(const json& json, std::optional<T>& value) {
    value = json.is_null() ? std::nullopt : std::optional(json.get<T>());
  }
};

namespace inlet {

/// The job's records as text and back, with the JSON library's exceptions as errors.
template <typename T>
Result<std::string> ToJsonText(const T& value) {
  try {
    return Json(value).dump() + "\n";
  } catch (const Json::exception& error) {
    return Error("{}", Excerpt(error.what()));
  }
}

template <typename T>
Result<T> FromJsonText(std::string_view text) {
  try {
    return Json::parse(text).get<T>();
  } catch (const Json::exception& error) {
    return Error("{}", Excerpt(error.what()));
  }
}

}  // namespace inlet
