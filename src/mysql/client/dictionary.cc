#include "mysql/client/dictionary.h"

#include <algorithm>

#include "base/text.h"
#include "mysql/schema/column_syntax.h"

namespace inlet::mysql {
namespace {

/// In the character set of information_schema, so that the server opens only what is named.
std::string NameLiteral(const std::string& name) {
  return fmt::format("CONVERT({} USING utf8)", QuoteText(name));
}

std::string AboutTable(std::string_view columns, const TableId& table) {
  return fmt::format(
      "SELECT {} FROM information_schema.tables WHERE table_schema = {} AND table_name = {}",
      columns, NameLiteral(table.database), NameLiteral(table.table));
}

std::string CharsetOf(const std::string& collation) {
  return collation.substr(0, collation.find('_'));
}

Status MarkKey(Connection& connection, const TableId& table, Definition& definition) {
  enum { kNonUnique = 1, kIndexName = 2, kColumnName = 4 };
  ARROW_ASSIGN_OR_RAISE(const auto rows, connection.Query("SHOW INDEX FROM " + table.Quoted()));
  // An index's columns come together and in order, and the primary key comes first.
  for (auto row = rows.begin(); row != rows.end();) {
    std::vector<Column*> parts;
    for (const std::string& name = row->at(kIndexName);
         row != rows.end() && row->at(kIndexName) == name; ++row) {
      const std::optional<size_t> index = definition.Find(row->at(kColumnName));
      const bool is_fit =
          index && row->at(kNonUnique) == "0" && !definition.columns[*index].nullable;
      parts.push_back(is_fit ? &definition.columns[*index] : nullptr);
    }
    if (std::ranges::count(parts, nullptr) > 0) continue;
    for (int part = 0; part < std::ssize(parts); ++part) parts[part]->key_part = part + 1;
    break;
  }
  return Status::OK();
}

}  // namespace

Result<std::vector<TableId>> ListTables(Connection& connection) {
  ARROW_ASSIGN_OR_RAISE(
      const auto rows,
      connection.Query("SELECT table_schema, table_name FROM information_schema.tables "
                       "WHERE table_type = 'BASE TABLE' AND table_schema NOT IN "
                       "('mysql', 'sys', 'performance_schema', 'information_schema')"));
  std::vector<TableId> tables;
  for (const TextRow& row : rows) tables.push_back({row.at(0), row.at(1)});
  std::ranges::sort(tables);
  return tables;
}

Result<Definition> ReadDefinition(Connection& connection, const TableId& table) {
  enum { kName, kType, kCollation, kNullable };
  // Unlike information_schema, this waits for an ALTER TABLE that is logged and not yet finished.
  ARROW_ASSIGN_OR_RAISE(const auto rows,
                        connection.Query("SHOW FULL COLUMNS FROM " + table.Quoted()));
  Definition definition;
  for (const TextRow& row : rows) {
    Tokens tokens(row.at(kType), {});
    const std::optional<ColumnSyntax> syntax = ParseColumnSyntax(row.at(kName), tokens);
    Column column = syntax ? syntax->column : Column{.name = row.at(kName), .type = row.at(kType)};
    column.nullable = row.at(kNullable) == "YES";
    column.collation = row.at(kCollation);
    if (!column.collation.empty()) column.charset = CharsetOf(column.collation);
    definition.columns.push_back(std::move(column));
  }
  ARROW_ASSIGN_OR_RAISE(const std::string collation,
                        connection.QueryValue(AboutTable("table_collation", table)));
  definition.charset = CharsetOf(collation);
  ARROW_RETURN_NOT_OK(MarkKey(connection, table, definition));
  return definition;
}

Result<TableSize> EstimateSize(Connection& connection, const TableId& table) {
  ARROW_ASSIGN_OR_RAISE(const auto rows,
                        connection.Query(AboutTable("table_rows, avg_row_length", table)));
  if (rows.empty()) return TableSize{};
  return TableSize{ParseInteger(rows[0].at(0)).value_or(0),
                   ParseInteger(rows[0].at(1)).value_or(0)};
}

Result<std::string> DatabaseCharset(Connection& connection, const std::string& database) {
  return connection.QueryValue(
      "SELECT default_character_set_name FROM information_schema.schemata WHERE schema_name = " +
      NameLiteral(database));
}

Result<std::vector<TableId>> ListCascadingTables(Connection& connection,
                                                 const std::string& database) {
  ARROW_ASSIGN_OR_RAISE(
      const auto rows,
      connection.Query(
          "SELECT DISTINCT table_name FROM information_schema.referential_constraints WHERE "
          "(delete_rule IN ('CASCADE', 'SET NULL') OR update_rule IN ('CASCADE', 'SET NULL')) "
          "AND constraint_schema = " +
          NameLiteral(database)));
  std::vector<TableId> tables;
  for (const TextRow& row : rows) tables.push_back({database, row.at(0)});
  return tables;
}

}  // namespace inlet::mysql
