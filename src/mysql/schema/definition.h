// What Inlet knows of a MySQL table: enough to name and decode the columns of its rows.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"

namespace inlet::mysql {

struct TableId {
  std::string database;
  std::string table;

  /// For messages: `shop.orders`.
  std::string ToString() const;
  /// For queries.
  std::string Quoted() const;
  auto operator<=>(const TableId&) const = default;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TableId, database, table)

/// The families of MySQL's types. kString covers the text and the binary ones.
enum class Kind {
  kUnknown,
  kInteger,
  kFloat,
  kDouble,
  kDecimal,
  kBit,
  kYear,
  kDate,
  kTime,
  kDateTime,
  kTimestamp,
  kString,
  kEnum,
  kSet,
  kJson,
  kGeometry,
};

inline constexpr std::string_view kBinaryCharset = "binary";

struct Column {
  std::string name;
  /// In lower case, without parameters: `varchar`.
  std::string type;
  bool is_unsigned = false;
  bool nullable = true;
  /// The digits of a DECIMAL or of a fraction of a second, or the bits of a BIT.
  int precision = 0;
  int scale = 0;
  /// Of a string, ENUM or SET. The collation is known only where the server gave the definition.
  std::string charset;
  std::string collation;
  /// Of an ENUM or SET, in UTF-8.
  std::vector<std::string> labels;
  /// Its place in the table's key, from 1; else 0.
  int key_part = 0;

  Kind kind() const;
  /// For messages: `BIGINT UNSIGNED`.
  std::string TypeText() const;
  bool operator==(const Column&) const = default;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Column, name, type, is_unsigned, nullable, precision, scale,
                                   charset, collation, labels, key_part)

struct Definition {
  std::vector<Column> columns;
  /// What a new column gets.
  std::string charset;

  std::optional<size_t> Find(std::string_view name) const;
  /// The primary key, or the unique one that stands for it. May be empty.
  std::vector<Column> Key() const;
  bool operator==(const Definition&) const = default;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Definition, columns, charset)

/// MySQL's column names ignore case.
bool SameColumnName(std::string_view left, std::string_view right);

/// In backticks.
std::string QuoteName(std::string_view name);
/// A UTF-8 string as a literal that means the same in every SQL mode.
std::string QuoteText(std::string_view text);

}  // namespace inlet::mysql
