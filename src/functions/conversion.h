#pragma once

#include <functional>
#include <optional>

#include "base/status.h"
#include "types/batch.h"
#include "types/time_zone.h"
#include "types/type.h"

namespace inlet {

/// A Conversion converts a whole column from one type to another.
using Conversion = std::function<Result<ArrayPtr>(const ArrayPtr&)>;

struct ConversionRules {
  TimeZone zone;
  /// Whether to cut or pad strings and bytes to the length of their type.
  bool fit_length = false;
  /// Whether a value that cannot be converted gives NULL rather than an error.
  bool null_on_error = false;
  /// See TextStyle.
  bool legacy_text = false;
};

/// Returns the conversion, or nothing if Flink has no cast between the types.
std::optional<Conversion> FindConversion(const Type& from, const Type& to,
                                         const ConversionRules& rules);

}  // namespace inlet
