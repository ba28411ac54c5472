#include "planner/added_columns.h"

#include <algorithm>

#include "base/log.h"
#include "base/text.h"
#include "planner/row_order.h"
#include "planner/scanned_table.h"

namespace inlet::planner {
namespace {

bool SelectsStar(const sql::Query& query) {
  const auto* select = std::get_if<sql::Select>(&query.body);
  return select != nullptr && std::ranges::any_of(select->items, [](const auto& item) {
           return item.expr->kind == sql::Expr::Kind::kStar;
         });
}

/// Whether the INSERT has a `*`, and through it takes each declared column of the scan as it is.
bool CopiesWhole(const BoundInsert& insert, const Node& scan_node) {
  const Scan& scan = *scan_node.As<Scan>();
  const ColumnSet provided = Provides(*insert.query);
  const std::vector<Column>& columns = scan.table->definition().columns;
  for (size_t index = 0; index + scan.table->added_columns < scan.positions.size(); ++index) {
    const ColumnId id = scan_node.defines[index];
    const auto is_it = [&](const ExpressionPtr& value) {
      return value->UsedColumns().contains(id);
    };
    if (columns[scan.positions[index]].kind != Column::Kind::kPhysical) continue;
    if (!provided.contains(id) || std::ranges::none_of(insert.values, is_it)) return false;
  }
  return SelectsStar(*insert.syntax->query);
}

/// A table's own word beats the session's.
Result<bool> WantsEvolution(const BoundInsert& insert, const ScannedTable& source) {
  Properties options = insert.table.settings;
  options.Merge(insert.table.table.definition.options);
  options.Merge(source.definition().options);
  return options.Get(kSchemaEvolution);
}

/// The scan whose added columns the INSERT writes, or null.
Result<const Node*> FindEvolvingScan(const Planning& planning, const BoundInsert& insert) {
  const Node* node = FindNode(*insert.query, [](const Node& each) {
    return each.As<Scan>() != nullptr && each.As<Scan>()->table->traits.follows_added_columns;
  });
  if (node == nullptr) return nullptr;
  const ScannedTable& source = *node->As<Scan>()->table;
  ARROW_ASSIGN_OR_RAISE(const bool is_wanted, WantsEvolution(insert, source));
  if (!is_wanted) return nullptr;
  ARROW_ASSIGN_OR_RAISE(const Connector* sink,
                        planning.context.connectors.Find(insert.table.table));
  // The rows in an operator's state would lack the new column.
  const bool is_stateless = FindNode(*insert.query, KeepsState) == nullptr;
  if (sink->adds_columns() && is_stateless && CopiesWhole(insert, *node)) return node;
  LogNotice("columns that are added to {} will not reach {}: '{}' needs {}", source.name(),
            insert.table.table.name.name.ToString(), kSchemaEvolution.name,
            sink->adds_columns() ? "a SELECT * of that one table" : "a Hudi table");
  return nullptr;
}

std::vector<Column>::iterator FindColumn(std::vector<Column>& columns, const std::string& name) {
  return std::ranges::find_if(
      columns, [&](const Column& column) { return EqualsIgnoreCase(column.name, name); });
}

/// Every INSERT into a table writes the same columns, so the others get NULL.
void AddToTable(const Column& column, const QualifiedName& table,
                std::vector<BoundInsert>& inserts) {
  for (BoundInsert& insert : inserts) {
    std::vector<Column>& declared = insert.table.table.definition.columns;
    if (insert.table.table.name != table || FindColumn(declared, column.name) != declared.end()) {
      continue;
    }
    declared.push_back(column);
    insert.columns.push_back(column);
    insert.values.push_back(MakeNullLiteral());
  }
}

}  // namespace

Status CarryAddedColumns(Planning& planning, std::vector<BoundInsert>& inserts) {
  std::vector<size_t> declared_counts;
  for (const BoundInsert& insert : inserts) declared_counts.push_back(insert.columns.size());
  for (size_t number = 0; number < inserts.size(); ++number) {
    BoundInsert& insert = inserts[number];
    ARROW_ASSIGN_OR_RAISE(const Node* scan, FindEvolvingScan(planning, insert));
    if (scan == nullptr) continue;
    const ScannedTable& source = *scan->As<Scan>()->table;
    planning.evolving_tables.insert(&source);
    insert.takes_added_columns = true;
    for (size_t left = source.added_columns; left > 0; --left) {
      const Column& column = source.definition().columns.end()[-static_cast<ptrdiff_t>(left)];
      AddToTable(column, insert.table.table.name, inserts);
      const size_t index = FindColumn(insert.columns, column.name) - insert.columns.begin();
      // The script may fill a column of that name with something else.
      if (index < declared_counts[number] || index == insert.columns.size()) continue;
      insert.values[index] = planning.columns[scan->defines[scan->defines.size() - left]];
    }
  }
  return Status::OK();
}

}  // namespace inlet::planner
