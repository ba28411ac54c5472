#include "connectors/jdbc/mysql/mysql_dialect.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.h"
#include "mysql/schema/definition.h"
#include "types/number_text.h"

namespace inlet::jdbc {
namespace {

/// A MysqlColumnRow is a row of information_schema.columns, in the order of kMysqlColumnsQuery.
struct MysqlColumnRow {
  explicit MysqlColumnRow(const TextRow& row)
      : name(row.at(0)),
        type(row.at(1)),
        full_type(row.at(2)),
        is_nullable(row.at(3) == "YES"),
        length(ParseInteger(row.at(4)).value_or(0)),
        precision(static_cast<int>(ParseInteger(row.at(5)).value_or(0))),
        scale(static_cast<int>(ParseInteger(row.at(6)).value_or(0))),
        fraction(static_cast<int>(ParseInteger(row.at(7)).value_or(0))),
        charset(row.at(8)),
        collation(row.at(9)),
        extra(row.at(10)) {}

  std::string name;
  std::string type;
  std::string full_type;
  bool is_nullable;
  int64_t length;
  int precision;
  int scale;
  int fraction;
  std::string charset;
  std::string collation;
  std::string extra;
};

constexpr const char* kMysqlTableQuery =
    "SELECT t.table_schema, t.table_name, t.table_type, e.transactions "
    "FROM information_schema.tables t LEFT JOIN information_schema.engines e ON e.engine = "
    "t.engine "
    "WHERE t.table_schema = DATABASE() AND t.table_name = ?";
constexpr const char* kMysqlColumnsQuery =
    "SELECT column_name, data_type, column_type, is_nullable, character_maximum_length, "
    "numeric_precision, numeric_scale, datetime_precision, character_set_name, collation_name, "
    "extra "
    "FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = ? "
    "ORDER BY ordinal_position";
constexpr const char* kMysqlKeysQuery =
    "SELECT index_name, column_name FROM information_schema.statistics "
    "WHERE table_schema = DATABASE() AND table_name = ? AND non_unique = 0 "
    "ORDER BY index_name, seq_in_index";

Type MysqlIntegerType(const MysqlColumnRow& row) {
  const bool is_unsigned = row.full_type.find("unsigned") != std::string::npos;
  if (row.type == "tinyint") {
    if (is_unsigned) return Type::Of(TypeId::kSmallInt);
    return Type::Of(row.full_type == "tinyint(1)" ? TypeId::kBoolean : TypeId::kTinyInt);
  }
  if (row.type == "smallint") return Type::Of(is_unsigned ? TypeId::kInt : TypeId::kSmallInt);
  if (row.type == "mediumint") return Type::Of(TypeId::kInt);
  if (row.type == "int") return Type::Of(is_unsigned ? TypeId::kBigInt : TypeId::kInt);
  return is_unsigned ? Type::Decimal(20, 0) : Type::Of(TypeId::kBigInt);
}

std::pair<StoredColumn::Kind, Type> MapMysqlType(const MysqlColumnRow& row) {
  using enum StoredColumn::Kind;
  const std::string& name = row.type;
  if (name.ends_with("int") && !name.ends_with("point")) return {kInteger, MysqlIntegerType(row)};
  if (name == "decimal") {
    if (row.precision > 38) return {kOtherNumber, Type::String()};
    return {kDecimal, Type::Decimal(row.precision, row.scale)};
  }
  if (name == "float") return {kOtherNumber, Type::Of(TypeId::kFloat)};
  if (name == "double") return {kOtherNumber, Type::Of(TypeId::kDouble)};
  if (name == "bit") {
    return {kBits, row.precision == 1 ? Type::Of(TypeId::kBoolean) : Type::Bytes()};
  }
  if (name == "year") return {kOther, Type::Of(TypeId::kInt)};
  if (name == "date") return {kDate, Type::Of(TypeId::kDate)};
  if (name == "time") {
    return {kOther, Type{.id = TypeId::kTime, .precision = row.fraction}};
  }
  if (name == "datetime") return {kTimestamp, Type::Timestamp(row.fraction)};
  if (name == "timestamp") return {kZonedTimestamp, Type::Timestamp(row.fraction)};
  if ((name == "char" || name == "varchar") && row.length > 0) {
    return {kText, Type{.id = name == "char" ? TypeId::kChar : TypeId::kVarChar,
                        .precision = static_cast<int>(row.length)}};
  }
  if (name.ends_with("text")) return {kText, Type::String()};
  const bool is_text = !row.charset.empty() || name == "json" || name == "uuid";
  return {kOther, is_text ? Type::String() : Type::Bytes()};
}

StoredColumn DescribeMysqlColumn(const MysqlColumnRow& row) {
  const auto [kind, type] = MapMysqlType(row);
  return {.name = row.name,
          .kind = kind,
          .type = type.WithNullable(row.is_nullable),
          .type_name = row.type,
          .charset = row.charset,
          .collation = row.collation,
          .whole_digits = row.precision - row.scale,
          .holds_any_text = row.charset == "utf8mb4",
          .is_generated = row.extra.find(" GENERATED") != std::string::npos,
          .replaces_zero = row.extra.find("auto_increment") != std::string::npos};
}

/// MySQL has no function that raises an error, but this value fails when it is computed.
constexpr std::string_view kFailingValue = "(SELECT 1 UNION ALL SELECT 2)";

/// Returns an assignment that changes nothing, and fails unless the stored row has the new one's
/// key.
std::string KeyGuard(const std::vector<std::string>& key) {
  std::vector<std::string> tests;
  for (const std::string& column : key) tests.push_back(fmt::format("{0} <=> VALUES({0})", column));
  return fmt::format("{0} = IF(IF({1}, 1, {2}), {0}, {0})", key.front(), fmt::join(tests, " AND "),
                     kFailingValue);
}

bool HoldsExactNumbers(const StoredColumn& column) {
  return column.kind == StoredColumn::Kind::kInteger || column.type_name == "decimal" ||
         column.type_name == "year";
}

/// Returns the placeholder with the declared type.
std::string TypedPlaceholder(const std::string& placeholder, const Type& declared) {
  const auto cast = [&](std::string_view type) {
    return fmt::format("CAST({} AS {})", placeholder, type);
  };
  if (declared.is_integer() || declared.id == TypeId::kBoolean) return cast("SIGNED");
  if (declared.is_string()) return cast("CHAR CHARACTER SET utf8mb4");
  if (declared.is_binary()) return cast("BINARY");
  switch (declared.id) {
    case TypeId::kDecimal:
      return cast(fmt::format("DECIMAL({}, {})", declared.precision, declared.scale));
    case TypeId::kDate:
      return cast("DATE");
    case TypeId::kTime:
      return cast("TIME(3)");
    case TypeId::kTimestamp:
      return cast("DATETIME(6)");
    default:
      return placeholder + " + 0e0";
  }
}

class MysqlSql : public Dialect {
 public:
  bool Supports(const Type& type) const override {
    return type.id > TypeId::kNull && type.id <= TypeId::kTimestamp;
  }

