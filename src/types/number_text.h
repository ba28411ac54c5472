// These write and read numbers as Java does.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace inlet {

/// An Int128 holds a DECIMAL's digits without the point, in the layout of Arrow's decimal128.
using Int128 = __int128;

/// The exponent is 0 to 38.
Int128 PowerOfTen(int exponent);

/// Changes the scale, rounding half up. Returns nothing if that needs more than `precision` digits.
std::optional<Int128> RescaleDecimal(Int128 unscaled, int from_scale, int precision, int scale);

void AppendInteger(int64_t value, std::string* out);
/// These match Double.toString and Float.toString: `1.0`, `1.0E7`, `NaN`, `-Infinity`.
void AppendDouble(double value, std::string* out);
void AppendFloat(float value, std::string* out);
/// Matches BigDecimal.toPlainString: `0.00000010`.
void AppendDecimal(Int128 unscaled, int scale, std::string* out);
/// Matches BigDecimal.toString: `1.0E-7`, and `1E+2` for a negative scale.
void AppendScientificDecimal(Int128 unscaled, int scale, std::string* out);

/// These match Double.parseDouble and Float.parseFloat, which allow spaces around the number,
/// `1e3`, `1.5d` and `NaN`.
std::optional<double> ParseDouble(std::string_view text);
std::optional<float> ParseFloat(std::string_view text);

struct ParsedDecimal {
  /// This is true if BigDecimal would accept the text.
  bool is_number = false;
  /// The value is rounded half up. It is missing if it does not fit the precision, which Flink
  /// turns into NULL.
  std::optional<Int128> unscaled;
};
ParsedDecimal ParseDecimal(std::string_view text, int precision, int scale);

}  // namespace inlet
