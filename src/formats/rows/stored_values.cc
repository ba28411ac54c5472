#include "formats/rows/stored_values.h"

#include "base/text.h"
#include "base/utf8.h"
#include "types/time_text.h"

namespace inlet {
namespace {

Status DoesNotFit(std::string_view value, const ColumnBuffer& column, std::string_view advice) {
  return Error("field '{}': {} does not fit {}; {}", column.path(), value, column.type().ToString(),
               advice);
}

}  // namespace

std::optional<int> FindStoredName(const std::vector<std::string>& names, std::string_view name) {
  std::optional<int> found;
  for (int i = 0; i < std::ssize(names); ++i) {
    if (names[i] == name) return i;
    if (!found && EqualsIgnoreCase(names[i], name)) found = i;
  }
  return found;
}

std::vector<std::string> NamesByPosition(size_t count, const Fields& declared) {
  std::vector<std::string> names(count);
  for (size_t i = 0; i < std::min(count, declared.size()); ++i) names[i] = declared[i].name;
  return names;
}

Status StoredTypeMismatch(std::string_view path, std::string_view stored_type, const Type& type) {
  return Error("field '{}' is stored as {}, which cannot be read as {}; declare it as it is stored",
               path, Excerpt(stored_type), type.ToString());
}

Status AppendStoredInteger(int64_t value, ColumnBuffer* column) {
  const TypeId type = column->type().id;
  if (type == TypeId::kDecimal) return AppendStoredDecimal(value, 0, column);
  if (type == TypeId::kFloat || type == TypeId::kDouble) {
    return AppendStoredFloat(static_cast<double>(value), column);
  }
  if (column->AppendInteger(value)) return Status::OK();
  return DoesNotFit(std::to_string(value), *column, "declare a wider type");
}

Status AppendStoredFloat(double value, ColumnBuffer* column) {
  if (column->type().id == TypeId::kFloat) {
    column->Append(static_cast<float>(value));
  } else {
    column->Append(value);
  }
  return Status::OK();
}

Status AppendStoredDecimal(Int128 unscaled, int scale, ColumnBuffer* column) {
  const Type& type = column->type();
  if (const auto value = RescaleDecimal(unscaled, scale, type.precision, type.scale)) {
    column->Append(*value);
    return Status::OK();
  }
  std::string text;
  AppendDecimal(unscaled, scale, &text);
  return DoesNotFit(text, *column, "declare a higher precision");
}

Status AppendStoredTimestamp(EpochTime time, ColumnBuffer* column) {
  const int precision = column->type().precision;
  if (int64_t ticks = 0; time.Truncate(precision).ToTicks(TicksPerSecond(precision), &ticks)) {
    column->Append(ticks);
    return Status::OK();
  }
  std::string text;
  AppendTimestamp(time, 0, &text);
  return DoesNotFit(
      text, *column,
      "precisions above 6 hold the years 1677 to 2262 only, and others 292,000 years");
}

void AppendStoredBytes(std::string_view bytes, ColumnBuffer* column) {
  if (column->type().is_binary() || IsValidUtf8(bytes)) {
    return column->AppendBytes(bytes);
  }
  std::string repaired;
  AppendValidUtf8(bytes, &repaired);
  column->AppendBytes(repaired);
}

int64_t HybridToProlepticDays(int64_t days) {
  if (days >= DaysFromCivil({1582, 10, 15})) return days;
  // Count from the Julian 1 March of year 0, so that each four years end with their leap day.
  const int64_t day = days + 719'470;
  const int64_t year = FloorDiv(4 * day + 3, 1'461);
  const int64_t day_of_year = day - FloorDiv(1'461 * year, 4);
  return DaysFromCivil({static_cast<int32_t>(year), 3, 1}) + day_of_year;
}

int64_t ProlepticToHybridDays(int64_t days) {
  if (days > DaysFromCivil({1582, 10, 4})) return std::max(days, DaysFromCivil({1582, 10, 15}));
  const CivilDate date = CivilFromDays(days);
  const int32_t year = date.year - (date.month <= 2 ? 1 : 0);
  const int64_t day_of_year = days - DaysFromCivil({year, 3, 1});
  return FloorDiv(int64_t{1'461} * year, 4) + day_of_year - 719'470;
}

namespace {

// java.util.TimeZone knows no history before 1900, and uses today's standard time there.
std::optional<int32_t> FindOffsetBeforeHistory(EpochTime time, const TimeZone& zone) {
  if (time.days() >= DaysFromCivil({.year = 1900})) return std::nullopt;
  const auto offset_in = [&](CivilDate date) {
    return zone.OffsetAtInstant(DaysFromCivil(date) * kSecondsPerDay);
  };
  return std::min(offset_in({2025, 1}), offset_in({2025, 7}));
}

}  // namespace

EpochTime ToHybridInstant(EpochTime wall_clock, const TimeZone& zone) {
  const int64_t shift =
      (ProlepticToHybridDays(wall_clock.days()) - wall_clock.days()) * kSecondsPerDay;
  const std::optional<int32_t> old_offset = FindOffsetBeforeHistory(wall_clock, zone);
  return wall_clock.PlusSeconds(
      shift - (old_offset ? *old_offset : zone.OffsetAtLocal(wall_clock.seconds)));
}

EpochTime ToWallClock(EpochTime instant, const TimeZone& zone, bool is_hybrid) {
  if (!is_hybrid) {
    return instant.PlusSeconds(zone.OffsetAtInstant(instant.seconds));
  }
  const std::optional<int32_t> old_offset = FindOffsetBeforeHistory(instant, zone);
  const EpochTime time =
      instant.PlusSeconds(old_offset ? *old_offset : zone.OffsetAtInstant(instant.seconds));
  return time.PlusSeconds((HybridToProlepticDays(time.days()) - time.days()) * kSecondsPerDay);
}

}  // namespace inlet
