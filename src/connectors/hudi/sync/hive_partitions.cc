#include "connectors/hudi/sync/hive_partitions.h"

#include <fmt/ranges.h>

#include "base/log.h"
#include "base/text.h"
#include "storage/partition_path.h"

namespace inlet::hudi {
namespace {

using Levels = std::vector<std::string>;

// Takes `field=` off each level. A level without it goes on with a value that holds a slash.
Levels ValuesByName(const SyncedTable& table, const std::string& path) {
  Levels values;
  for (const std::string& level : SplitText(path, '/')) {
    const size_t next = values.size();
    if (next < table.partition_fields.size() &&
        level.starts_with(table.partition_fields[next] + "=")) {
      values.push_back(level.substr(level.find('=') + 1));
    } else if (values.empty()) {
      return {};
    } else {
      values.back() += "/" + level;
    }
  }
  return values;
}

// `2026/3/1` is `2026-03-01`.
std::optional<std::string> DashedTime(const Levels& levels, size_t count) {
  if (levels.size() != count) return std::nullopt;
  std::string text;
  for (const std::string& level : levels) {
    const auto number = ParseInteger(level);
    if (!number || *number < 0) return std::nullopt;
    text += text.empty() ? fmt::format("{:04}", *number) : fmt::format("-{:02}", *number);
  }
  return text;
}

std::optional<std::string> ExtractOneValue(HiveSyncSettings::Extractor extractor,
                                           const Levels& levels) {
  using enum HiveSyncSettings::Extractor;
  if (extractor == kSlashEncodedDay) return DashedTime(levels, 3);
  if (extractor == kSlashEncodedHour) return DashedTime(levels, 4);
  if (extractor == kSinglePart) return fmt::to_string(fmt::join(levels, "-"));
  return std::nullopt;
}

}  // namespace

const std::vector<std::string>& HiveKeyNames(const HiveSyncSettings& settings,
                                             const SyncedTable& table) {
  return settings.partition_fields.empty() ? table.partition_fields : settings.partition_fields;
}

Result<std::vector<std::string>> HiveValuesOf(const HiveSyncSettings& settings,
                                              const SyncedTable& table, const std::string& path) {
  const std::vector<std::string>& keys = HiveKeyNames(settings, table);
  Levels values = table.hive_style ? ValuesByName(table, path) : Levels();
  const Levels levels =
      SplitText(values.empty() ? path : fmt::to_string(fmt::join(values, "/")), '/');
  const auto extracted =
      keys.size() == 1 ? ExtractOneValue(settings.extractor, levels) : std::nullopt;
  if (extracted) {
    values = {*extracted};
  } else if (values.size() != keys.size()) {
    if (levels.size() < keys.size()) {
      return Error(
          "partition '{}' has no value for each of ({}); correct "
          "'hive_sync.partition_fields'",
          Excerpt(path), fmt::join(keys, ", "));
    }
    const auto last = levels.begin() + std::ssize(keys) - 1;
    values.assign(levels.begin(), last);
    values.push_back(fmt::to_string(fmt::join(last, levels.end(), "/")));
    if (keys.size() > 1 && levels.size() > keys.size()) {
      LogWarning(
          "partition '{}' has more levels than ({}), so Hive gets '{}' as the last value; "
          "with hive-style or URL-encoded paths a value can hold a slash",
          Excerpt(path), fmt::join(keys, ", "), Excerpt(values.back()));
    }
  }
  for (std::string& value : values) {
    if (table.url_encoded) value = UnescapePathName(value);
    if (value.empty()) value = "__HIVE_DEFAULT_PARTITION__";
  }
  return values;
}

}  // namespace inlet::hudi
