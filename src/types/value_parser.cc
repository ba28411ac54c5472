// The half of value_text.h that reads text.
#include <arrow/array/util.h>
#include <arrow/builder.h>
#include <arrow/scalar.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.h"
#include "base/utf8.h"
#include "types/calendar.h"
#include "types/number_text.h"
#include "types/time_text.h"
#include "types/value_text.h"

namespace inlet {
namespace {

std::optional<bool> ParseBoolean(std::string_view text) {
  const auto is_text = [&](std::string_view word) { return EqualsIgnoreCase(word, text); };
  if (std::ranges::any_of(std::array{"true", "t", "yes", "y", "1"}, is_text)) return true;
  if (std::ranges::any_of(std::array{"false", "f", "no", "n", "0"}, is_text)) return false;
  return std::nullopt;
}

std::string_view TrimSpaces(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

/// A fraction is allowed, and dropped.
template <typename T>
std::optional<T> ParseWhole(std::string_view text) {
  text = TrimSpaces(text);
  if (const size_t point = text.find('.'); point != std::string_view::npos) {
    if (text.find_first_not_of("0123456789", point + 1) != std::string_view::npos) return {};
    text = text.substr(0, point);
    if (text.empty() || text == "-" || text == "+") return 0;
  }
  const std::optional<int64_t> value = ParseInteger(text);
  if (!value || !std::in_range<T>(*value)) return std::nullopt;
  return static_cast<T>(*value);
}

std::optional<arrow::Decimal128> ParseArrowDecimal(std::string_view text, const Type& type) {
  const std::optional<Int128> value = ParseDecimal(Trim(text), type.precision, type.scale).unscaled;
  if (!value) return std::nullopt;
  return arrow::Decimal128(static_cast<int64_t>(*value >> 64), static_cast<uint64_t>(*value));
}

std::optional<int64_t> ParseTicks(std::string_view text, const Type& type, const TimeZone& zone) {
  std::optional<EpochTime> time = ParseSqlTimestamp(text);
  if (!time) return std::nullopt;
  if (type.id == TypeId::kTimestampLtz)
    time = time->PlusSeconds(-zone.OffsetAtLocal(time->seconds));
  int64_t ticks = 0;
  if (!time->Truncate(type.precision).ToTicks(TicksPerSecond(type.precision), &ticks)) return {};
  return ticks;
}

struct Target {
  std::string_view text;
  const Type& type;
  arrow::ArrayBuilder* builder;

  template <typename Builder, typename T>
  Status Append(const std::optional<T>& value) const {
    if (value) return static_cast<Builder*>(builder)->Append(*value);
    return Error("'{}' is not a valid {}", Excerpt(text), type.WithNullable(true).ToString());
  }
};

}  // namespace

Status AppendParsedValue(std::string_view text, const Type& type, const TimeZone& zone,
                         arrow::ArrayBuilder* builder) {
  const Target target = {text, type, builder};
  switch (type.id) {
    case TypeId::kBoolean:
      return target.Append<arrow::BooleanBuilder>(ParseBoolean(text));
    case TypeId::kTinyInt:
      return target.Append<arrow::Int8Builder>(ParseWhole<int8_t>(text));
    case TypeId::kSmallInt:
      return target.Append<arrow::Int16Builder>(ParseWhole<int16_t>(text));
    case TypeId::kInt:
      return target.Append<arrow::Int32Builder>(ParseWhole<int32_t>(text));
    case TypeId::kBigInt:
      return target.Append<arrow::Int64Builder>(ParseWhole<int64_t>(text));
    case TypeId::kFloat:
      return target.Append<arrow::FloatBuilder>(ParseFloat(text));
    case TypeId::kDouble:
      return target.Append<arrow::DoubleBuilder>(ParseDouble(text));
    case TypeId::kDecimal:
      return target.Append<arrow::Decimal128Builder>(ParseArrowDecimal(text, type));
    case TypeId::kChar:
    case TypeId::kVarChar: {
      std::string valid;
      AppendValidUtf8(text, &valid);
      return static_cast<arrow::BinaryBuilder*>(builder)->Append(valid);
    }
    case TypeId::kBinary:
    case TypeId::kVarBinary:
      return static_cast<arrow::BinaryBuilder*>(builder)->Append(text);
    case TypeId::kDate:
      return target.Append<arrow::Date32Builder>(ParseSqlDate(text));
    case TypeId::kTime:
      return target.Append<arrow::Time32Builder>(ParseSqlTime(text));
    case TypeId::kTimestamp:
    case TypeId::kTimestampLtz:
      return target.Append<arrow::TimestampBuilder>(ParseTicks(text, type, zone));
    default:
      return Error("text cannot be read as {}", type.ToString());
  }
}

Result<ArrayPtr> ParseValue(std::optional<std::string_view> text, const Type& type, int64_t length,
                            const TimeZone& zone) {
  if (!text) return arrow::MakeArrayOfNull(ToArrow(type), length);
  ARROW_ASSIGN_OR_RAISE(const auto builder, arrow::MakeBuilder(ToArrow(type)));
  ARROW_RETURN_NOT_OK(AppendParsedValue(*text, type, zone, builder.get()));
  ARROW_ASSIGN_OR_RAISE(const ArrayPtr one, builder->Finish());
  if (length == 1) return one;
  ARROW_ASSIGN_OR_RAISE(const auto scalar, one->GetScalar(0));
  return arrow::MakeArrayFromScalar(*scalar, length);
}

}  // namespace inlet
