#include <arrow/api.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/text.h"
#include "functions/characters.h"
#include "functions/decimal.h"
#include "functions/expression.h"
#include "functions/kernel.h"
#include "types/number_text.h"
#include "types/time_text.h"
#include "types/value_text.h"

namespace inlet {
namespace {

ExpressionPtr FromScalar(const arrow::Scalar& scalar, const Type& type) {
  return MakeLiteral(arrow::MakeArrayFromScalar(scalar, 1).ValueOrDie(), type.WithNullable(false));
}

ExpressionPtr FromInteger(int64_t value, TypeId id) {
  const Type type = Type::Of(id);
  return FromScalar(*arrow::MakeScalar(ToArrow(type), value).ValueOrDie(), type);
}

Result<ExpressionPtr> FromText(std::string_view text, const Type& type) {
  ARROW_ASSIGN_OR_RAISE(ArrayPtr value, ParseValue(text, type));
  return MakeLiteral(std::move(value), type.WithNullable(false));
}

int DigitsAfterPoint(std::string_view text) {
  const size_t point = text.find('.');
  return point == std::string_view::npos ? 0 : static_cast<int>(text.size() - point - 1);
}

}  // namespace

ExpressionPtr MakeLiteral(ArrayPtr value, Type type) {
  type.nullable = type.nullable || value->IsNull(0);
  return ExpressionTree::Leaf(Expression::Kind::kLiteral, std::move(type), "", -1,
                              std::move(value));
}

ExpressionPtr MakeNullLiteral(Type type) {
  ArrayPtr value = arrow::MakeArrayOfNull(ToArrow(type), 1).ValueOrDie();
  return MakeLiteral(std::move(value), std::move(type));
}

ExpressionPtr MakeBooleanLiteral(bool value) {
  return FromScalar(arrow::BooleanScalar(value), Type::Of(TypeId::kBoolean));
}

ExpressionPtr MakeIntegerLiteral(int64_t value) {
  return FromInteger(value, std::in_range<int32_t>(value) ? TypeId::kInt : TypeId::kBigInt);
}

Result<ExpressionPtr> MakeNumberLiteral(std::string_view text) {
  if (text.find_first_of("eE") != std::string_view::npos) {
    if (std::isinf(ParseDouble(text).value_or(0))) {
      return Error("the number {} is too large for a DOUBLE", Excerpt(text));
    }
    return FromText(text, Type::Of(TypeId::kDouble));
  }
  if (text.ends_with('.')) text.remove_suffix(1);
  if (const std::optional<int64_t> value = ParseInteger(text)) return MakeIntegerLiteral(*value);
  const size_t point = std::min(text.find('.'), text.size());
  const int whole = static_cast<int>(point - std::min(text.find_first_not_of("+-0"), point));
  const int scale = DigitsAfterPoint(text);
  if (whole + scale > kMaxDecimalPrecision) {
    return Error("the number {} has more than 38 digits; add E0 to make it a DOUBLE",
                 Excerpt(text));
  }
  // A zero before the point counts as a digit.
  const bool has_zero = whole == 0 && point > 0 && text[point - 1] == '0';
  return FromText(text,
                  Type::Decimal(std::min(whole + scale + has_zero, kMaxDecimalPrecision), scale));
}

ExpressionPtr MakeStringLiteral(std::string_view value) {
  return FromScalar(arrow::StringScalar(std::string(value)),
                    {.id = TypeId::kChar, .precision = CountCharacters(value)});
}

ExpressionPtr MakeBinaryLiteral(std::string_view bytes) {
  return FromScalar(arrow::BinaryScalar(std::string(bytes)),
                    {.id = TypeId::kBinary, .precision = static_cast<int>(bytes.size())});
}

Result<ExpressionPtr> MakeTemporalLiteral(TypeId type, std::string_view text) {
  text = Trim(text);
  // A cast would fill in a missing day, and move 30 February to the end of the month.
  if (type != TypeId::kTime && (!ParseSqlDate(text) || std::ranges::count(text, '-') != 2)) {
    return Error("'{}' does not start with a valid date, such as 2026-03-05", Excerpt(text));
  }
  return FromText(text, {.id = type, .precision = std::min(DigitsAfterPoint(text), 9)});
}

ExpressionPtr MakeIntervalLiteral(TypeId type, int64_t amount) { return FromInteger(amount, type); }

}  // namespace inlet
