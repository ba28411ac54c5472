#include "connectors/jdbc/postgres/postgres_dialect.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "base/text.h"

namespace inlet::jdbc {
namespace {

constexpr const char* kPostgresTableQuery =
    "SELECT n.nspname, c.relname, c.relkind, c.oid, current_setting('server_encoding') "
    "FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace "
    "WHERE c.oid = pg_catalog.to_regclass($1) AND c.relkind IN ('r', 'p', 'v', 'm', 'f')";
/// A domain counts as its base type, and an array has the name of its elements' type. Before
/// version 12 there is no `attgenerated`.
constexpr const char* kPostgresColumnsQuery =
    "SELECT a.attname, COALESCE(e.typname, b.typname), e.oid IS NOT NULL, "
    "CASE WHEN t.typtype = 'd' THEN t.typtypmod ELSE a.atttypmod END, a.attnotnull, "
    "pg_catalog.format_type(b.oid, -1), "
    "EXISTS (SELECT FROM pg_catalog.pg_index i JOIN pg_catalog.pg_class x ON x.oid = i.indexrelid "
    "JOIN pg_catalog.pg_am m ON m.oid = x.relam WHERE i.indrelid = a.attrelid "
    "AND i.indkey[0] = a.attnum AND i.indisvalid AND i.indpred IS NULL "
    "AND m.amname IN ('btree', 'hash')), "
    "pg_catalog.to_jsonb(a) ->> 'attgenerated' <> '' "
    "FROM pg_catalog.pg_attribute a JOIN pg_catalog.pg_type t ON t.oid = a.atttypid "
    "JOIN pg_catalog.pg_type b ON b.oid = COALESCE(NULLIF(t.typbasetype, 0), t.oid) "
    "LEFT JOIN pg_catalog.pg_type e ON e.typarray = b.oid "
    "WHERE a.attrelid = $1 AND a.attnum > 0 AND NOT a.attisdropped ORDER BY a.attnum";
constexpr const char* kPostgresKeysQuery =
    "SELECT c.relname, i.indisprimary, a.attname "
    "FROM pg_catalog.pg_index i JOIN pg_catalog.pg_class c ON c.oid = i.indexrelid "
    "CROSS JOIN generate_series(0, i.indnkeyatts - 1) part "
    "LEFT JOIN pg_catalog.pg_attribute a ON a.attrelid = i.indrelid AND a.attnum = i.indkey[part] "
    "WHERE i.indrelid = $1 AND i.indisunique AND i.indpred IS NULL ORDER BY c.relname, part";

/// `modifier` is what the type has in brackets, as the server packs it, or -1.
std::pair<StoredColumn::Kind, Type> MapPostgresType(const std::string& name, int modifier) {
  using enum StoredColumn::Kind;
  static const std::map<std::string, std::pair<StoredColumn::Kind, Type>> plain = {
      {"bool", {kBoolean, Type::Of(TypeId::kBoolean)}},
      {"int2", {kInteger, Type::Of(TypeId::kSmallInt)}},
      {"int4", {kInteger, Type::Of(TypeId::kInt)}},
      {"int8", {kInteger, Type::Of(TypeId::kBigInt)}},
      {"float4", {kOtherNumber, Type::Of(TypeId::kFloat)}},
      {"float8", {kOtherNumber, Type::Of(TypeId::kDouble)}},
      {"text", {kText, Type::String()}},
      {"bytea", {kHexBytes, Type::Bytes()}},
      {"date", {kDate, Type::Of(TypeId::kDate)}}};
  if (const auto found = plain.find(name); found != plain.end()) return found->second;
  constexpr int kHeaderBytes = 4;
  const int size = modifier - kHeaderBytes;
  const int fraction = modifier < 0 ? 6 : modifier;
  if (name == "numeric") {
    if (modifier < 0) return {kOtherNumber, Type::Decimal(38, 18)};
    const int precision = size >> 16;
    const int scale = size & 0xFFFF;
    if (precision > 38 || scale > precision) return {kOtherNumber, Type::String()};
    return {kDecimal, Type::Decimal(precision, scale)};
  }
  if (name == "varchar" || name == "bpchar") {
    if (modifier < 0) return {kText, Type::String()};
    return {kText,
            Type{.id = name == "bpchar" ? TypeId::kChar : TypeId::kVarChar, .precision = size}};
  }
  if (name == "time") return {kOther, Type{.id = TypeId::kTime, .precision = fraction}};
  if (name == "timestamp") return {kTimestamp, Type::Timestamp(fraction)};
  if (name == "timestamptz") return {kZonedTimestamp, Type::TimestampLtz(fraction)};
  return {kOther, Type::String()};
}

StoredColumn DescribePostgresColumn(const TextRow& row, bool is_unicode) {
  using enum StoredColumn::Kind;
  auto [kind, type] =
      MapPostgresType(row.at(1), static_cast<int>(ParseInteger(row.at(3)).value_or(-1)));
  if (row.at(2) == "t") {
    type = Type::Array(std::move(type));
    if (kind != kHexBytes) kind = kOther;
  }
  return {.name = row.at(0),
          .kind = kind,
          .type = type.WithNullable(row.at(4) != "t"),
          .type_name = row.at(5),
          .holds_any_text = is_unicode,
          .leads_index = row.at(6) == "t",
          .is_generated = row.at(7) == "t"};
}

bool IsPlainCharacter(unsigned char c) {
  return std::isalnum(c) || c == '_' || c == '$' || c > 127;
}

/// Removes one name from the start of the text. As in SQL, only quotes keep its capitals.
std::string TakePostgresName(std::string_view& text) {
  if (!text.starts_with('"')) {
    const size_t end = std::ranges::find_if_not(text, IsPlainCharacter) - text.begin();
    return ToLower(std::exchange(text, text.substr(end)).substr(0, end));
  }
  std::string name;
  for (size_t index = 1; index < text.size(); ++index) {
    if (text[index] == '"' && text.substr(++index, 1) != "\"") {
      text.remove_prefix(index);
      return name;
    }
    name.push_back(text[index]);
  }
  return "";
}

class PostgresSql : public Dialect {
 public:
  bool Supports(const Type& type) const override {
    if (type.id == TypeId::kArray) return Supports(type.fields.front().type);
    return type.id > TypeId::kNull && type.id <= TypeId::kTimestampLtz;
  }

