#pragma once

#include <array>
#include <variant>

#include "base/json.h"

/// The index of the alternative, and its fields if it has any.
template <typename... Types>
struct nlohmann::adl_serializer<std::variant<Types...>> {
  using Variant = std::variant<Types...>;

  static void to_json(json& json, const Variant& value) {
    json = json::array({value.index()});
    std::visit(
        [&]<typename T>(const T& held) {
          if constexpr (!std::is_empty_v<T>) json.push_back(held);
        },
        value);
  }
  static void from_json(const json& json, Variant& value) {
    value = std::array<Variant, sizeof...(Types)>{Types{}...}.at(json.at(0).get<size_t>());
    std::visit(
        [&]<typename T>(T& held) {
          if constexpr (!std::is_empty_v<T>) json.at(1).get_to(held);
        },
        value);
  }
};
