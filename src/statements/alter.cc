// ALTER TABLE and ALTER VIEW. Each Apply is one kind of change to a definition.
#include <algorithm>

#include "base/text.h"
#include "catalog/avro_literal.h"
#include "statements/define_view.h"
#include "statements/handlers.h"
#include "statements/hive_storage.h"
#include "statements/lookup.h"
#include "statements/table_draft.h"

namespace inlet::statements {
namespace {

using Alter = sql::AlterTable;
using ColumnPosition = std::vector<Column>::iterator;

bool Contains(const std::vector<std::string>& keys, const std::string& name) {
  return std::ranges::find(keys, name) != keys.end();
}

// A Hive table's partition keys stay last.
ColumnPosition EndOfData(TableDefinition& table) {
  return table.columns.end() - (table.hive ? std::ssize(table.partition_keys) : 0);
}

// A column that is about to lose its name, which nothing else may then depend on.
Result<ColumnPosition> FindFreeColumn(TableDraft& draft, const sql::Identifier& name) {
  ARROW_ASSIGN_OR_RAISE(const ColumnPosition column, draft.FindColumn(name));
  const TableDefinition& table = draft.table;
  if (Contains(table.partition_keys, column->name)) {
    return ErrorAt(name.span, "column '{}' is a partition key, and must stay", column->name);
  }
  if (table.watermark && table.watermark->column == column->name) {
    return ErrorAt(name.span, "the watermark is for column '{}'; DROP WATERMARK first",
                   column->name);
  }
  return column;
}

Status CheckNewName(TableDraft& draft, const sql::Identifier& name) {
  const auto is_same = [&](const Column& old) { return draft.IsSameName(old.name, name.text); };
  if (std::ranges::none_of(draft.table.columns, is_same)) return Status::OK();
  return ErrorAt(name.span, "the table already has a column '{}'", Excerpt(name.text));
}

// `position` is where it goes without FIRST or AFTER.
Status Insert(TableDraft& draft, const sql::ColumnDefinition& definition, Column column,
              ColumnPosition position) {
  ARROW_RETURN_NOT_OK(CheckNewName(draft, definition.name));
  if (definition.first) position = draft.table.columns.begin();
  if (definition.after) {
    ARROW_ASSIGN_OR_RAISE(position, draft.FindColumn(*definition.after));
    ++position;
  }
  draft.table.columns.insert(position, std::move(column));
  return Status::OK();
}

Status Redefine(TableDraft& draft, ColumnPosition old, const sql::ColumnDefinition& definition) {
  TableDefinition& table = draft.table;
  Column column = draft.Define(definition);
  const bool is_partition_key = Contains(table.partition_keys, old->name);
  if (column.kind != Column::Kind::kPhysical &&
      (is_partition_key || Contains(table.primary_key, old->name))) {
    return ErrorAt(definition.name.span, "column '{}' is a key, and must stay physical", old->name);
  }
  if (table.hive && is_partition_key && column.type != old->type) {
    return ErrorAt(definition.name.span, "the type of partition key '{}' cannot change", old->name);
  }
  if (column.comment.empty()) column.comment = old->comment;
  std::ranges::replace(table.primary_key, old->name, column.name);
  return Insert(draft, definition, std::move(column), table.columns.erase(old));
}

// ADD needs the table to lack the thing, and MODIFY to have it.
Status CheckPresence(bool modifies, bool present, std::string_view what, const Span& span) {
  if (modifies == present) return Status::OK();
  return modifies ? ErrorAt(span, "the table has no {}; use ADD", what)
                  : ErrorAt(span, "the table already has a {}; use MODIFY", what);
}

Status Apply(const Alter::ChangeElements& change, TableDraft& draft) {
  using enum Alter::ChangeElements::Kind;
  TableDefinition& table = draft.table;
  const sql::TableElements& elements = change.elements;
  const bool modifies = change.kind == kModify;
  if (change.kind == kReplace) {
    if (!table.hive) return Error("REPLACE COLUMNS is for Hive tables; use ADD, MODIFY and DROP");
    table.columns.erase(table.columns.begin(), EndOfData(table));
  }
  for (const sql::ColumnDefinition& definition : elements.columns) {
    if (modifies) {
      ARROW_ASSIGN_OR_RAISE(const ColumnPosition old, draft.FindColumn(definition.name));
      ARROW_RETURN_NOT_OK(Redefine(draft, old, definition));
    } else {
      ARROW_RETURN_NOT_OK(Insert(draft, definition, draft.Define(definition), EndOfData(table)));
    }
  }
  if (elements.watermark) {
    ARROW_RETURN_NOT_OK(CheckPresence(modifies, table.watermark.has_value(), "watermark",
                                      elements.watermark->column.span));
  }
  if (elements.primary_key) {
    ARROW_RETURN_NOT_OK(CheckPresence(modifies, !table.primary_key.empty(), "primary key",
                                      elements.primary_key->span));
  }
  return draft.SetConstraints(elements);
}

Status Apply(const Alter::ChangeColumn& change, TableDraft& draft) {
  const bool renames = !draft.IsSameName(change.column.text, change.definition.name.text);
  ARROW_ASSIGN_OR_RAISE(const ColumnPosition old, renames ? FindFreeColumn(draft, change.column)
                                                          : draft.FindColumn(change.column));
  return Redefine(draft, old, change.definition);
}

Status Apply(const Alter::RenameColumn& change, TableDraft& draft) {
  ARROW_ASSIGN_OR_RAISE(const ColumnPosition column, FindFreeColumn(draft, change.column));
  ARROW_RETURN_NOT_OK(CheckNewName(draft, change.name));
  std::ranges::replace(draft.table.primary_key, column->name, change.name.text);
  column->name = change.name.text;
  return Status::OK();
}

Status Apply(const Alter::DropColumns& change, TableDraft& draft) {
  for (const sql::Identifier& name : change.columns) {
    ARROW_ASSIGN_OR_RAISE(const ColumnPosition column, FindFreeColumn(draft, name));
    if (Contains(draft.table.primary_key, column->name)) {
      return ErrorAt(name.span, "column '{}' is in the primary key; DROP PRIMARY KEY first",
                     column->name);
    }
    draft.table.columns.erase(column);
  }
  return Status::OK();
}

Status Apply(const Alter::DropConstraint& change, TableDraft& draft) {
  TableDefinition& table = draft.table;
  const auto& [name, span] = change.name;
  if (table.primary_key.empty()) return ErrorAt(span, "the table has no primary key");
  if (!name.empty() && name != table.primary_key_name) {
    return ErrorAt(span, "the table has no constraint '{}'; its primary key is called '{}'",
                   Excerpt(name), table.primary_key_name);
  }
  table.primary_key.clear();
  table.primary_key_name.clear();
  return Status::OK();
}

Status Apply(const Alter::DropWatermark&, TableDraft& draft) {
  if (!draft.table.watermark) return Error("the table has no watermark");
  draft.table.watermark.reset();
  return Status::OK();
}

Status Apply(const Alter::SetOptions& change, TableDraft& draft) {
  return ApplyOptions(change.options, draft.table);
}

Status Apply(const Alter::ResetOptions& change, TableDraft& draft) {
  for (const auto& [key, span] : change.keys) {
    if (key == "connector") return ErrorAt(span, "option 'connector' cannot be reset");
    if (draft.table.hive && key == "EXTERNAL") draft.table.is_external = false;
    if (draft.table.hive && key == "comment") draft.table.comment.clear();
    draft.table.options.Erase(key);
  }
  return Status::OK();
}

Status Apply(const Alter::SetStorage& change, TableDraft& draft) {
  if (!draft.table.hive) {
    return Error(
        "only a Hive table has a location, file format and SerDe; use SET ('key'='value')");
  }
  return ApplyHiveClauses(change.clauses, *draft.table.hive);
}

Status Change(const Alter::Rename& rename, const ResolvedTable& table, PlanContext& context) {
  const auto& [parts, span] = rename.name;
  if (parts.size() == 3 && parts[0] != table.name.catalog) {
    return ErrorAt(span, "a table cannot move to another catalog");
  }
  const QualifiedName name{
      table.name.catalog,
      {parts.size() > 1 ? parts.end()[-2] : table.name.name.database, parts.back()}};
  ARROW_RETURN_NOT_OK(Locate(context.catalogs.GetDatabase(name.catalog, name.name.database), span));
  if (table.definition.view_query &&
      !EqualsIgnoreCase(name.name.database, table.name.name.database)) {
    return ErrorAt(span, "moving a view to another database is not supported; create it there");
  }
  ARROW_RETURN_NOT_OK(Locate(table.catalog->RenameTable(table.name.name, name.name), span));
  context.catalogs.ForgetCreated(table.name);
  context.catalogs.MarkCreated(name);
  return Status::OK();
}

Status Change(const Alter::SetQuery& change, const ResolvedTable& table, PlanContext& context) {
  ARROW_ASSIGN_OR_RAISE(TableDefinition view, DefineView(table.name, change.query, {}, context));
  const sql::Name name{
      .parts = {table.name.catalog, table.name.name.database, table.name.name.table},
      .span = change.query.tree->span};
  ARROW_RETURN_NOT_OK(CheckReplaceable({.kind = sql::ObjectKind::kView, .name = name},
                                       *change.query.tree, context));
  view.comment = table.definition.comment;
  view.options = table.definition.options;
  return table.catalog->AlterTable(table.name.name, view);
}

Status Store(TableDraft draft, const ResolvedTable& table, PlanContext& context) {
  if (FindAvroLiteral(draft.table) && draft.table.columns != table.definition.columns) {
    return Error(
        "the table has its columns from 'avro.schema.literal'; change that property instead");
  }
  const bool wrote_expression = draft.syntax.watermark || !draft.syntax.computed_columns.empty();
  draft.RememberExpressions(context.catalogs.declared_expressions(table.name));
  const Result<TableDefinition> changed = std::move(draft).Finish(context);
  if (changed.ok()) {
    const auto& [catalog, name] = table.name;
    ARROW_ASSIGN_OR_RAISE(const Database database,
                          context.catalogs.GetDatabase(catalog, name.database));
    ARROW_ASSIGN_OR_RAISE(const TableDefinition complete,
                          table.catalog->CompleteTable(database, name.table, *changed));
    WarnOfStoredSecrets(table.name, complete, context.catalogs);
    return table.catalog->AlterTable(name, complete);
  }
  // Otherwise the error's own location is in a stored expression, and not in the script.
  if (wrote_expression) return changed.status();
  return Error("after this change, {}", changed.status().message());
}

template <typename Kind>
Status Change(const Kind& change, const ResolvedTable& table, PlanContext& context) {
  if constexpr (requires { ChangePartitions(change, table, context); }) {
    return ChangePartitions(change, table, context);
  } else {
    TableDraft draft{.table = table.definition};
    ARROW_RETURN_NOT_OK(Apply(change, draft));
    return Store(std::move(draft), table, context);
  }
}

}  // namespace

Status Run(const sql::AlterTable& alter, PlanContext& context) {
  ARROW_ASSIGN_OR_RAISE(const auto table, FindTable(alter.name, context));
  if (!table) return alter.if_exists ? Status::OK() : GetTable(alter.name, context).status();
  ARROW_RETURN_NOT_OK(CheckKind(*table, alter.is_view, alter.name.span));
  if (table->is_temporary) {
    return ErrorAt(alter.name.span, "a temporary {} cannot be altered; drop it and create it again",
                   KindOf(table->definition));
  }
  if (const auto* set = std::get_if<sql::AlterTable::SetOptions>(&alter.change)) {
    context.catalogs.secrets().Bind(table->name.ToString(), set->options);
  }
  const auto change = [&](const auto& kind) { return Change(kind, *table, context); };
  return Locate(std::visit(change, alter.change), alter.name.span);
}

}  // namespace inlet::statements
