#pragma once

#include <algorithm>
#include <cmath>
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

/// Copying a document recurses, and a number beyond 64 bits has no integer value.
inline bool IsWithinLimits(const Json& json, int depth_left = 64) {
  if (json.is_number_float()) return std::abs(json.get<double>()) < 0x1p63;
  if (!json.is_structured()) return true;
  return depth_left > 0 && std::all_of(json.begin(), json.end(), [&](const Json& child) {
           return IsWithinLimits(child, depth_left - 1);
         });
}

/// These turn a value into JSON text and back, with the JSON library's exceptions as errors.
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
    const Json json = Json::parse(text);
    if (!IsWithinLimits(json)) return Error("it nests too deeply, or holds too large a number");
    return json.get<T>();
  } catch (const Json::exception& error) {
    return Error("{}", Excerpt(error.what()));
  }
}

}  // namespace inlet
