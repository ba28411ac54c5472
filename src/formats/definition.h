// A format registers itself with a FormatDefinition.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "formats/format.h"

namespace inlet {

struct FormatRequest {
  std::string name;
  /// These are the format's own options, without their prefix.
  Properties options;
  std::string prefix;
  /// These are all options of the table.
  Properties table_options;
  FormatContext context;
};

struct FormatDefinition {
  /// This says what becomes of an option with the format's prefix that is not declared.
  enum class UnknownKeys { kRefuse, kWarn, kIgnore };

  FormatInfo info;
  UnknownKeys unknown_keys = UnknownKeys::kRefuse;
  std::function<Result<std::shared_ptr<const Format>>(const FormatRequest&)> make;
};

}  // namespace inlet
