#include "connectors/mysql/snapshot/key.h"

#include <arrow/util/string.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>

#include "base/text.h"
#include "connectors/mysql/rows/query_text.h"
#include "mysql/binlog/byte_reader.h"
#include "types/time_text.h"

namespace inlet::mysql {
namespace {

/// A number is a byte for its sign and eight more, big-endian, so that its bytes sort as it does.
/// Any other part is four bytes of size, and then those bytes.
constexpr size_t kNumberBytes = 9;

bool IsNumber(Kind kind) {
  return kind != Kind::kString && kind != Kind::kDecimal && kind != Kind::kFloat &&
         kind != Kind::kDouble;
}

Int128 NumberOf(std::string_view part) {
  const uint64_t low = BigEndian(part.substr(1));
  return part[0] == 0 ? Int128{static_cast<int64_t>(low)} : Int128{low};
}

std::string ClockText(int64_t micros) {
  const int64_t seconds = micros / kMicrosPerSecond;
  return fmt::format("{:02}:{:02}:{:02}.{:06}", seconds / 3600, seconds / 60 % 60, seconds % 60,
                     micros % kMicrosPerSecond);
}

std::string TemporalLiteral(int64_t number, Kind kind) {
  if (kind == Kind::kTime) {
    return fmt::format("'{}{}'", number < 0 ? "-" : "", ClockText(std::abs(number)));
  }
  const bool is_instant = kind == Kind::kTimestamp && number != 0;
  const CivilDate date = is_instant ? CivilFromDays(number / kMicrosPerDay) : UnpackDate(number);
  return fmt::format("'{:04}-{:02}-{:02}{}'", date.year, date.month, date.day,
                     kind == Kind::kDate ? "" : " " + ClockText(number % kMicrosPerDay));
}

/// Nothing of a key reaches a query as text: it is a number that is printed here, or in
/// hexadecimal.
std::string Literal(std::string_view part, const Column& column, Kind kind) {
  if (kind == Kind::kString) {
    const bool is_name =
        std::ranges::all_of(column.charset, [](uint8_t c) { return std::isalnum(c); });
    return fmt::format("_{} X'{}'", is_name ? column.charset : "", arrow::HexEncode(part));
  }
  if (kind == Kind::kDecimal) {
    return part.find_first_not_of("-.0123456789") == part.npos ? std::string(part) : "NULL";
  }
  if (!IsNumber(kind)) {
    return fmt::format("{:.17e}", std::bit_cast<double>(LittleEndian(part.substr(0, 8))));
  }
  if (kind >= Kind::kDate && kind <= Kind::kTimestamp) {
    return TemporalLiteral(static_cast<int64_t>(NumberOf(part)), kind);
  }
  return fmt::to_string(NumberOf(part));
}

}  // namespace

void AppendKeyPart(const Value& value, Kind kind, Key& key) {
  if (IsNumber(kind)) {
    const uint64_t low = __builtin_bswap64(static_cast<uint64_t>(value.integer));
    key += static_cast<char>(value.integer >= 0);
    key.append(reinterpret_cast<const char*>(&low), sizeof low);
    return;
  }
  std::string_view bytes = value.bytes;
  if (kind == Kind::kFloat || kind == Kind::kDouble) {
    bytes = {reinterpret_cast<const char*>(&value.real), sizeof value.real};
  }
  const auto size = static_cast<uint32_t>(bytes.size());
  key.append(reinterpret_cast<const char*>(&size), sizeof size).append(bytes);
}

KeyOrder::KeyOrder(std::vector<Column> columns) : columns_(std::move(columns)) {
  for (const Column& column : columns_) kinds_.push_back(column.kind());
}

std::vector<std::string_view> KeyOrder::SplitParts(std::string_view key) const {
  std::vector<std::string_view> parts;
  ByteReader reader(key);
  for (const Kind kind : kinds_) {
    parts.push_back(reader.Bytes(IsNumber(kind) ? kNumberBytes : reader.Integer(4)));
  }
  if (!reader.ok()) parts.clear();
  return parts;
}

std::vector<std::string> KeyOrder::Expressions() const {
  std::vector<std::string> expressions;
  for (const Column& column : columns_) expressions.push_back(SelectExpression(column, true));
  return expressions;
}

bool KeyOrder::ReadPart(size_t part, std::string_view text, Key& key) const {
  const Kind kind = kinds_[part];
  const bool is_labelled = kind == Kind::kEnum || kind == Kind::kSet;
  Value value;
  if (text.data() == nullptr || !ParseQueryText(text, is_labelled ? Kind::kInteger : kind, value)) {
    return false;
  }
  AppendKeyPart(value, kind, key);
  return true;
}

// Spelt out, since MySQL uses no index for a comparison of rows.
std::string KeyOrder::Comparison(const Key& key, bool is_above) const {
  const std::vector<std::string_view> parts = SplitParts(key);
  std::vector<std::string> cases;
  std::string equal;
  for (size_t part = 0; part < parts.size(); ++part) {
    const std::string name = QuoteName(columns_[part].name);
    const std::string literal = Literal(parts[part], columns_[part], kinds_[part]);
    const char* sign = is_above ? ">" : part + 1 < parts.size() ? "<" : "<=";
    cases.push_back(fmt::format("{}{} {} {}", equal, name, sign, literal));
    equal += fmt::format("{} = {} AND ", name, literal);
  }
  return fmt::format("({})", fmt::join(cases, " OR "));
}

std::string KeyOrder::Clauses(const KeyRange& range) const {
  if (columns_.empty()) return "";
  std::vector<std::string> conditions = {"TRUE"};
  if (range.after) conditions.push_back(Comparison(*range.after, /*is_above=*/true));
  if (range.last) conditions.push_back(Comparison(*range.last, /*is_above=*/false));
  std::vector<std::string> names;
  for (const Column& column : columns_) names.push_back(QuoteName(column.name));
  return fmt::format(" WHERE {} ORDER BY {}", fmt::join(conditions, " AND "),
                     fmt::join(names, ", "));
}

std::string KeyOrder::Tuple(const Key& key) const {
  const std::vector<std::string_view> parts = SplitParts(key);
  std::vector<std::string> values;
  for (size_t part = 0; part < parts.size(); ++part) {
    const Column& column = columns_[part];
    values.push_back(
        Literal(parts[part], column, IsNumber(kinds_[part]) ? Kind::kInteger : kinds_[part]));
    if (kinds_[part] == Kind::kString && !column.collation.empty()) {
      values.back() += " COLLATE " + QuoteName(column.collation);
    }
  }
  return fmt::format("({})", fmt::join(values, ","));
}

Result<std::vector<size_t>> KeyOrder::CountBelow(Connection& connection, std::span<const Key> keys,
                                                 std::span<const Key> bounds) const {
  std::vector<size_t> counts;
  if (bounds.empty() || std::ranges::all_of(kinds_, IsNumber)) {
    for (const Key& key : keys) {
      counts.push_back(
          std::ranges::count_if(bounds, [&](const Key& bound) { return bound < key; }));
    }
    return counts;
  }
  constexpr size_t kMostColumns = 1'000;
  constexpr size_t kMostQueryBytes = 512 << 10;
  std::vector<std::string> bound_tuples;
  for (const Key& bound : bounds) bound_tuples.push_back(Tuple(bound));
  while (counts.size() < keys.size()) {
    std::string query = "SELECT ";
    for (size_t n = 0; n < kMostColumns && counts.size() + n < keys.size(); ++n) {
      if (query.size() > kMostQueryBytes) break;
      const std::string tuple = Tuple(keys[counts.size() + n]);
      query += n > 0 ? ",0" : "0";
      for (const std::string& bound : bound_tuples) query += fmt::format("+({}<{})", bound, tuple);
      query += " n";
    }
    ARROW_ASSIGN_OR_RAISE(const std::vector<TextRow> rows, connection.Query(query));
    for (const std::string& text : rows.at(0)) {
      const std::optional<int64_t> count = ParseInteger(text);
      if (!count) return Error("the server cannot compare two keys of the snapshot");
      counts.push_back(*count);
    }
  }
  return counts;
}

}  // namespace inlet::mysql
