#include "statements/table_draft.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "catalog/avro_literal.h"
#include "catalog/normal_form.h"

namespace inlet::statements {
namespace {

Result<std::vector<std::string>> ResolveKeys(TableDraft& draft,
                                             const std::vector<sql::Identifier>& keys,
                                             std::string_view what) {
  ARROW_RETURN_NOT_OK(CheckDistinct(keys));
  std::vector<std::string> names;
  for (const sql::Identifier& key : keys) {
    ARROW_ASSIGN_OR_RAISE(const auto column, draft.FindColumn(key));
    if (column->kind != Column::Kind::kPhysical) {
      return ErrorAt(key.span, "'{}' is a computed or metadata column, so it cannot be in the {}",
                     key.text, what);
    }
    names.push_back(column->name);
  }
  return names;
}

Status CheckMetadataKeys(const std::vector<Column>& columns) {
  std::map<std::string_view, std::string_view> readers;
  for (const Column& column : columns) {
    if (column.kind != Column::Kind::kMetadata) continue;
    const auto [first, is_first] = readers.emplace(column.metadata_key, column.name);
    if (is_first) continue;
    return Error("columns '{0}' and '{1}' both read the metadata '{2}'; write `{1}` AS `{0}`",
                 first->second, column.name, column.metadata_key);
  }
  return Status::OK();
}

}  // namespace

bool TableDraft::IsSameName(std::string_view left, std::string_view right) const {
  return table.hive ? EqualsIgnoreCase(left, right) : left == right;
}

Result<std::vector<Column>::iterator> TableDraft::FindColumn(const sql::Identifier& name) {
  const auto found = std::ranges::find_if(
      table.columns, [&](const Column& column) { return IsSameName(column.name, name.text); });
  if (found != table.columns.end()) return found;
  std::vector<std::string> names;
  for (const Column& column : table.columns) names.push_back(column.name);
  return ErrorAt(name.span, "the table has no column '{}'{}", Excerpt(name.text),
                 DidYouMean(name.text, names));
}

Column TableDraft::Define(const sql::ColumnDefinition& definition) {
  Column column{.name = definition.name.text,
                .type = definition.type.value_or(Type()),
                .is_virtual = definition.is_virtual,
                .comment = definition.comment};
  if (definition.expression) {
    column.kind = Column::Kind::kComputed;
    column.expression = definition.expression->sql;
    syntax.computed_columns[column.name] = definition.expression->tree;
  } else if (definition.metadata_key) {
    column.kind = Column::Kind::kMetadata;
    column.metadata_key = *definition.metadata_key;
  }
  return column;
}

Status TableDraft::SetConstraints(const sql::TableElements& elements) {
  if (const auto& watermark = elements.watermark) {
    ARROW_RETURN_NOT_OK(FindColumn(watermark->column));
    table.watermark = {.column = watermark->column.text, .expression = watermark->expression.sql};
    syntax.watermark = watermark;
  }
  if (const auto& key = elements.primary_key) {
    ARROW_ASSIGN_OR_RAISE(table.primary_key, ResolveKeys(*this, key->columns, "primary key"));
    table.primary_key_name =
        key->name.empty() ? fmt::format("PK_{}", fmt::join(table.primary_key, "_")) : key->name;
  }
  return Status::OK();
}

Status TableDraft::SetPartitionKeys(const std::vector<sql::Identifier>& keys) {
  ARROW_ASSIGN_OR_RAISE(table.partition_keys, ResolveKeys(*this, keys, "partition keys"));
  return Status::OK();
}

void TableDraft::RememberExpressions(CatalogManager::DeclaredExpressions& declared) const {
  for (const Column& column : table.columns) {
    const auto written = syntax.computed_columns.find(column.name);
    if (written != syntax.computed_columns.end()) declared[column.expression] = written->second;
  }
  if (syntax.watermark)
    declared[syntax.watermark->expression.sql] = syntax.watermark->expression.tree;
}

Result<TableDefinition> TableDraft::Finish(PlanContext& context) && {
  if (table.columns.empty() && !FindAvroLiteral(table))
    return Error("a table needs columns, LIKE or AS SELECT");
  for (const std::string& key : table.primary_key) {
    ARROW_ASSIGN_OR_RAISE(const auto column, FindColumn({.text = key}));
    column->type.nullable = false;
  }
  ARROW_RETURN_NOT_OK(CheckMetadataKeys(table.columns));
  ARROW_RETURN_NOT_OK(ResolveTableExpressions(table, syntax, context));
  return NormalizeTable(std::move(table));
}

Status CheckDistinct(const std::vector<sql::Identifier>& columns) {
  std::set<std::string_view> seen;
  for (const auto& [name, span] : columns) {
    if (!seen.insert(name).second) return ErrorAt(span, "column '{}' appears twice", Excerpt(name));
  }
  return Status::OK();
}

}  // namespace inlet::statements
