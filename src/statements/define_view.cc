#include "statements/define_view.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "sql/parser.h"
#include "statements/table_draft.h"

namespace inlet::statements {
namespace {

/// Finds the names by which a query refers to tables of a catalog.
class TableNames {
 public:
  /// By their offset in the text.
  const std::map<size_t, const sql::Name*>& found() const { return found_; }

  void Visit(const sql::QueryPtr& query) {
    if (!query) return;
    for (const sql::CommonTable& table : query->with) {
      Visit(table.query);
      common_tables_.insert(table.name.text);
    }
    std::visit([this](const auto& body) { Visit(body); }, query->body);
    Visit(query->order_by);
    for (const sql::CommonTable& table : query->with) {
      common_tables_.erase(common_tables_.find(table.name.text));
    }
  }

 private:
  template <typename T>
  void Visit(const std::vector<T>& items) {
    for (const T& item : items) Visit(item);
  }
  void Visit(const sql::ExprPtr& expr) {
    if (!expr) return;
    Visit(expr->args);
    Visit(expr->query);
    Visit(expr->filter);
  }
  void Visit(const sql::SortKey& key) { Visit(key.expr); }
  void Visit(const sql::SelectItem& item) { Visit(item.expr); }
  void Visit(const sql::Select& select) {
    Visit(select.items);
    Visit(select.from);
    Visit(select.where);
    Visit(select.group_by);
    Visit(select.having);
  }
  void Visit(const sql::Values::Row& row) { Visit(row.values); }
  void Visit(const sql::Values& values) { Visit(values.rows); }
  void Visit(const sql::SetOperation& operation) { Visit(operation.inputs); }

  void Visit(const sql::TableRefPtr& table) {
    if (table) std::visit([this](const auto& node) { Visit(node); }, table->node);
  }
  void Visit(const sql::DerivedTable& table) { Visit(table.query); }
  void Visit(const sql::Unnest& unnest) { Visit(unnest.args); }
  void Visit(const sql::TableFunction& function) { Visit(function.call); }
  void Visit(const sql::MatchRecognize& match) { Visit(match.input); }
  void Visit(const sql::Join& join) {
    Visit(join.left);
    Visit(join.right);
    Visit(join.condition);
  }
  void Visit(const sql::NamedTable& table) {
    const sql::Name& name = table.name;
    if (name.parts.size() > 1 || !common_tables_.contains(name.parts[0])) {
      found_[name.span.offset] = &name;
    }
  }

  std::multiset<std::string> common_tables_;
  std::map<size_t, const sql::Name*> found_;
};

// The statement's names are relative to the current database, and a stored view's to its own.
// The view's catalog is left out, since each session names that as it likes.
std::string Requalify(const std::string& text, const sql::QueryPtr& tree, const QualifiedName& view,
                      const CatalogManager& catalogs) {
  const bool same_catalog = view.catalog == catalogs.current_catalog();
  if (same_catalog && view.name.database == catalogs.current_database()) return text;
  TableNames names;
  names.Visit(tree);
  std::string result;
  size_t copied = 0;
  for (const auto& [offset, name] : names.found()) {
    result.append(text, copied, offset - copied);
    copied = offset;
    if (name->parts.size() < 3 && !same_catalog) {
      result += sql::QuoteIdentifier(catalogs.current_catalog()) + ".";
    }
    if (name->parts.size() == 1) result += sql::QuoteIdentifier(catalogs.current_database()) + ".";
  }
  return result.append(text, copied);
}

// `*` means the columns of today, whatever its tables gain later.
std::string PinColumns(std::string text, const sql::Query& tree, const Fields& fields) {
  const auto* select = std::get_if<sql::Select>(&tree.body);
  const auto is_star = [](const auto& item) { return item.expr->kind == sql::Expr::Kind::kStar; };
  if (select == nullptr || std::ranges::none_of(select->items, is_star)) return text;
  std::set<std::string> distinct;
  std::vector<std::string> names;
  for (const Field& field : fields) {
    if (!distinct.insert(field.name).second) return text;
    names.push_back(sql::QuoteIdentifier(field.name));
  }
  return fmt::format("SELECT {} FROM ({})", fmt::join(names, ", "), text);
}

// What only Hive's dialect can say is found here, and not when the view is first read.
Result<Fields> StoredColumns(const Result<sql::QueryPtr>& stored, const Span& span,
                             PlanContext& context) {
  Result<Fields> fields = stored.ok() ? QueryColumns(**stored, context) : stored.status();
  if (fields.ok()) return fields;
  return ErrorAt(span,
                 "a view is stored in the default dialect, where this query fails; create it after "
                 "SET table.sql-dialect=default: {}",
                 fields.status().message());
}

}  // namespace

Result<TableDefinition> DefineView(const QualifiedName& name, const sql::StoredQuery& query,
                                   const std::vector<sql::Identifier>& columns,
                                   PlanContext& context) {
  const Span& span = query.tree->span;
  ARROW_RETURN_NOT_OK(QueryColumns(*query.tree, context));
  const Result<sql::QueryPtr> stored = sql::ParseQuery(query.sql, "view " + name.name.table);
  ARROW_ASSIGN_OR_RAISE(const Fields fields, StoredColumns(stored, span, context));
  if (!columns.empty() && columns.size() != fields.size()) {
    return ErrorAt(columns[0].span, "the view names {}, but its query has {}",
                   Count(std::ssize(columns), "column"), fields.size());
  }
  TableDefinition view;
  std::vector<sql::Identifier> names = columns;
  for (size_t i = 0; i < fields.size(); ++i) {
    if (columns.empty()) names.push_back({fields[i].name, span});
    view.columns.push_back({.name = names[i].text, .type = fields[i].type});
  }
  ARROW_RETURN_NOT_OK(CheckDistinct(names));
  view.view_query =
      PinColumns(Requalify(query.sql, *stored, name, context.catalogs), **stored, fields);
  return view;
}

}  // namespace inlet::statements
