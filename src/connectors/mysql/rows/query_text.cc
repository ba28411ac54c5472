#include "connectors/mysql/rows/query_text.h"

#include <charconv>

#include "base/status.h"

namespace inlet::mysql {
namespace {

template <typename Number>
bool ParseWhole(std::string_view text, Number& number) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size();
}

bool ParseIntegerText(std::string_view text, Int128& value) {
  const bool is_negative = text.starts_with('-');
  uint64_t size = 0;
  if (!ParseWhole(text.substr(is_negative ? 1 : 0), size)) return false;
  value = is_negative ? -Int128{size} : Int128{size};
  return true;
}

/// Takes digits, and the separator after them.
int32_t TakeField(std::string_view& text) {
  uint32_t number = 0;
  size_t at = 0;
  for (; at < text.size() && text[at] >= '0' && text[at] <= '9'; ++at) {
    number = (number * 10 + (text[at] - '0')) % 10'000'000;
  }
  text.remove_prefix(std::min(at + 1, text.size()));
  return static_cast<int32_t>(number);
}

int64_t ParseMicros(std::string_view text) {
  int64_t seconds = 0;
  for (int field = 0; field < 3; ++field) seconds = seconds * 60 + TakeField(text);
  const size_t digits = text.size();
  int64_t fraction = TakeField(text);
  for (size_t digit = digits; digit < 6; ++digit) fraction *= 10;
  return seconds * kMicrosPerSecond + fraction;
}

int64_t ParseDated(std::string_view text, Kind kind) {
  const CivilDate date{TakeField(text) % 10'000, TakeField(text) % 13, TakeField(text) % 32};
  const int64_t micros = ParseMicros(text);
  if (kind != Kind::kTimestamp) return PackDate(date, micros);
  return date.year == 0 ? 0 : DaysFromCivil(date) * kMicrosPerDay + micros;
}

}  // namespace

std::string SelectExpression(const Column& column, bool for_key) {
  const std::string name = QuoteName(column.name);
  switch (column.kind()) {
    case Kind::kFloat:
    case Kind::kDouble:
      return name + " * 1E0";  // Else it is rounded, a FLOAT to six digits.
    case Kind::kEnum:
    case Kind::kSet:
      if (!for_key) return fmt::format("CONVERT({} USING utf8mb4)", name);
      [[fallthrough]];
    case Kind::kBit:
      return fmt::format("CAST({} AS UNSIGNED)", name);
    default:
      return name;
  }
}

bool ParseQueryText(std::string_view text, Kind kind, Value& value) {
  switch (kind) {
    case Kind::kInteger:
    case Kind::kYear:
    case Kind::kBit:
      return ParseIntegerText(text, value.integer);
    case Kind::kFloat:
    case Kind::kDouble:
      return ParseWhole(text, value.real);
    case Kind::kTime:
      value.integer = text.starts_with('-') ? -ParseMicros(text.substr(1)) : ParseMicros(text);
      return true;
    case Kind::kDate:
    case Kind::kDateTime:
    case Kind::kTimestamp:
      value.integer = ParseDated(text, kind);
      return true;
    case Kind::kDecimal:
      // ZEROFILL pads it.
      while (text.size() > 1 && text[0] == '0' && text[1] != '.') text.remove_prefix(1);
      [[fallthrough]];
    default:
      value.bytes = text;
      return true;
  }
}

}  // namespace inlet::mysql
