#include "types/time_zone.h"

#include <absl/time/time.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <utility>
#include <vector>

#include "base/library_folder.h"
#include "base/text.h"
#include "types/calendar.h"
#include "types/time_text.h"

namespace inlet {
namespace {

namespace fs = std::filesystem;

/// The environment's database is beside its libraries, and comes before the host's.
std::vector<fs::path> DatabaseFolders() {
  std::vector<fs::path> folders;
  if (const auto libraries = FindLibraryFolder())
    folders.push_back(*libraries / "../share/zoneinfo");
  folders.emplace_back("/usr/share/zoneinfo");
  return folders;
}

std::optional<absl::TimeZone> LoadRegion(std::string_view id) {
  const bool is_plain_name = !id.starts_with('/') && std::ranges::all_of(id, [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '/' || c == '_' || c == '-' || c == '+';
  });
  if (!is_plain_name) return std::nullopt;
  static const std::vector<fs::path> folders = DatabaseFolders();
  for (const fs::path& folder : folders) {
    // Abseil remembers every name it is asked for, so it is asked only for those that exist.
    std::error_code ignored;
    absl::TimeZone zone;
    if (fs::is_regular_file(folder / id, ignored) &&
        absl::LoadTimeZone((folder / id).string(), &zone)) {
      return zone;
    }
  }
  return std::nullopt;
}

std::optional<int32_t> ParseFixedZone(std::string_view id) {
  for (const std::string_view prefix : {"UTC", "GMT", "UT"}) {
    if (id == prefix) return 0;
    if (id.starts_with(prefix)) return ParseOffset(id.substr(prefix.size()));
  }
  return id == "Z" ? 0 : ParseOffset(id);
}

std::string HostZoneId() {
  const char* variable = std::getenv("TZ");
  std::string id = variable != nullptr ? variable : "";
  if (id.starts_with(':')) id.erase(0, 1);
  if (!id.empty() && !id.starts_with('/')) return id;
  std::error_code ignored;
  const std::string path = fs::weakly_canonical(id.empty() ? "/etc/localtime" : id, ignored);
  constexpr std::string_view kFolder = "zoneinfo/";
  const size_t start = path.rfind(kFolder);
  return start == std::string::npos ? path : path.substr(start + kFolder.size());
}

}  // namespace

class TimeZone::Rules {
 public:
  Rules(std::string_view id, int32_t offset) : id_(id), fixed_offset_(offset) {}
  Rules(std::string_view id, absl::TimeZone region) : id_(id), region_(region) {}

  const std::string& id() const { return id_; }

  int32_t OffsetAt(int64_t seconds) const {
    if (!region_) return fixed_offset_;
    const int64_t day = FloorDiv(seconds, kSecondsPerDay);
    const uint64_t tag = static_cast<uint64_t>(day) << kOffsetBits;
    std::atomic<uint64_t>& slot = steady_days_[static_cast<uint64_t>(day) % steady_days_.size()];
    const uint64_t entry = slot.load(std::memory_order_relaxed);
    if (entry != 0 && (entry ^ tag) >> kOffsetBits == 0) {
      return static_cast<int32_t>(entry ^ tag) - kOffsetBias;
    }
    const int32_t offset = LookUp(day * kSecondsPerDay).offset;
    if (offset != LookUp((day + 1) * kSecondsPerDay - 1).offset) return LookUp(seconds).offset;
    slot.store(tag | static_cast<uint64_t>(offset + kOffsetBias), std::memory_order_relaxed);
    return offset;
  }

  /// The wall clock is in a gap if neither offset around it leads back to itself.
  int32_t OffsetAtLocal(int64_t seconds, bool prefer_later) const {
    const int32_t before = OffsetAt(seconds - kSecondsPerDay);
    const int32_t after = OffsetAt(seconds + kSecondsPerDay);
    if (before == after || OffsetAt(seconds - after) != after) return before;
    return prefer_later || OffsetAt(seconds - before) != before ? after : before;
  }

  std::string_view AbbreviationAt(int64_t seconds) const {
    return region_ ? LookUp(seconds).zone_abbr : "";
  }

 private:
  static constexpr int kOffsetBits = 20;
  static constexpr int32_t kOffsetBias = 1 << (kOffsetBits - 1);

  absl::TimeZone::CivilInfo LookUp(int64_t seconds) const {
    return region_->At(absl::FromUnixSeconds(seconds));
  }

  std::string id_;
  int32_t fixed_offset_ = 0;
  std::optional<absl::TimeZone> region_;
  /// Recent days on which the offset does not change, each packed with that offset.
  mutable std::array<std::atomic<uint64_t>, 512> steady_days_{};
};

TimeZone::TimeZone() {
  static const auto utc = std::make_shared<const Rules>("UTC", 0);
  rules_ = utc;
}

TimeZone::TimeZone(std::shared_ptr<const Rules> rules) : rules_(std::move(rules)) {}

Result<TimeZone> TimeZone::Find(std::string_view id) {
  if (const std::optional<int32_t> offset = ParseFixedZone(id)) {
    return TimeZone(std::make_shared<const Rules>(id, *offset));
  }
  if (const std::optional<absl::TimeZone> region = LoadRegion(id)) {
    return TimeZone(std::make_shared<const Rules>(id, *region));
  }
  return Error(
      "unknown time zone '{}'; use a name like 'Asia/Shanghai' or an offset like "
      "'GMT+08:00'",
      Excerpt(id));
}

TimeZone TimeZone::Host() {
  const std::string id = HostZoneId();
  absl::TimeZone copied_file;
  if (id.starts_with('/') && absl::LoadTimeZone(id, &copied_file)) {
    return TimeZone(std::make_shared<const Rules>("localtime", copied_file));
  }
  return Find(id).ValueOr(TimeZone());
}

const std::string& TimeZone::id() const { return rules_->id(); }

int32_t TimeZone::OffsetAtInstant(int64_t epoch_seconds) const {
  return rules_->OffsetAt(epoch_seconds);
}

int32_t TimeZone::OffsetAtLocal(int64_t local_seconds) const {
  return rules_->OffsetAtLocal(local_seconds, /*prefer_later=*/false);
}

int32_t TimeZone::LaterOffsetAtLocal(int64_t local_seconds) const {
  return rules_->OffsetAtLocal(local_seconds, /*prefer_later=*/true);
}

std::string TimeZone::AbbreviationAt(int64_t epoch_seconds) const {
  const std::string_view name = rules_->AbbreviationAt(epoch_seconds);
  if (!name.empty() && name[0] != '+' && name[0] != '-') return std::string(name);
  const int32_t offset = OffsetAtInstant(epoch_seconds);
  if (offset == 0) return id() == "GMT" ? "GMT" : "UTC";
  std::string text = "GMT";
  AppendOffset(offset, ":", &text);
  return text;
}

}  // namespace inlet
