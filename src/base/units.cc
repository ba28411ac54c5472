#include "base/units.h"

#include <algorithm>
#include <span>

#include "base/text.h"

namespace inlet {
namespace {

struct Unit {
  /// Between spaces. Two spaces together stand for no unit.
  std::string_view names;
  int64_t multiplier;
  int64_t divisor = 1;
};

constexpr Unit kDurationUnits[] = {
    {"  ms milli millis millisecond milliseconds ", 1},
    {" s sec secs second seconds ", 1000},
    {" m min minute minutes ", 60'000},
    {" h hour hours ", 3'600'000},
    {" d day days ", 86'400'000},
    {" µs micro micros microsecond microseconds ", 1, 1000},
    {" ns nano nanos nanosecond nanoseconds ", 1, 1'000'000},
};

constexpr Unit kSizeUnits[] = {
    {"  b bytes ", 1},
    {" k kb kibibytes ", int64_t{1} << 10},
    {" m mb mebibytes ", int64_t{1} << 20},
    {" g gb gibibytes ", int64_t{1} << 30},
    {" t tb tebibytes ", int64_t{1} << 40},
};

std::optional<int64_t> ParseQuantity(std::string_view text, std::span<const Unit> units) {
  text = Trim(text);
  const size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  const std::optional<int64_t> number = ParseInteger(text.substr(0, digits));
  const std::string name = ToLower(Trim(text.substr(digits)));
  if (!number || name.find(' ') != std::string::npos) return std::nullopt;
  for (const Unit& unit : units) {
    int64_t value = 0;
    if (unit.names.find(" " + name + " ") != std::string_view::npos &&
        !__builtin_mul_overflow(*number, unit.multiplier, &value)) {
      return value / unit.divisor;
    }
  }
  return std::nullopt;
}

}  // namespace

Result<Duration> ParseDuration(std::string_view text) {
  // Any longer would overflow when added to a clock that counts nanoseconds.
  constexpr Duration kLongest = std::chrono::years(100);
  if (const auto millis = ParseQuantity(text, kDurationUnits)) {
    return std::min(Duration(*millis), kLongest);
  }
  return Error("'{}' is not a duration; write a whole number and one of ms, s, min, h, d",
               Excerpt(text));
}

Result<MemorySize> ParseMemorySize(std::string_view text) {
  if (const auto bytes = ParseQuantity(text, kSizeUnits)) return MemorySize{*bytes};
  return Error("'{}' is not a size; write a whole number and one of b, kb, mb, gb, tb",
               Excerpt(text));
}

std::string FormatDuration(Duration duration) {
  constexpr std::pair<std::string_view, int64_t> kSteps[] = {
      {"d", 86'400'000}, {"h", 3'600'000}, {"min", 60'000}, {"s", 1000}};
  const int64_t millis = duration.count();
  for (size_t i = 0; i < std::size(kSteps); ++i) {
    const auto [name, size] = kSteps[i];
    if (millis < size) continue;
    const std::string text = fmt::format("{} {}", millis / size, name);
    const int64_t rest = i + 1 < std::size(kSteps) ? millis % size / kSteps[i + 1].second : 0;
    return rest == 0 ? text : fmt::format("{} {} {}", text, rest, kSteps[i + 1].first);
  }
  return millis == 0 ? "0 s" : fmt::format("{} ms", millis);
}

std::string FormatBytes(int64_t bytes) {
  auto size = static_cast<double>(bytes);
  std::string_view unit = "B";
  for (const std::string_view larger : {"KB", "MB", "GB", "TB"}) {
    if (size < 1000) break;
    size /= 1024;
    unit = larger;
  }
  return fmt::format("{:.3g} {}", size, unit);
}

int64_t NowMillis() {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::duration_cast<Duration>(now).count();
}

}  // namespace inlet
