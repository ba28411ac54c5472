#include "planner/row_fields.h"

#include <algorithm>

#include "planner/scanned_table.h"

namespace inlet::planner {
namespace {

/// Returns the column that the value is, or is a field of at any depth, or else null.
const Expression* FindRootOfPath(const Expression& value) {
  if (IsCallOf(value, ".")) return FindRootOfPath(*value.arguments()[0]);
  return value.kind() == Expression::Kind::kColumn ? &value : nullptr;
}

/// Returns the same field of another row.
Term MovePath(const Expression& path, const ExpressionPtr& root) {
  if (!IsCallOf(path, ".")) return root;
  ARROW_ASSIGN_OR_RAISE(const ExpressionPtr row, MovePath(*path.arguments()[0], root));
  return MakeFieldAccess(row, path.arguments()[1]->name());
}

/// A field scan is a scan that gains columns. Its table has them after its own.
class FieldScan {
 public:
  FieldScan(Planning& planning, const Node& scan)
      : planning_(planning), node_(scan), positions_(scan.As<Scan>()->positions) {}

  /// Returns the step, which is this scan or above it, with fields replaced by the new columns.
  Result<NodePtr> Rewrite(Node step) {
    if (auto* compute = std::get_if<Compute>(&step.step)) {
      for (ExpressionPtr& value : compute->values) ARROW_RETURN_NOT_OK(TakeFields(value));
    } else if (auto* filter = std::get_if<Filter>(&step.step)) {
      ARROW_RETURN_NOT_OK(TakeFields(filter->condition));
    } else {
      std::get<Scan>(node_.step).positions = positions_;
      return MakeNode(std::move(node_));
    }
    ARROW_ASSIGN_OR_RAISE(step.inputs[0], Rewrite(*step.inputs[0]));
    return MakeNode(std::move(step));
  }

 private:
  Status TakeFields(ExpressionPtr& value) {
    const auto take = [this](const Expression& part) -> Term {
      const Expression* root = IsCallOf(part, ".") ? FindRootOfPath(part) : nullptr;
      const auto scanned = std::ranges::find(node_.defines, root != nullptr ? root->column() : -1);
      if (scanned == node_.defines.end()) return nullptr;
      return ColumnOf(part, positions_[scanned - node_.defines.begin()]);
    };
    return ReplaceParts(value, take).Value(&value);
  }

  Term ColumnOf(const Expression& path, int root) {
    ExpressionPtr& column = columns_[path.Key()];
    if (column) return column;
    ScannedTable& table = planning_.Find(*node_.As<Scan>()->table);
    positions_.push_back(static_cast<int>(table.from_source.size()));
    for (Expressions* values : {&table.expressions.columns, &table.from_source}) {
      ARROW_ASSIGN_OR_RAISE(ExpressionPtr field, MovePath(path, (*values)[root]));
      values->push_back(std::move(field));
    }
    column = planning_.columns.Add(path.type(), path.ToString());
    node_.defines.push_back(column->column());
    return column;
  }

  Planning& planning_;
  Node node_;
  std::vector<int> positions_;
  std::map<std::string, ExpressionPtr> columns_;
};

/// A field use says which fields of a value are read.
struct FieldUse {
  bool is_whole = false;
  std::map<std::string, FieldUse> fields;

  Type Narrow(Type type) const {
    if (is_whole) return type;
    std::erase_if(type.fields, [&](const Field& field) { return !fields.contains(field.name); });
    for (Field& field : type.fields) field.type = fields.at(field.name).Narrow(field.type);
    return type;
  }
};

FieldUse& UseOf(const Expression& path, std::map<int, FieldUse>& columns) {
  if (!IsCallOf(path, ".")) return columns[path.column()];
  return UseOf(*path.arguments()[0], columns).fields[path.arguments()[1]->name()];
}

void NoteUses(const Expression& value, std::map<int, FieldUse>& columns) {
  if (FindRootOfPath(value) != nullptr) {
    UseOf(value, columns).is_whole = true;
    return;
  }
  for (const ExpressionPtr& argument : value.arguments()) NoteUses(*argument, columns);
}

}  // namespace

Result<NodePtr> PushDownFields(Planning& planning, const NodePtr& node) {
  std::vector<Node> above;
  const Node* below = node.get();
  for (; below->As<Compute>() != nullptr || below->As<Filter>() != nullptr;
       below = below->inputs[0].get()) {
    above.push_back(*below);
  }
  if (const Scan* scan = below->As<Scan>()) {
    return scan->table->traits.changelog ? node : FieldScan(planning, *below).Rewrite(*node);
  }
  Node base = *below;
  for (NodePtr& input : base.inputs)
    ARROW_RETURN_NOT_OK(PushDownFields(planning, input).Value(&input));
  return Rebase(std::move(above), MakeNode(std::move(base)));
}

Result<std::map<int, Type>> NarrowRows(Expressions& values) {
  std::map<int, FieldUse> uses;
  for (const ExpressionPtr& value : values) NoteUses(*value, uses);
  std::map<int, Type> types;
  const auto narrow = [&](const Expression& part) -> Term {
    const Expression* root = FindRootOfPath(part);
    if (root == nullptr || uses.at(root->column()).is_whole) return nullptr;
    const Type& type = types[root->column()] = uses.at(root->column()).Narrow(root->type());
    return MovePath(part, MakeColumn(root->column(), type, root->name()));
  };
  for (ExpressionPtr& value : values)
    ARROW_RETURN_NOT_OK(ReplaceParts(value, narrow).Value(&value));
  return types;
}

}  // namespace inlet::planner
