#pragma once

#include <span>
#include <string_view>

namespace inlet::web {

/// An Asset is a file of the page, as it is in assets/.
struct Asset {
  const char* path;
  const char* type;
  std::string_view content;
};

std::span<const Asset> Assets();

}  // namespace inlet::web
