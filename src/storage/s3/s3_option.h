#pragma once

#include <string>
#include <string_view>

#include "base/options.h"

namespace inlet {

/// Hadoop's, Presto's and Flink's settings for S3 start with these. Later ones take precedence.
inline constexpr std::string_view kS3Prefixes[] = {"fs.s3a.", "presto.s3.", "s3a.", "s3."};

/// Declares a setting whose usual name is `s3.` and the first of `names`. Each of the names can
/// follow any of the prefixes.
template <typename T>
Option<T> DeclareS3Option(std::initializer_list<std::string_view> names, OptionSpec spec) {
  spec.name = fmt::format("s3.{}", *names.begin());
  for (const std::string_view name : names) {
    for (const std::string_view prefix : kS3Prefixes) {
      std::string key = fmt::format("{}{}", prefix, name);
      if (key != spec.name) spec.old_names.push_back(std::move(key));
    }
  }
  return Option<T>(std::move(spec));
}

}  // namespace inlet