  std::string Quote(std::string_view name) const override {
    std::string quoted = "\"";
    for (const char c : name) quoted.append(c == '"' ? 2 : 1, c);
    return quoted + "\"";
  }

  std::string Placeholder(int64_t number) const override { return fmt::format("${}", number); }

  std::string OnDuplicateKey(const std::vector<std::string>& columns,
                             const std::vector<std::string>& key, bool) const override {
    std::vector<std::string> updates;
    for (const std::string& column : columns) {
      if (std::ranges::count(key, column) == 0) {
        updates.push_back(fmt::format("{0} = EXCLUDED.{0}", column));
      }
    }
    return fmt::format("ON CONFLICT ({}) DO {}{}", fmt::join(key, ", "),
                       updates.empty() ? "NOTHING" : "UPDATE SET ", fmt::join(updates, ", "));
  }

  bool needs_index_of_key() const override { return true; }
  std::string BeginWithImmediateChecks() const override {
    return "BEGIN; SET CONSTRAINTS ALL IMMEDIATE";
  }
  std::string OwnTableOptions() const override { return ""; }

  // The server has quoted the name of the type. Left alone, it would convert the column instead.
  std::string AsStored(const std::string& value_sql, const Type& declared,
                       const StoredColumn& column) const override {
    using enum StoredColumn::Kind;
    const bool is_float = declared.id == TypeId::kFloat || declared.id == TypeId::kDouble;
    if (column.kind == kInteger && (is_float || declared.id == TypeId::kDecimal)) {
      return fmt::format(
          "CASE WHEN {0} = trunc({0}) AND {0} BETWEEN {1} AND {2} THEN {0}::int8 END", value_sql,
          INT64_MIN, INT64_MAX);
    }
    const bool is_converted =
        column.kind == kText ? !declared.is_string()
                             : column.is_number() && (is_float || column.type.id == TypeId::kFloat);
    return is_converted ? value_sql + "::" + column.type_name : value_sql;
  }

  std::string TypeKey(const std::string& placeholder, const Type& declared,
                      const StoredColumn& column) const override {
    return declared.is_string() ? placeholder + "::" + column.type_name
                                : AsStored(placeholder, declared, column);
  }

