// Numbers as Java writes and reads them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace inlet {

/// A DECIMAL's digits without the point. It has the layout of Arrow's decimal128.
using Int128 = __int128;

/// The exponent is 0 to 38.
Int128 PowerOfTen(int exponent);

/// Changes the scale, rounding half up. Nothing if the result needs more than `precision` digits.
std::optional<Int128> RescaleDecimal(Int128 unscaled, int from_scale, int precision, int scale);

void AppendInteger(int64_t value, std::string* out);
/// Double.toString and Float.toString: `1.0`, `1.0E7`, `NaN`, `-Infinity`.
void AppendDouble(double value, std::string* out);
void AppendFloat(float value, std::string* out);
/// BigDecimal.toPlainString: `0.00000010`.
void AppendDecimal(Int128 unscaled, int scale, std::string* out);
/// BigDecimal.toString: `1.0E-7`, and `1E+2` for a negative scale.
void AppendScientificDecimal(Int128 unscaled, int scale, std::string* out);

/// Double.parseDouble and Float.parseFloat, which allow spaces around, `1e3`, `1.5d` and `NaN`.
std::optional<double> ParseDouble(std::string_view text);
std::optional<float> ParseFloat(std::string_view text);

struct ParsedDecimal {
  /// Whether BigDecimal would accept the text.
  bool is_number = false;
  /// Rounded half up. Nothing if it does not fit the precision, which Flink turns into NULL.
  std::optional<Int128> unscaled;
};
ParsedDecimal ParseDecimal(std::string_view text, int precision, int scale);

}  // namespace inlet
