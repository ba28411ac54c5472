#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <numbers>
#include <string>

#include "base/text.h"
#include "functions/decimal.h"
#include "functions/registry.h"

namespace inlet {
namespace {

using enum TypeId;

enum class Rounding { kHalfUp, kTowardZero, kFloor, kCeiling };

/// Divides by a power of ten.
Int128 DropDigits(Int128 value, int64_t count, Rounding rounding) {
  if (count > kMaxDecimalPrecision) return 0;
  const Int128 unit = PowerOfTen(static_cast<int>(count));
  const Int128 rest = value < 0 ? -(value % unit) : value % unit;
  const bool away_from_zero = (rounding == Rounding::kHalfUp && rest >= unit - rest) ||
                              rounding == (value < 0 ? Rounding::kFloor : Rounding::kCeiling);
  return value / unit + (away_from_zero && rest != 0 ? (value < 0 ? -1 : 1) : 0);
}

/// Turns the last digits into zeros.
Int128 ClearDigits(Int128 value, int64_t count, Rounding rounding) {
  if (count <= 0) return value;
  const Int128 kept = DropDigits(value, count, rounding);
  return kept == 0 ? 0 : kept * PowerOfTen(static_cast<int>(count));
}

/// Rounds the digits that the number prints as, so 1.005 gives 1.01.
double RoundDouble(double value, int32_t places, Rounding rounding) {
  if (!std::isfinite(value)) return value;
  std::array<char, 48> text;
  char* end = std::to_chars(text.begin(), text.end(), value, std::chars_format::scientific).ptr;
  end = std::remove(text.begin(), end, '.');
  char* mark = std::find(text.begin(), end, 'e');
  const int64_t digits = *ParseInteger({text.begin(), mark});
  const int64_t scale = std::count_if(text.begin(), mark, [](char c) { return c != '-'; }) - 1 -
                        *ParseInteger({mark + 1, end});
  if (scale <= places) return value + 0.0;
  const Int128 kept = DropDigits(digits, scale - places, rounding);
  end = fmt::format_to(text.data(), "{}e{}", kept, -int64_t{places});
  std::from_chars(text.data(), end, value);
  return value;
}

Type RoundedType(const Type& type, std::optional<int64_t> places) {
  if (!places || *places >= type.scale) return type;
  const int scale = static_cast<int>(std::max<int64_t>(*places, 0));
  return Type::Decimal(std::min(type.precision - type.scale + 1 + scale, kMaxDecimalPrecision),
                       scale);
}

Term RoundNumber(Call& call, Rounding rounding) {
  const Type type = call.type(0);
  if (type.id == kDecimal) {
    call.Returning(RoundedType(type, call.ConstantInteger(1)));
    return call.Finish(
        Rowwise([=, from = type.scale, to = call.result](Int128 value, int32_t places) {
          const Int128 rounded = ClearDigits(value, int64_t{from} - places, rounding);
          return RescaleDecimal(rounded, from, to.precision, to.scale);
        }));
  }
  ARROW_RETURN_NOT_OK(call.Convert(0, Type::Of(type.is_integer() ? kBigInt : kDouble)));
  call.Returning(call.type(0));
  const auto round_integer = [rounding](int64_t value, int32_t places) {
    return static_cast<int64_t>(ClearDigits(value, -int64_t{places}, rounding));
  };
  const auto round_double = [rounding](double value, int32_t places) {
    return RoundDouble(value, places, rounding);
  };
  return call.Cast(type.is_integer() ? call.PerRow(round_integer) : call.PerRow(round_double),
                   type);
}

std::vector<Overload> ToPlaces(Rounding rounding) {
  return {{"(NUMERIC, INT = 0) -> NUMERIC",
           [rounding](Call& call) { return RoundNumber(call, rounding); }}};
}

std::vector<Overload> ToWhole(Rounding rounding) {
  const auto bind = [rounding](Call& call) -> Term {
    const Type type = call.type(0);
    if (type.is_integer()) return call.arguments[0];
    if (type.id != kDecimal) {
      return call.Returning(type).Finish(
          ArrowKernel(rounding == Rounding::kFloor ? "floor" : "ceil"));
    }
    return call.Returning(Type::Decimal(type.precision, 0))
        .PerRow([rounding, scale = type.scale](Int128 value) {
          return DropDigits(value, scale, rounding);
        });
  };
  return {{"(NUMERIC) -> NUMERIC", bind}};
}

Term BindAbs(Call& call) { return call.Returning(call.type(0)).Finish(ArrowKernel("abs")); }

Term BindSign(Call& call) {
  const Type type = call.type(0);
  ARROW_RETURN_NOT_OK(call.Convert(0, Type::Of(kDouble)));
  const auto sign = [](double x) { return x == 0 || std::isnan(x) ? x : std::copysign(1.0, x); };
  return call.Cast(call.Returning(call.type(0)).PerRow(sign), type);
}

Overload Unary(double (*function)(double)) { return {"(DOUBLE) -> DOUBLE", PerRow(function)}; }

Overload Binary(double (*function)(double, double)) {
  return {"(DOUBLE, DOUBLE) -> DOUBLE", PerRow(function)};
}

Overload Constant(double value) {
  return {"() -> DOUBLE", PerRow([value] { return value; })};
}

/// Java has no other way to a base, so LOG(10, 1000) is just below 3.
double Logarithm(double base, double x) { return std::log(x) / std::log(base); }

}  // namespace

Family MathFunctions() {
  using std::numbers::pi;
  return {
      "Mathematics",
      {
          {"ABS",
           "The value without its sign.",
           "ABS(-1.5) = 1.5",
           {{"(NUMERIC) -> NUMERIC", BindAbs}}},
          {"SIGN", "-1, 0 or 1.", "SIGN(-7) = -1", {{"(NUMERIC) -> NUMERIC", BindSign}}},
          {"ROUND", "Rounded half up to n places; before the point if n is negative.",
           "ROUND(2.345, 2) = 2.35", ToPlaces(Rounding::kHalfUp)},
          {"TRUNCATE", "Without the digits after n places.", "TRUNCATE(2.349, 2) = 2.34",
           ToPlaces(Rounding::kTowardZero)},
          {"FLOOR", "The whole number at or below.", "FLOOR(-1.5) = -2", ToWhole(Rounding::kFloor)},
          {"CEIL, CEILING", "The whole number at or above.", "CEIL(1.5) = 2",
           ToWhole(Rounding::kCeiling)},
          {"POWER",
           "The first to the power of the second.",
           "POWER(2, 10) = 1024",
           {Binary(std::pow)}},
          {"SQRT", "The square root; NaN below 0.", "SQRT(16) = 4", {Unary([](double x) {
             return std::sqrt(x + 0.0);
           })}},
          {"EXP", "e to the power of the value.", "EXP(0) = 1", {Unary(std::exp)}},
          {"LN", "The natural logarithm.", "LN(1) = 0", {Unary(std::log)}},
          {"LOG",
           "The logarithm of the last argument: natural, or to the base of the first.",
           "LOG(2, 4) = 2",
           {Unary(std::log), Binary(Logarithm)}},
          {"LOG2", "The logarithm to base 2.", "LOG2(4) = 2", {Unary([](double x) {
             return Logarithm(2, x);
           })}},
          {"LOG10", "The logarithm to base 10.", "LOG10(1000) = 3", {Unary(std::log10)}},
          {"SIN", "The sine of an angle in radians.", "SIN(0) = 0", {Unary(std::sin)}},
          {"COS", "The cosine.", "COS(0) = 1", {Unary(std::cos)}},
          {"TAN", "The tangent.", "TAN(0) = 0", {Unary(std::tan)}},
          {"COT", "The cotangent.", "ROUND(COT(PI() / 4), 9) = 1", {Unary([](double x) {
             return 1 / std::tan(x);
           })}},
          {"ASIN", "The arc sine.", "ASIN(1) = PI() / 2", {Unary(std::asin)}},
          {"ACOS", "The arc cosine.", "ACOS(1) = 0", {Unary(std::acos)}},
          {"ATAN", "The arc tangent.", "ATAN(1) = PI() / 4", {Unary(std::atan)}},
          {"ATAN2",
           "The angle of the point whose y and x are given.",
           "ATAN2(0, -1) = PI()",
           {Binary(std::atan2)}},
          {"SINH", "The hyperbolic sine.", "SINH(0) = 0", {Unary(std::sinh)}},
          {"COSH", "The hyperbolic cosine.", "COSH(0) = 1", {Unary(std::cosh)}},
          {"TANH", "The hyperbolic tangent.", "TANH(0) = 0", {Unary(std::tanh)}},
          {"DEGREES", "Radians as degrees.", "DEGREES(PI()) = 180", {Unary([](double x) {
             return x * (180 / pi);
           })}},
          {"RADIANS", "Degrees as radians.", "RADIANS(180) = PI()", {Unary([](double x) {
             return x * (pi / 180);
           })}},
          {"PI", "The number π.", "ROUND(PI(), 2) = 3.14", {Constant(pi)}},
          {"E", "The number e.", "LN(E()) = 1", {Constant(std::numbers::e)}},
      }};
}

}  // namespace inlet
