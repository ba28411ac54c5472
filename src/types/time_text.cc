#include "types/time_text.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <span>

#include "base/text.h"

namespace inlet {
namespace {

/// Takes `min` to `max` digits from the front. Negative if there are too few.
int32_t TakeDigits(std::string_view* text, size_t min, size_t max) {
  size_t count = 0;
  int32_t value = 0;
  for (; count < std::min(max, text->size()); ++count) {
    const char c = (*text)[count];
    if (c < '0' || c > '9') break;
    value = value * 10 + (c - '0');
  }
  text->remove_prefix(count);
  return count >= min ? value : -1;
}

bool Take(std::string_view* text, char c) {
  if (!text->starts_with(c)) return false;
  text->remove_prefix(1);
  return true;
}

int32_t TakeField(std::string_view* text, char separator) {
  return Take(text, separator) ? TakeDigits(text, 1, 2) : -1;
}

int32_t TakeNanos(std::string_view* text) {
  const size_t size = text->size();
  int32_t nanos = TakeDigits(text, 0, 9);
  for (size_t digits = size - text->size(); digits < 9; ++digits) nanos *= 10;
  return nanos;
}

/// Fills as many of `numbers` as the text has. Spaces around each are allowed.
bool ParseNumberList(std::string_view text, char separator, std::span<int32_t> numbers) {
  for (int32_t& number : numbers) {
    text = Trim(text);
    number = TakeDigits(&text, 1, 9);
    text = Trim(text);
    if (number < 0) return false;
    if (text.empty()) return true;
    if (!Take(&text, separator)) return false;
  }
  return false;
}

}  // namespace

void AppendPadded(int64_t value, int width, std::string* out) {
  std::array<char, 20> buffer;
  const char* begin = buffer.data();
  const char* end = std::to_chars(buffer.data(), buffer.data() + buffer.size(), value).ptr;
  if (value < 0) out->push_back(*begin++);
  for (auto digits = end - begin; digits < width; ++digits) out->push_back('0');
  for (; begin != end; ++begin) out->push_back(*begin);
}

void AppendDate(int64_t days, std::string* out) {
  const CivilDate date = CivilFromDays(days);
  AppendPadded(date.year, 4, out);
  out->push_back('-');
  AppendPadded(date.month, 2, out);
  out->push_back('-');
  AppendPadded(date.day, 2, out);
}

void AppendTime(int32_t second_of_day, int32_t nanos, int precision, std::string* out) {
  AppendPadded(second_of_day / 3'600, 2, out);
  out->push_back(':');
  AppendPadded(second_of_day / 60 % 60, 2, out);
  out->push_back(':');
  AppendPadded(second_of_day % 60, 2, out);
  if (precision == 0) return;
  out->push_back('.');
  AppendPadded(nanos, 9, out);
  out->resize(out->size() - 9 + precision);
}

void AppendTimestamp(EpochTime time, int precision, std::string* out) {
  AppendDate(time.days(), out);
  out->push_back(' ');
  AppendTime(time.second_of_day(), time.nanos, precision, out);
}

void AppendOffset(int32_t offset_seconds, std::string_view separator, std::string* out) {
  out->push_back(offset_seconds < 0 ? '-' : '+');
  AppendPadded(std::abs(offset_seconds) / 3'600, 2, out);
  out->append(separator);
  AppendPadded(std::abs(offset_seconds) / 60 % 60, 2, out);
}

std::string FormatTimestampMillis(int64_t millis) {
  std::string text;
  AppendTimestamp(EpochTime::FromMillis(millis), millis % 1'000 == 0 ? 0 : 3, &text);
  return text;
}

std::optional<int32_t> ParseSqlDate(std::string_view text) {
  // Whatever follows a space is taken to be a time, and ignored.
  if (const size_t space = text.find(' '); space != 0) text = text.substr(0, space);
  std::array<int32_t, 3> fields = {0, 1, 1};
  if (!ParseNumberList(text, '-', fields)) return std::nullopt;
  const CivilDate date = {fields[0], fields[1], fields[2]};
  if (date.year > 9'999 || !IsValidDate(date)) return std::nullopt;
  return static_cast<int32_t>(DaysFromCivil(date));
}

std::optional<int32_t> ParseSqlTime(std::string_view text) {
  int64_t millis = 0;
  // Flink adds an offset, where subtracting it would give UTC.
  if (const size_t sign = text.find_first_of("+-"); sign != std::string_view::npos) {
    const std::optional<int32_t> offset = ParseOffset(Trim(text.substr(sign)));
    if (!offset) return std::nullopt;
    millis = int64_t{*offset} * 1'000;
    text = text.substr(0, sign);
  }
  if (const size_t point = text.find('.'); point != std::string_view::npos) {
    std::string_view fraction = text.substr(point + 1);
    millis += (TakeNanos(&fraction) + 500'000) / 1'000'000;
    text = text.substr(0, point);
    if (std::ranges::count(text, ':') != 2) return std::nullopt;
  }
  std::array<int32_t, 3> fields = {};
  if (!ParseNumberList(text, ':', fields)) return std::nullopt;
  const auto [hour, minute, second] = fields;
  if (hour > 23 || minute > 59 || second > 59) return std::nullopt;
  millis += int64_t{(hour * 60 + minute) * 60 + second} * 1'000;
  return static_cast<int32_t>(FloorMod(millis, kMillisPerDay));
}

std::optional<EpochTime> ParseSqlTimestamp(std::string_view text) {
  CivilDate date = {TakeDigits(&text, 4, 4), TakeField(&text, '-'), TakeField(&text, '-')};
  if (date.year < 1 || date.day > 31) return std::nullopt;
  date.day = std::min(date.day, DaysInMonth(date.year, date.month));
  if (!IsValidDate(date)) return std::nullopt;
  EpochTime time = {.seconds = DaysFromCivil(date) * kSecondsPerDay};
  if (text.empty()) return time;

  const int32_t hour = TakeField(&text, ' ');
  const int32_t minute = TakeField(&text, ':');
  const int32_t second = TakeField(&text, ':');
  if (Take(&text, '.')) time.nanos = TakeNanos(&text);
  const bool is_end_of_day = hour == 24 && minute == 0 && second == 0 && time.nanos == 0;
  if (!text.empty() || std::min({hour, minute, second}) < 0 || std::max(minute, second) > 59 ||
      (hour > 23 && !is_end_of_day)) {
    return std::nullopt;
  }
  return time.PlusSeconds((hour * 60 + minute) * 60 + second);
}

std::optional<int32_t> ParseOffset(std::string_view text) {
  const bool negative = Take(&text, '-');
  if (!negative && !Take(&text, '+')) return std::nullopt;
  const int32_t hours = TakeDigits(&text, 1, 2);
  const int32_t minutes = Take(&text, ':') || !text.empty() ? TakeDigits(&text, 2, 2) : 0;
  if (!text.empty() || hours < 0 || hours > 18 || minutes < 0 || minutes > 59) return std::nullopt;
  return (negative ? -60 : 60) * (hours * 60 + minutes);
}

}  // namespace inlet
