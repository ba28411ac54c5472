#include "hudi/timeline/instant.h"

#include <algorithm>

#include "base/text.h"
#include "types/calendar.h"

namespace inlet::hudi {
namespace {

// In the order of Action.
constexpr std::string_view kActionNames[] = {
    "commit", "deltacommit", "replacecommit", "compaction", "logcompaction", "clustering",
    "clean",  "rollback",    "savepoint",     "restore",    "indexing"};

constexpr size_t kSecondDigits = 14;
constexpr size_t kMilliDigits = 17;

std::string FormatWallMillis(int64_t millis) {
  const EpochTime time = EpochTime::FromMillis(millis);
  const CivilDate date = CivilFromDays(time.days());
  const int32_t second = time.second_of_day();
  return fmt::format("{:04}{:02}{:02}{:02}{:02}{:02}{:03}", date.year, date.month, date.day,
                     second / 3'600, second / 60 % 60, second % 60, time.nanos / 1'000'000);
}

}  // namespace

bool IsInstantTime(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

std::string_view ActionName(Action action) { return kActionNames[static_cast<int>(action)]; }

std::optional<Action> FindAction(std::string_view name) {
  const auto* found = std::ranges::find(kActionNames, name);
  if (found == std::end(kActionNames)) return std::nullopt;
  return static_cast<Action>(found - kActionNames);
}

std::string Instant::FileName() const {
  if (state == State::kRequested) return fmt::format("{}.{}.requested", time, ActionName(action));
  if (state == State::kInflight) {
    if (action == Action::kCommit) return time + ".inflight";
    return fmt::format("{}.{}.inflight", time, ActionName(action));
  }
  return fmt::format("{}{}{}.{}", time, completion_time.empty() ? "" : "_", completion_time,
                     ActionName(action));
}

std::optional<Instant> ParseInstantFileName(std::string_view name) {
  const std::vector<std::string> parts = SplitText(name, '.');
  if (parts.size() < 2) return std::nullopt;
  const std::vector<std::string> times = SplitText(parts[0], '_');
  if (!std::ranges::all_of(times, IsInstantTime)) return std::nullopt;
  Instant instant{.time = times[0], .action = FindAction(parts[1]).value_or(Action::kCommit)};
  if (parts.back() == "requested") {
    instant.state = State::kRequested;
  } else if (parts.back() == "inflight") {
    instant.state = State::kInflight;
  } else if (times.size() > 1) {
    instant.completion_time = times[1];
  }
  if (instant.FileName() != name) return std::nullopt;
  return instant;
}

std::string FormatInstantTime(int64_t epoch_millis, const TimeZone& zone) {
  const int64_t offset = zone.OffsetAtInstant(FloorDiv(epoch_millis, 1'000));
  return FormatWallMillis(epoch_millis + offset * 1'000);
}

std::optional<int64_t> InstantWallMillis(std::string_view time) {
  if (!IsInstantTime(time) || (time.size() != kSecondDigits && time.size() < kMilliDigits)) {
    return std::nullopt;
  }
  const auto digits = [&](size_t start, size_t count) {
    return static_cast<int32_t>(ParseInteger(time.substr(start, count)).value_or(0));
  };
  const CivilDate date{.year = digits(0, 4), .month = digits(4, 2), .day = digits(6, 2)};
  const int64_t hour = digits(8, 2);
  const int64_t minute = digits(10, 2);
  const int64_t second = digits(12, 2);
  if (!IsValidDate(date) || hour > 23 || minute > 59 || second > 59) return std::nullopt;
  // Hudi takes a time without milliseconds for the end of its second.
  const int64_t millis = time.size() == kSecondDigits ? 999 : digits(kSecondDigits, 3);
  return DaysFromCivil(date) * kMillisPerDay + ((hour * 60 + minute) * 60 + second) * 1'000 +
         millis;
}

std::string NextInstantTime(std::string_view latest, int64_t now_millis, const TimeZone& zone) {
  std::string next = FormatInstantTime(now_millis, zone);
  if (next > latest) return next;
  if (const std::optional<int64_t> wall = InstantWallMillis(latest)) {
    next = FormatWallMillis(*wall + 1);
    if (next > latest) return next;
  }
  // Not a date, so count on as a number.
  next = latest;
  const size_t digit = next.find_last_not_of('9');
  if (digit == std::string::npos) return next + "000000001";
  ++next[digit];
  std::fill(next.begin() + static_cast<ptrdiff_t>(digit) + 1, next.end(), '0');
  return next;
}

}  // namespace inlet::hudi