  std::string Quote(std::string_view name) const override { return mysql::QuoteName(name); }
  std::string Placeholder(int64_t) const override { return "?"; }

  std::string OnDuplicateKey(const std::vector<std::string>& columns,
                             const std::vector<std::string>& key,
                             bool has_rival_index) const override {
    std::vector<std::string> updates;
    if (has_rival_index) updates.push_back(KeyGuard(key));
    for (const std::string& column : columns) {
      updates.push_back(fmt::format("{0} = VALUES({0})", column));
    }
    return fmt::format("ON DUPLICATE KEY UPDATE {}", fmt::join(updates, ", "));
  }

  std::string KeepZeros() const override {
    return "SET sql_mode = CONCAT_WS(',', NULLIF(@@sql_mode, ''), 'NO_AUTO_VALUE_ON_ZERO')";
  }

  bool needs_index_of_key() const override { return false; }
  std::string BeginWithImmediateChecks() const override { return "BEGIN"; }
  std::string OwnTableOptions() const override {
    return " ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin";
  }

  // MySQL compares a number with a text as two doubles, which have only 15 digits.
  std::string AsStored(const std::string& value_sql, const Type& declared,
                       const StoredColumn& column) const override {
    const bool is_float = declared.id == TypeId::kFloat || declared.id == TypeId::kDouble;
    if (HoldsExactNumbers(column) && (is_float || declared.is_string() || declared.is_binary())) {
      // Spare digits keep 5.4 from being rounded to 5.
      const int scale = std::min(30, 65 - column.whole_digits);
      return fmt::format("CAST({} AS DECIMAL(65, {}))", value_sql, scale);
    }
    if (column.type.id == TypeId::kFloat) {
      return fmt::format("/*!80017 CAST( */ {} /*!80017 AS FLOAT) */", value_sql);
    }
    const bool is_number = is_float || declared.is_integer() || declared.id == TypeId::kDecimal ||
                           declared.id == TypeId::kBoolean;
    if (is_number && column.kind == StoredColumn::Kind::kText) {
      return fmt::format("CONVERT({} USING {}) COLLATE {}", value_sql, Quote(column.charset),
                         Quote(column.collation));
    }
    const bool holds_bytes = column.type.is_binary() && column.kind != StoredColumn::Kind::kBits;
    return is_number && holds_bytes ? fmt::format("CAST({} AS BINARY)", value_sql) : value_sql;
  }

