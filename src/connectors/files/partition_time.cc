#include "connectors/files/partition_time.h"

#include <fmt/ranges.h>

#include <array>

#include "base/text.h"
#include "connectors/files/files_options.h"

namespace inlet::files {
namespace {

constexpr std::string_view kDigits = "0123456789";

// Flink's `y-M-d[ H:m:s[.fraction]]`. A field may overflow into the next, as hour 24 does.
std::optional<EpochTime> ParseDefaultTime(std::string_view text) {
  constexpr std::string_view kSeparators = "-- ::.";
  constexpr std::array<size_t, 7> kMaxDigits = {6, 2, 2, 2, 2, 2, 9};
  std::array<int32_t, 7> fields = {};
  size_t count = 0;
  for (;; text.remove_prefix(1)) {
    std::string digits(text.substr(0, text.find_first_not_of(kDigits)));
    if (digits.empty() || digits.size() > kMaxDigits[count]) return std::nullopt;
    text.remove_prefix(digits.size());
    if (count == 6) digits.resize(9, '0');
    fields[count++] = static_cast<int32_t>(*ParseInteger(digits));
    if (text.empty()) break;
    if (count == fields.size() || text.front() != kSeparators[count - 1]) return std::nullopt;
  }
  if (count != 3 && count < 6) return std::nullopt;
  const auto [year, month, day, hour, minute, second, nanos] = fields;
  const int64_t days = AddMonths(DaysFromCivil({.year = year}), month - 1) + day - 1;
  return EpochTime{days * kSecondsPerDay + hour * 3600 + minute * 60 + second, nanos};
}

// The longest key that the text starts with, so that `$hour` is not taken for `$h`.
std::optional<size_t> MatchKey(std::string_view text, const std::vector<std::string>& keys) {
  std::optional<size_t> best;
  for (size_t i = 0; i < keys.size(); ++i) {
    if (!EqualsIgnoreCase(text.substr(0, keys[i].size()), keys[i])) continue;
    if (!best || keys[i].size() > keys[*best].size()) best = i;
  }
  return best;
}

}  // namespace

Result<std::vector<PartitionTimeExtractor::Piece>> PartitionTimeExtractor::ParsePattern(
    std::string_view pattern, const std::vector<std::string>& keys) {
  std::vector<Piece> pieces;
  for (size_t dollar = 0; (dollar = pattern.find('$')) != std::string_view::npos;) {
    const std::string_view rest = pattern.substr(dollar + 1);
    const std::optional<size_t> key = MatchKey(rest, keys);
    if (!key) {
      return Error("option '{}' uses '${}', which is not a partition key; the table has ${}",
                   kExtractorPattern.name, Excerpt(rest.substr(0, rest.find_first_of(" -:$"))),
                   fmt::join(keys, ", $"));
    }
    pieces.push_back({std::string(pattern.substr(0, dollar)), key});
    pattern = rest.substr(keys[*key].size());
  }
  if (pieces.empty()) {
    return Error(
        "option '{}' uses no partition key; the table has ${}. A date pattern goes in '{}'",
        kExtractorPattern.name, fmt::join(keys, ", $"), kExtractorFormatter.name);
  }
  pieces.push_back({.text = std::string(pattern)});
  return pieces;
}

Result<PartitionTimeExtractor> PartitionTimeExtractor::Make(const FileTable& table,
                                                            const Properties& options) {
  ARROW_ASSIGN_OR_RAISE(const std::string kind, options.Get(kExtractorKind));
  if (kind == "custom") {
    return ErrorAt(options.SpanOf(kExtractorKind),
                   "a 'custom' time extractor is not supported, since it names a Java class; use "
                   "'{}' and '{}'",
                   kExtractorPattern.name, kExtractorFormatter.name);
  }
  const std::vector<std::string> keys = table.partition_keys();
  ARROW_ASSIGN_OR_RAISE(const auto given, options.Find(kExtractorPattern));
  const std::string pattern = given.value_or("$" + keys.front());
  PartitionTimeExtractor extractor;
  extractor.default_partition_ = table.default_partition;
  ARROW_ASSIGN_OR_RAISE(extractor.pieces_,
                        Locate(ParsePattern(pattern, keys), options.SpanOf(kExtractorPattern)));

  ARROW_ASSIGN_OR_RAISE(const auto formatter, options.Find(kExtractorFormatter));
  if (formatter) {
    ARROW_ASSIGN_OR_RAISE(extractor.formatter_, Locate(DatePattern::Compile(*formatter),
                                                       options.SpanOf(kExtractorFormatter)));
  }
  extractor.advice_ = fmt::format(
      "it comes from '{}'='{}' and must have the form {}; change that option or '{}', "
      "or leave such rows out with WHERE",
      kExtractorPattern.name, Excerpt(pattern),
      formatter ? Excerpt(*formatter) : "yyyy-MM-dd or yyyy-MM-dd HH:mm:ss",
      kExtractorFormatter.name);
  return extractor;
}

Result<std::optional<EpochTime>> PartitionTimeExtractor::Extract(
    const PartitionValues& values) const {
  std::string text;
  for (const Piece& piece : pieces_) {
    text += piece.text;
    if (!piece.key) continue;
    if (values[*piece.key] == default_partition_) return std::nullopt;
    text += values[*piece.key];
  }
  if (!formatter_) {
    if (const std::optional<EpochTime> time = ParseDefaultTime(text)) return time;
  } else if (const auto parsed = formatter_->Parse(text)) {
    return parsed->wall_clock;
  }
  return Error("'{}' is not a time: {}", Excerpt(text), advice_);
}

Result<std::optional<EpochTime>> ParsePartitionTime(const Properties& options,
                                                    std::string_view text) {
  ARROW_ASSIGN_OR_RAISE(const auto pattern, options.Find(kExtractorFormatter));
  if (pattern) {
    ARROW_ASSIGN_OR_RAISE(const DatePattern formatter, DatePattern::Compile(*pattern));
    if (const auto parsed = formatter.Parse(text)) return parsed->wall_clock;
  }
  return ParseDefaultTime(text);
}

}  // namespace inlet::files
