#include "mysql/schema/definition.h"

#include <arrow/util/string.h>
#include <utf8proc.h>

#include <algorithm>
#include <map>

#include "base/status.h"
#include "base/text.h"

namespace inlet::mysql {
namespace {

/// Takes the first character off the text. A broken byte stands for itself.
int32_t TakeLowerCase(std::string_view& text) {
  int32_t code = 0;
  const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
  const auto length = utf8proc_iterate(bytes, std::ssize(text), &code);
  text.remove_prefix(std::max<utf8proc_ssize_t>(length, 1));
  return length > 0 ? utf8proc_tolower(code) : -*bytes;
}

}  // namespace

std::string TableId::ToString() const { return Excerpt(database + "." + table, 400); }

std::string TableId::Quoted() const { return QuoteName(database) + "." + QuoteName(table); }

Kind Column::kind() const {
  static const auto kinds = [] {
    std::map<std::string, Kind> by_name;
    const auto add = [&](Kind kind, std::string_view names) {
      for (const std::string& name : SplitText(names, ' ')) by_name[name] = kind;
    };
    add(Kind::kInteger, "tinyint smallint mediumint int bigint");
    add(Kind::kFloat, "float");
    add(Kind::kDouble, "double");
    add(Kind::kDecimal, "decimal");
    add(Kind::kBit, "bit");
    add(Kind::kYear, "year");
    add(Kind::kDate, "date");
    add(Kind::kTime, "time");
    add(Kind::kDateTime, "datetime");
    add(Kind::kTimestamp, "timestamp");
    add(Kind::kString, "char varchar tinytext text mediumtext longtext");
    add(Kind::kString, "binary varbinary tinyblob blob mediumblob longblob");
    add(Kind::kEnum, "enum");
    add(Kind::kSet, "set");
    add(Kind::kJson, "json");
    add(Kind::kGeometry, "geometry point linestring polygon geomcollection geometrycollection");
    add(Kind::kGeometry, "multipoint multilinestring multipolygon");
    return by_name;
  }();
  const auto found = kinds.find(type);
  return found != kinds.end() ? found->second : Kind::kUnknown;
}

std::string Column::TypeText() const {
  std::string text = ToUpper(Excerpt(type));
  if (kind() == Kind::kDecimal) {
    text += fmt::format("({}, {})", precision, scale);
  } else if (precision > 0) {
    text += fmt::format("({})", precision);
  }
  return is_unsigned ? text + " UNSIGNED" : text;
}

std::optional<size_t> Definition::Find(std::string_view name) const {
  for (size_t index = 0; index < columns.size(); ++index) {
    if (SameColumnName(columns[index].name, name)) return index;
  }
  return std::nullopt;
}

std::vector<Column> Definition::Key() const {
  std::vector<Column> key;
  std::ranges::copy_if(columns, std::back_inserter(key), &Column::key_part);
  std::ranges::sort(key, {}, &Column::key_part);
  return key;
}

bool SameColumnName(std::string_view left, std::string_view right) {
  while (!left.empty() && !right.empty()) {
    if (TakeLowerCase(left) != TakeLowerCase(right)) return false;
  }
  return left.empty() && right.empty();
}

std::string QuoteName(std::string_view name) {
  std::string quoted = "`";
  for (const char c : name) quoted.append(c == '`' ? 2 : 1, c);
  return quoted + "`";
}

std::string QuoteText(std::string_view text) {
  return fmt::format("_utf8mb4 X'{}'", arrow::HexEncode(text));
}

}  // namespace inlet::mysql