  bool Misreads(std::string_view text, const StoredColumn& column) const override {
    if (column.is_number() || HoldsExactNumbers(column)) {
      return !ParseDecimal(Trim(text), 38, 0).is_number;
    }
    const Type& type = column.type;
    const bool is_time =
        type.is_timestamp() || type.id == TypeId::kDate || type.id == TypeId::kTime;
    return is_time && text.find_first_not_of("0123456789-+/:. T") != std::string_view::npos;
  }

  std::string TypeKey(const std::string& placeholder, const Type& declared,
                      const StoredColumn& column) const override {
    return AsStored(TypedPlaceholder(placeholder, declared), declared, column);
  }

  std::string JoinKeys(const KeyJoin& join) const override {
    std::vector<std::string> first;
    for (size_t index = 0; index < join.names.size(); ++index) {
      first.push_back(fmt::format("{} AS {}", join.keys.front()[index], join.names[index]));
    }
    std::string keys = fmt::format("SELECT {}", fmt::join(first, ", "));
    for (const auto& key : std::span(join.keys).subspan(1)) {
      keys += fmt::format(" UNION ALL SELECT {}", fmt::join(key, ", "));
    }
    return fmt::format("SELECT {}, k.{} FROM ({}) k JOIN {} t ON {}",
                       fmt::join(join.selected, ", "), join.names.front(), keys, join.table,
                       fmt::join(join.conditions, " AND "));
  }

  // Unlike a placeholder, a query's column would bring its own collation to the comparison.
  std::string MatchKey(const std::string& column_sql, const std::string& key_sql,
                       const Type& declared, const StoredColumn& column) const override {
    if (!declared.is_string() || column.charset.empty()) {
      return fmt::format("{} = {}", column_sql, key_sql);
    }
    const std::string key = fmt::format("CONVERT({} USING {})", key_sql, Quote(column.charset));
    std::string match = fmt::format("{} = {} COLLATE {}", column_sql, key, Quote(column.collation));
    if (column.holds_any_text) return match;
    // A character that the column lacks has become `?`, and must not match that.
    return fmt::format("{} AND CONVERT({} USING utf8mb4) COLLATE utf8mb4_bin = {}", match, key,
                       key_sql);
  }

  Result<std::optional<StoredTable>> FindTable(Connection& connection,
                                               const std::string& table_name) const override {
    ARROW_ASSIGN_OR_RAISE(const auto tables, connection.Query(kMysqlTableQuery, {table_name}));
    if (tables.empty()) return std::nullopt;
    const TextRow& found = tables.front();
    StoredTable table{.schema = found.at(0),
                      .name = found.at(1),
                      .sql_name = Quote(found.at(0)) + "." + Quote(table_name),
                      .is_view = found.at(2) == "VIEW",
                      .has_transactions = found.at(3) != "NO"};
    ARROW_ASSIGN_OR_RAISE(const auto columns, connection.Query(kMysqlColumnsQuery, {table_name}));
    for (const TextRow& row : columns) {
      table.columns.push_back(DescribeMysqlColumn(MysqlColumnRow(row)));
    }
    ARROW_ASSIGN_OR_RAISE(const auto parts, connection.Query(kMysqlKeysQuery, {table_name}));
    for (const TextRow& part : parts) {
      if (table.keys.empty() || table.keys.back().name != part.at(0)) {
        table.keys.push_back({.name = part.at(0), .is_primary = part.at(0) == "PRIMARY"});
      }
      table.keys.back().columns.push_back(part.at(1));
    }
    return table;
  }

  Result<std::string> NormalizeTableName(const std::string& table_name) const override {
    if (table_name.empty()) return Error("'table-name' is empty");
    return table_name;
  }

  Result<std::vector<std::string>> ListDatabases(Connection& connection) const override {
    return connection.QueryColumn(
        "SELECT schema_name FROM information_schema.schemata "
        "WHERE schema_name NOT IN ('information_schema', 'mysql', 'performance_schema', 'sys')");
  }

  Result<std::vector<std::string>> ListTables(Connection& connection) const override {
    return connection.QueryColumn(
        "SELECT table_name FROM information_schema.tables WHERE table_schema = DATABASE()");
  }

  std::string TableNameInCatalog(const std::string& name) const override { return name; }
};

}  // namespace

const Dialect& MysqlDialect() {
  static const MysqlSql dialect;
  return dialect;
}

bool IsKeyGuardError(std::string_view sql, int error) {
  constexpr int kSeveralRowsInSubquery = 1242;
  return error == kSeveralRowsInSubquery && sql.find(kFailingValue) != std::string_view::npos;
}

}  // namespace inlet::jdbc
