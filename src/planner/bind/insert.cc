#include "planner/bind/insert.h"

#include <arrow/array.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.h"
#include "catalog/hive_format.h"
#include "planner/bind/binder.h"
#include "planner/scanned_table.h"
#include "types/rows.h"
#include "types/value_text.h"

namespace inlet::planner {
namespace {

/// Fills each column that an INSERT writes: from its PARTITION clause, its query, or with NULL.
class InsertBinder {
 public:
  InsertBinder(Planning& planning, const sql::Insert& insert, TableContext table)
      : planning_(planning),
        insert_(insert),
        name_(table.table.name.name.ToString()),
        in_hive_dialect_(EqualsIgnoreCase(
            planning.context.settings.GetText("table.sql-dialect").value_or(""), "hive")),
        result_{.syntax = &insert, .table = std::move(table)} {
    for (const Column& column : definition().columns) {
      if (column.kind != Column::Kind::kComputed && !column.is_virtual) columns_.push_back(column);
    }
    values_.resize(columns_.size());
  }

  Result<BoundInsert> Bind() && {
    for (const sql::PartitionValue& entry : insert_.partition) {
      ARROW_RETURN_NOT_OK(BindPartitionValue(entry));
    }
    ARROW_ASSIGN_OR_RAISE(const std::vector<size_t> targets, FindTargets());
    ARROW_ASSIGN_OR_RAISE(const Relation query, BindQuery({planning_}, *insert_.query));
    if (query.columns.size() != targets.size()) return WrongWidth(query.columns.size(), targets);
    for (size_t index = 0; index < targets.size(); ++index) {
      ARROW_ASSIGN_OR_RAISE(values_[targets[index]],
                            Assign(query.columns[index].value, columns_[targets[index]], index));
    }
    result_.query = query.node;
    for (const auto kind : {Column::Kind::kPhysical, Column::Kind::kMetadata}) {
      for (size_t index = 0; index < columns_.size(); ++index) {
        if (columns_[index].kind == kind) ARROW_RETURN_NOT_OK(Emit(index));
      }
    }
    return std::move(result_);
  }

 private:
  const TableDefinition& definition() const { return result_.table.table.definition; }

  Result<size_t> Find(const sql::Identifier& name) const {
    const auto matches = [&](const Column& column) {
      return SameName(column.name, name.text, definition().hive.has_value());
    };
    const auto found = std::ranges::find_if(columns_, matches);
    if (found != columns_.end()) return static_cast<size_t>(found - columns_.begin());
    if (std::ranges::any_of(definition().columns, matches)) {
      return ErrorAt(name.span, "column '{}' is computed or VIRTUAL, so it cannot be written",
                     name.text);
    }
    std::vector<std::string> names;
    for (const Column& column : columns_) names.push_back(column.name);
    return ErrorAt(name.span, "unknown column '{}' in {}{}", name.text, name_,
                   DidYouMean(name.text, names));
  }

  Status BindPartitionValue(const sql::PartitionValue& entry) {
    ARROW_ASSIGN_OR_RAISE(const size_t index, Find(entry.key));
    const Column& column = columns_[index];
    if (std::ranges::count(definition().partition_keys, column.name) == 0) {
      return ErrorAt(entry.key.span, "column '{}' is not a partition key of {}", column.name,
                     name_);
    }
    if (!entry.value) return Status::OK();
    if (values_[index]) return ErrorAt(entry.key.span, "PARTITION names '{}' twice", column.name);
    const Term literal =
        BindExpression({.environment = {planning_}, .name = "PARTITION"}, *entry.value);
    ARROW_ASSIGN_OR_RAISE(values_[index],
                          Locate(planning_.Cast(literal, column.type), entry.value->span));
    const BatchPtr one_row = MakeBatch(1, {});
    ARROW_ASSIGN_OR_RAISE(const ArrayPtr value,
                          Locate(values_[index]->Evaluate(*one_row), entry.value->span));
    result_.static_partition[column.name] =
        value->IsNull(0) ? "" : ValueText(*value, 0, column.type, {planning_.functions.zone});
    return Status::OK();
  }

