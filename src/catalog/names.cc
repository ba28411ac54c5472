#include "catalog/names.h"

#include <algorithm>
#include <cctype>

#include "base/text.h"

namespace inlet {

Status CheckObjectName(std::string_view kind, std::string_view name) {
  constexpr size_t kMaxBytes = 240;
  if (name.size() > kMaxBytes) {
    return Error("the {} name '{}' is longer than {} bytes", kind, Excerpt(name, 40), kMaxBytes);
  }
  const auto is_allowed = [](unsigned char byte) {
    return std::isalnum(byte) != 0 || byte >= 0x80 || byte == '_' || byte == '-' || byte == ' ';
  };
  if (name.empty() || Trim(name) != name || !std::ranges::all_of(name, is_allowed)) {
    return Error(
        "'{}' cannot be the name of a {}, which becomes a directory; use letters, digits and '_'",
        Excerpt(name), kind);
  }
  return Status::OK();
}

}  // namespace inlet