  // The planner would often scan the whole table rather than probe its index some hundred times.
  // OFFSET keeps it from merging the subquery into a join.
  std::string JoinKeys(const KeyJoin& join) const override {
    std::vector<std::string> keys;
    for (const auto& key : join.keys) keys.push_back(fmt::format("({})", fmt::join(key, ", ")));
    return fmt::format(
        "SELECT found.*, k.{} FROM (VALUES {}) k ({}), LATERAL (SELECT {} FROM {} t WHERE {}{}) "
        "found",
        join.names.front(), fmt::join(keys, ", "), fmt::join(join.names, ", "),
        fmt::join(join.selected, ", "), join.table, fmt::join(join.conditions, " AND "),
        join.has_index ? " OFFSET 0" : "");
  }

  std::string MatchKey(const std::string& column_sql, const std::string& key_sql, const Type&,
                       const StoredColumn&) const override {
    return fmt::format("{} = {}", column_sql, key_sql);
  }

  Result<std::optional<StoredTable>> FindTable(Connection& connection,
                                               const std::string& table_name) const override {
    ARROW_ASSIGN_OR_RAISE(const std::string name, NormalizeTableName(table_name));
    ARROW_ASSIGN_OR_RAISE(const auto tables, connection.Query(kPostgresTableQuery, {name}));
    if (tables.empty()) return std::nullopt;
    const TextRow& found = tables.front();
    StoredTable table{.schema = found.at(0),
                      .name = found.at(1),
                      .sql_name = Quote(found.at(0)) + "." + Quote(found.at(1)),
                      .is_view = found.at(2) != "r" && found.at(2) != "p"};
    ARROW_ASSIGN_OR_RAISE(const auto columns,
                          connection.Query(kPostgresColumnsQuery, {found.at(3)}));
    for (const TextRow& row : columns) {
      table.columns.push_back(DescribePostgresColumn(row, found.at(4) == "UTF8"));
    }
    ARROW_ASSIGN_OR_RAISE(const auto parts, connection.Query(kPostgresKeysQuery, {found.at(3)}));
    for (const TextRow& part : parts) {
      if (table.keys.empty() || table.keys.back().name != part.at(0)) {
        table.keys.push_back({.name = part.at(0), .is_primary = part.at(1) == "t"});
      }
      table.keys.back().columns.push_back(part.at(2));
    }
    return table;
  }

  Result<std::string> NormalizeTableName(const std::string& table_name) const override {
    constexpr size_t kMostParts = 3;
    std::string_view text = Trim(table_name);
    std::vector<std::string> parts;
    while (parts.size() < kMostParts) {
      const std::string part = TakePostgresName(text);
      if (part.empty()) break;
      parts.push_back(QuoteIfNeeded(part));
      if (text.empty()) return fmt::to_string(fmt::join(parts, "."));
      if (!text.starts_with('.')) break;
      text.remove_prefix(1);
    }
    return Error(
        "'table-name' must be table or schema.table, with double quotes around a part that has "
        "capitals or other signs; to read a query, make it a view");
  }

  Result<std::vector<std::string>> ListDatabases(Connection& connection) const override {
    return connection.QueryColumn(
        "SELECT datname FROM pg_catalog.pg_database WHERE datname NOT IN ('template0', "
        "'template1')");
  }

  Result<std::vector<std::string>> ListTables(Connection& connection) const override {
    return connection.QueryColumn(
        "SELECT table_schema || '.' || table_name FROM information_schema.tables "
        "WHERE table_schema <> 'information_schema' AND table_schema !~ '^pg_'");
  }

  std::string TableNameInCatalog(const std::string& name) const override {
    const size_t dot = name.find('.');
    if (dot == std::string::npos) return "public." + QuoteIfNeeded(name);
    return QuoteIfNeeded(name.substr(0, dot)) + "." + QuoteIfNeeded(name.substr(dot + 1));
  }

 private:
  /// The result is for a `table-name` or to_regclass, to which a reserved word is a name too.
  std::string QuoteIfNeeded(const std::string& name) const {
    const bool is_plain =
        !name.empty() && std::ranges::all_of(name, IsPlainCharacter) && name == ToLower(name);
    return is_plain ? name : Quote(name);
  }
};

}  // namespace

const Dialect& PostgresDialect() {
  static const PostgresSql dialect;
  return dialect;
}

}  // namespace inlet::jdbc