  /// The column that each of the query's goes to.
  Result<std::vector<size_t>> FindTargets() const {
    std::vector<size_t> targets;
    std::vector<bool> named(columns_.size());
    for (const sql::Identifier& name : insert_.columns) {
      ARROW_ASSIGN_OR_RAISE(const size_t index, Find(name));
      if (values_[index] || named[index]) {
        return ErrorAt(name.span, "column '{}' is given a value twice", name.text);
      }
      named[index] = true;
      targets.push_back(index);
    }
    for (size_t index = 0; index < columns_.size() && insert_.columns.empty(); ++index) {
      if (!values_[index]) targets.push_back(index);
    }
    return targets;
  }

  Status WrongWidth(size_t width, const std::vector<size_t>& targets) const {
    std::vector<std::string> names;
    for (const size_t index : targets) names.push_back(columns_[index].name);
    return ErrorAt(insert_.query->span, "the query gives {}, but {} takes {}: {}",
                   Count(static_cast<int64_t>(width), "column"), name_, names.size(),
                   fmt::join(names, ", "));
  }

  Term Assign(const ExpressionPtr& value, const Column& column, size_t position) const {
    const Status fits = MakeAssignment(value, column.type, planning_.functions).status();
    if (fits.ok()) return value;
    if (in_hive_dialect_) {
      if (Term cast = MakeTryCast(value, column.type, planning_.functions); cast.ok()) return cast;
    }
    const std::string context = fmt::format("column {} of the query does not fit column '{}' of {}",
                                            position + 1, column.name, name_);
    return Locate(WithContext(fits, context), SpanOfItem(position));
  }

  Span SpanOfItem(size_t position) const {
    const auto* select = std::get_if<sql::Select>(&insert_.query->body);
    const auto is_star = [](const auto& item) { return item.expr->kind == sql::Expr::Kind::kStar; };
    if (select == nullptr || std::ranges::any_of(select->items, is_star))
      return insert_.query->span;
    return select->items[position].expr->span;
  }

  Status Emit(size_t index) {
    const Column& column = columns_[index];
    if (!values_[index] && !column.type.nullable) {
      return ErrorAt(insert_.table.span, "column '{}' of {} is NOT NULL, so the list must name it",
                     column.name, name_);
    }
    result_.columns.push_back(column);
    result_.values.push_back(values_[index] ? values_[index] : MakeNullLiteral());
    return Status::OK();
  }

  Planning& planning_;
  const sql::Insert& insert_;
  std::string name_;
  /// There, values are converted as freely as by CAST, and to NULL where that fails.
  bool in_hive_dialect_;
  BoundInsert result_;
  /// In the table's order.
  std::vector<Column> columns_;
  Expressions values_;
};

}  // namespace

Result<BoundInsert> BindInsert(Planning& planning, const sql::Insert& insert) {
  const CatalogManager& catalogs = planning.context.catalogs;
  const auto& [parts, span] = insert.table;
  ARROW_ASSIGN_OR_RAISE(const QualifiedName name, Locate(catalogs.Qualify(parts), span));
  ARROW_ASSIGN_OR_RAISE(ResolvedTable table, Locate(catalogs.GetTable(name), span));
  if (table.definition.view_query) {
    return ErrorAt(span, "{} is a view, which cannot be written", name.name.ToString());
  }
  if (IsHudiTable(table.definition)) {
    return ErrorAt(span,
                   "{} is Hive's view of a Hudi table, which cannot be written; declare the table "
                   "with 'connector' = 'hudi' and 'path' = '{}', or use a catalog of type 'hudi'",
                   name.name.ToString(), table.definition.hive->location);
  }
  ARROW_ASSIGN_OR_RAISE(TableContext context,
                        Locate(MakeTableContext(planning, std::move(table), insert.options), span));
  return InsertBinder(planning, insert, std::move(context)).Bind();
}

}  // namespace inlet::planner
