// What Inlet knows of a MySQL table: enough to name and decode the columns of its rows.
#pragma once

#include <optional>
#include <set>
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

/// A Kind is a family of MySQL's types. kString covers the text and the binary ones.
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
  /// The server's dictionary shows an emoji as `?`. These labels have a `?` and are exact.
  std::set<size_t> confirmed_labels;
  /// Its place in the table's key, from 1; else 0.
  int key_part = 0;
  // These two are unknown where a table map or an older checkpoint gave the definition.
  /// The numbers in the brackets of a string's or a floating-point type.
  std::vector<int> sizes;
  /// Of an integer.
  std::optional<bool> auto_increments;

  Kind kind() const;
  /// Returns whether the ENUM's or SET's value with this number has a label that may hide an emoji.
  bool IsDoubtful(uint64_t value) const;
  bool has_doubtful_labels() const;
  void ConfirmAllLabels();
  /// For messages: `BIGINT UNSIGNED`.
  std::string TypeText() const;
  bool operator==(const Column&) const = default;
};
void to_json(Json& json, const Column& column);
void from_json(const Json& json, Column& column);

struct Definition {
  std::vector<Column> columns;
  /// What a new column gets.
  std::string charset;
  /// The most columns that the server is known to have kept after these, for its indexes.
  int hidden_columns = 0;
  // These two are for the copy that an online schema change swaps in.
  /// Whether pt-online-schema-change's triggers keep it in step with the table.
  bool has_copy_triggers = false;
  /// This says whether it was altered in a way that may leave out rows or change values.
  bool copy_differs = false;

  std::optional<size_t> Find(std::string_view name) const;
  /// Returns the primary key, or the unique one that stands for it. May be empty.
  std::vector<Column> Key() const;
  bool operator==(const Definition&) const = default;
};
void to_json(Json& json, const Definition& definition);
void from_json(const Json& json, Definition& definition);

/// As the server's dictionary shows them.
std::vector<std::string> WithoutEmoji(std::vector<std::string> labels);

/// MySQL's column names ignore case.
bool SameColumnName(std::string_view left, std::string_view right);

/// In backticks.
std::string QuoteName(std::string_view name);
/// Returns a UTF-8 string as a literal that means the same in every SQL mode.
std::string QuoteText(std::string_view text);

}  // namespace inlet::mysql
