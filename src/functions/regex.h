#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>

#include "base/status.h"

struct pcre2_real_code_8;

namespace inlet {

/// A Regex is a regular expression in Java's syntax, over valid UTF-8. It is immutable and
/// thread-safe. A search fails only if it backtracks too much.
class Regex {
 public:
  static Result<Regex> Compile(std::string_view pattern);

  /// Returns a group of the first match at or after a byte offset, or nothing if either is missing.
  Result<std::optional<std::string_view>> Find(std::string_view text, size_t from = 0,
                                               int group = 0) const;

  /// Visits the matches that do not overlap, in order, for as long as `visit` returns true.
  Status ForEach(std::string_view text, const std::function<bool(std::string_view)>& visit) const;

 private:
  Regex() = default;

  std::shared_ptr<const pcre2_real_code_8> code_;
  int groups_ = 0;
};

}  // namespace inlet
