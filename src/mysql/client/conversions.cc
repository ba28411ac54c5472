#include "mysql/client/conversions.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/mutex.h"
#include "base/text.h"
#include "mysql/schema/definition.h"

namespace inlet::mysql {
namespace {

/// The values that one byte of a code takes.
struct ByteRange {
  int64_t first = 0;
  int64_t last = 0;
};

/// A derived table with the one column `n`.
std::string TableOfNumbers(const std::vector<int64_t>& numbers) {
  return fmt::format("(SELECT {} n)", fmt::join(numbers, " n UNION ALL SELECT "));
}

std::string TableOfSteps(int64_t first, int64_t count, int64_t step) {
  std::vector<int64_t> numbers;
  for (int64_t index = 0; index < count; ++index) numbers.push_back(first + index * step);
  return TableOfNumbers(numbers);
}

/// Adds those of these codes that are one character.
Status ReadCodes(Connection& connection, const std::string& charset,
                 const std::vector<ByteRange>& bytes, CodeTable& table) {
  std::string code = "0";
  std::vector<std::string> sources;
  for (const auto& [first, last] : bytes) {
    code = fmt::format("({}) * 256 + b{}.n", code, sources.size());
    sources.push_back(
        fmt::format("{} b{}", TableOfSteps(first, last - first + 1, 1), sources.size()));
  }
  const std::string text = fmt::format("CONVERT(CHAR({}) USING {})", code, QuoteName(charset));
  const std::string query = fmt::format(
      "SELECT {0}, ORD(CONVERT({1} USING utf32)) FROM {2} "
      "WHERE CHAR_LENGTH({1}) = 1 AND LENGTH({1}) = {3}",
      code, text, fmt::join(sources, ", "), bytes.size());
  return connection.Stream(query, [&](RawRow row) {
    const auto number = static_cast<uint32_t>(ParseInteger(row[0]).value_or(0));
    char32_t& character = number < 256 ? table.narrow[number] : table.wide[number];
    character = static_cast<char32_t>(ParseInteger(row[1]).value_or('?'));
    return true;
  });
}

Result<std::shared_ptr<const CodeTable>> ReadCodeTable(Connection& connection,
                                                       const std::string& charset) {
  ARROW_ASSIGN_OR_RAISE(
      const std::string longest,
      connection.QueryValue("SELECT maxlen FROM information_schema.character_sets "
                            "WHERE character_set_name = " +
                            QuoteText(charset)));
  if (longest.empty()) return Error("the server has no character set '{}'", Excerpt(charset));
  std::vector<std::vector<ByteRange>> shapes = {{{0x00, 0xFF}}};
  if (longest != "1") shapes.push_back({{0x81, 0xFE}, {0x40, 0xFE}});
  if (longest == "3") shapes.push_back({{0x8F, 0x8F}, {0xA1, 0xFE}, {0xA1, 0xFE}});
  if (longest == "4") shapes.push_back({{0x81, 0x84}, {'0', '9'}, {0x81, 0xFE}, {'0', '9'}});
  const auto table = std::make_shared<CodeTable>();
  table->narrow.fill('?');
  for (const auto& shape : shapes)
    ARROW_RETURN_NOT_OK(ReadCodes(connection, charset, shape, *table));
  return table;
}

/// Adds the offsets at `count` instants, `step` apart, after each of the starts.
Status SampleOffsets(Connection& connection, const std::vector<int64_t>& starts, int64_t count,
                     int64_t step, std::map<int64_t, int32_t>& samples) {
  const std::string query = fmt::format(
      "SELECT a.n + b.n, TIMESTAMPDIFF(SECOND, {0}, CONVERT_TZ({0}, '+00:00', @@global.time_zone)) "
      "FROM {1} a, {2} b",
      "TIMESTAMP '1970-01-01 00:00:00' + INTERVAL (a.n + b.n) SECOND", TableOfNumbers(starts),
      TableOfSteps(0, count, step));
  return connection.Stream(query, [&](RawRow row) {
    samples[ParseInteger(row[0]).value_or(0)] =
        static_cast<int32_t>(ParseInteger(row[1]).value_or(0));
    return true;
  });
}

}  // namespace

CodeTables CodeTablesOf(Server& server) {
  return [&connection = server.connection(), version = server.Variable("version")](
             const std::string& charset) -> Result<std::shared_ptr<const CodeTable>> {
    static Mutex mutex;
    static std::map<std::pair<std::string, std::string>, std::shared_ptr<const CodeTable>> tables;
    MutexLock lock(mutex);
    if (const auto found = tables.find({version, charset}); found != tables.end()) {
      return found->second;
    }
    lock.unlock();
    ARROW_ASSIGN_OR_RAISE(auto table, ReadCodeTable(connection, charset));
    lock.lock();
    return tables[{version, charset}] = std::move(table);
  };
}

// It samples the range of TIMESTAMP every 12 days, and then ever more finely around each change.
Result<ZoneOffsets> ZoneOffsets::Read(Server& server) {
  constexpr int64_t kCoarsestStep = 1 << 20;
  constexpr int64_t kParts = 16;
  const std::string& name = server.Variable("time_zone");
  const bool is_fixed = name.starts_with('+') || name.starts_with('-');
  const bool reaches_2106 = server.is_mariadb() && server.version() >= 110500;
  const int64_t end = is_fixed ? 2 : int64_t{1} << (reaches_2106 ? 32 : 31);
  std::vector<int64_t> starts;
  for (int64_t start = 1; start < end; start += kParts * kCoarsestStep) starts.push_back(start);

  std::map<int64_t, int32_t> samples;
  for (int64_t step = kCoarsestStep; step > 0 && !starts.empty(); step /= kParts) {
    ARROW_RETURN_NOT_OK(SampleOffsets(server.connection(), starts, kParts, step, samples));
    starts.clear();
    for (auto next = samples.begin(), sample = next++; next != samples.end(); sample = next++) {
      if (sample->second != next->second) starts.push_back(sample->first);
    }
  }
  ZoneOffsets zone{.since = {{0, samples[1]}}};
  for (const auto& [second, offset] : samples) {
    if (offset != zone.since.rbegin()->second) zone.since[second] = offset;
  }
  return zone;
}

int32_t ZoneOffsets::At(int64_t epoch_seconds) const {
  return std::prev(since.upper_bound(std::max<int64_t>(epoch_seconds, 0)))->second;
}

}  // namespace inlet::mysql
