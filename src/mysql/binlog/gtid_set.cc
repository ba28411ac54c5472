#include "mysql/binlog/gtid_set.h"

#include <arrow/util/string.h>

#include <algorithm>

#include "base/status.h"
#include "base/text.h"
#include "mysql/binlog/byte_reader.h"

namespace inlet::mysql {
namespace {

constexpr size_t kUuidBytes = 16;
/// In the first and the last byte of the count of sources, if sources have tags.
constexpr uint64_t kTaggedFormat = 1;

std::string SourceText(const std::string& source) {
  std::string text = ToLower(arrow::HexEncode(std::string_view(source).substr(0, kUuidBytes)));
  for (const size_t dash : {8, 13, 18, 23}) text.insert(std::min(dash, text.size()), "-");
  return source.size() > kUuidBytes ? text + ":" + Excerpt(source.substr(kUuidBytes)) : text;
}

std::optional<std::string> ParseUuid(std::string text) {
  std::erase(text, '-');
  std::string bytes(kUuidBytes, '\0');
  auto* out = reinterpret_cast<uint8_t*>(bytes.data());
  if (text.size() != 2 * kUuidBytes || !arrow::ParseHexValues(ToUpper(text), out).ok()) {
    return std::nullopt;
  }
  return bytes;
}

void AppendEightBytes(uint64_t value, std::string& out) {
  out.append(reinterpret_cast<const char*>(&value), sizeof value);
}

}  // namespace

std::string Gtid::ToString() const { return fmt::format("{}:{}", SourceText(source), number); }

std::optional<GtidSet> GtidSet::Parse(std::string_view text) {
  GtidSet set;
  for (const std::string& item : SplitText(text, ',')) {
    if (Trim(item).empty()) continue;
    const std::vector<std::string> parts = SplitText(Trim(item), ':');
    const std::optional<std::string> uuid = ParseUuid(parts[0]);
    if (!uuid || parts.size() < 2) return std::nullopt;
    std::string source = *uuid;
    for (const std::string& part : parts | std::views::drop(1)) {
      if (!part.empty() && (std::isalpha(static_cast<uint8_t>(part[0])) != 0 || part[0] == '_')) {
        source = *uuid + ToLower(part);
        continue;
      }
      const std::vector<std::string> ends = SplitText(part, '-');
      const int64_t first = ParseInteger(ends.front()).value_or(0);
      const int64_t last = ParseInteger(ends.back()).value_or(0);
      if (ends.size() > 2 || first < 1 || last < first || last == INT64_MAX) return std::nullopt;
      set.Add(source, {first, last + 1});
    }
  }
  return set;
}

std::string GtidSet::ToString() const {
  std::string text;
  for (const auto& [source, intervals] : sources_) {
    text += (text.empty() ? "" : ",") + SourceText(source);
    for (const auto& [begin, end] : intervals) {
      text += end - begin > 1 ? fmt::format(":{}-{}", begin, end - 1) : fmt::format(":{}", begin);
    }
  }
  return text;
}

std::optional<GtidSet> GtidSet::Decode(std::string_view bytes) {
  ByteReader reader(bytes);
  uint64_t sources = reader.Integer(8);
  const bool has_tags = sources >> 56 == kTaggedFormat;
  if (has_tags) sources = sources << 8 >> 16;
  GtidSet set;
  for (; sources > 0 && reader.ok(); --sources) {
    std::string source(reader.Bytes(kUuidBytes));
    if (has_tags) source += reader.Bytes(reader.Varying());
    for (uint64_t count = reader.Integer(8); count > 0 && reader.ok(); --count) {
      const auto begin = static_cast<int64_t>(reader.Integer(8));
      const auto end = static_cast<int64_t>(reader.Integer(8));
      if (begin < 1 || end <= begin) return std::nullopt;
      set.Add(source, {begin, end});
    }
  }
  return reader.ok() ? std::optional(set) : std::nullopt;
}

std::string GtidSet::Encode() const {
  const bool has_tags = std::ranges::any_of(
      sources_, [](const auto& entry) { return entry.first.size() > kUuidBytes; });
  std::string bytes;
  const uint64_t count = sources_.size();
  AppendEightBytes(has_tags ? kTaggedFormat << 56 | count << 8 | kTaggedFormat : count, bytes);
  for (const auto& [source, intervals] : sources_) {
    bytes += source.substr(0, kUuidBytes);
    if (has_tags) bytes += static_cast<char>((source.size() - kUuidBytes) << 1);
    bytes += source.substr(kUuidBytes);
    AppendEightBytes(intervals.size(), bytes);
    for (const auto& [begin, end] : intervals) {
      AppendEightBytes(begin, bytes);
      AppendEightBytes(end, bytes);
    }
  }
  return bytes;
}

void GtidSet::Add(const std::string& source, Interval interval) {
  std::vector<Interval>& intervals = sources_[source];
  const auto first = std::ranges::lower_bound(intervals, interval.begin, {}, &Interval::end);
  const auto last = std::ranges::upper_bound(intervals, interval.end, {}, &Interval::begin);
  if (first == last) {
    intervals.insert(first, interval);
    return;
  }
  *first = {std::min(first->begin, interval.begin), std::max((last - 1)->end, interval.end)};
  intervals.erase(first + 1, last);
}

void GtidSet::Add(const GtidSet& other) {
  for (const auto& [source, intervals] : other.sources_) {
    for (const Interval& interval : intervals) Add(source, interval);
  }
}

bool GtidSet::Contains(const GtidSet& other) const {
  for (const auto& [source, intervals] : other.sources_) {
    const auto own = sources_.find(source);
    if (own == sources_.end()) return false;
    for (const auto& [begin, end] : intervals) {
      const auto holder = std::ranges::lower_bound(own->second, end, {}, &Interval::end);
      if (holder == own->second.end() || holder->begin > begin) return false;
    }
  }
  return true;
}

void GtidSet::FillIn(const GtidSet& purged) {
  for (auto& [source, intervals] : sources_) intervals.front().begin = 1;
  sources_.insert(purged.sources_.begin(), purged.sources_.end());
}

}  // namespace inlet::mysql
