// These read and write Java's properties text.
#pragma once

#include <map>
#include <string>
#include <string_view>

namespace inlet::hudi {

/// Keys and values are UTF-8.
using JavaProperties = std::map<std::string, std::string, std::less<>>;

/// An empty value counts as missing.
std::string PropertyOr(const JavaProperties& properties, std::string_view key,
                       std::string_view otherwise = "");

JavaProperties ParseProperties(std::string_view text);
/// Returns ASCII text with one entry a line.
std::string FormatProperties(const JavaProperties& properties);

}  // namespace inlet::hudi
