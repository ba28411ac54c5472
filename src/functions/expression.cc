#include "functions/expression.h"

#include <arrow/api.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <utility>

#include "functions/kernel.h"
#include "types/value_text.h"

namespace inlet {
namespace {

using Kind = Expression::Kind;

/// Marks an error that starts with its location, so that the calls around it add none. Unlike
/// Locate's errors it stays on one line, as a dead letter's must.
struct LocatedMark : arrow::StatusDetail {
  const char* type_id() const override { return "inlet.located"; }
  std::string ToString() const override { return "located"; }
};

bool IsConstant(const ExpressionPtr& expression) {
  return expression->kind() == Kind::kLiteral || expression->kind() == Kind::kSymbol;
}

std::string PrintLiteral(const Expression& literal, bool as_key) {
  const Type& type = literal.type();
  std::string text = ValueText(*literal.value(), 0, type, {.hex_bytes = true});
  if (as_key) {
    // Arrow quotes the strings inside a nested value, and prints times in full.
    const bool is_exact = !type.is_nested() && type.id != TypeId::kTime;
    if (!is_exact) text += literal.value()->ToString();
    return fmt::format("{}:{}:{}:{}", type.ToString(), literal.value()->IsNull(0), text.size(),
                       text);
  }
  const bool is_quoted = type.is_string() || (type.id >= TypeId::kDate && !type.is_nested());
  if (!is_quoted || literal.value()->IsNull(0)) return text;
  std::string quoted = "'";
  for (const char c : text) quoted.append(c == '\'' ? 2 : 1, c);
  return quoted + "'";
}

bool IsInfix(std::string_view name) {
  return std::isalpha(static_cast<unsigned char>(name[0])) == 0 || name == "AND" || name == "OR" ||
         name == "LIKE" || name.ends_with(" FROM");
}

std::string Print(const Expression& expression, bool as_key) {
  const std::string& name = expression.name();
  if (expression.kind() == Kind::kLiteral) return PrintLiteral(expression, as_key);
  if (expression.kind() == Kind::kColumn && as_key) return fmt::format("${}", expression.column());
  if (expression.kind() != Kind::kCall) return name;

  std::vector<std::string> parts;
  for (const ExpressionPtr& argument : expression.arguments()) {
    parts.push_back(Print(*argument, as_key));
  }
  if (name.ends_with("CAST")) {
    return fmt::format("{}({} AS {})", name, parts[0],
                       expression.type().WithNullable(true).ToString());
  }
  if (name == ".") return parts[0] + "." + parts[1];
  if (name == "ITEM") return fmt::format("{}[{}]", parts[0], parts[1]);
  if (parts.size() > 1 && IsInfix(name))
    return fmt::format("({})", fmt::join(parts, " " + name + " "));
  if (parts.size() == 1 && name.starts_with("IS ")) return fmt::format("({} {})", parts[0], name);
  return fmt::format("{}({})", name, fmt::join(parts, ", "));
}

void CollectColumns(const Expression& expression, std::set<int>* columns) {
  if (expression.kind() == Kind::kColumn) columns->insert(expression.column());
  for (const ExpressionPtr& argument : expression.arguments()) CollectColumns(*argument, columns);
}

}  // namespace

ExpressionPtr ExpressionTree::Leaf(Kind kind, Type type, std::string name, int column,
                                   ArrayPtr value) {
  auto leaf = std::make_shared<Expression>();
  leaf->kind_ = kind;
  leaf->type_ = std::move(type);
  leaf->name_ = std::move(name);
  leaf->column_ = column;
  leaf->value_ = std::move(value);
  return leaf;
}

Result<ExpressionPtr> ExpressionTree::Node(std::string name, Expressions arguments, Type type,
                                           std::shared_ptr<const BoundCall> call) {
  auto node = std::make_shared<Expression>();
  node->kind_ = Kind::kCall;
  node->type_ = std::move(type);
  node->name_ = std::move(name);
  node->arguments_ = std::move(arguments);
  node->call_ = std::move(call);
  node->deterministic_ = node->call_->deterministic;
  for (const ExpressionPtr& argument : node->arguments_) {
    node->deterministic_ = node->deterministic_ && argument->deterministic_;
    node->depth_ = std::max(node->depth_, argument->depth_ + 1);
  }
  if (node->depth_ > Expression::kMaxDepth) {
    return Error("the expression is nested more than {} levels deep", Expression::kMaxDepth);
  }
  if (node->deterministic_ && node->call_->foldable &&
      std::ranges::all_of(node->arguments_, IsConstant)) {
    // A constant that fails stays a call, as no row may ever reach it.
    const auto one_row = arrow::RecordBatch::Make(arrow::schema({}), 1, arrow::ArrayVector());
    const Result<ArrayPtr> value = node->Evaluate(*one_row);
    if (value.ok()) return MakeLiteral(*value, node->type_);
  }
  return node;
}

Result<ExpressionPtr> ExpressionTree::WithArguments(const Expression& call, Expressions arguments) {
  ARROW_ASSIGN_OR_RAISE(ExpressionPtr node,
                        Node(call.name_, std::move(arguments), call.type_, call.call_));
  return WithSpan(std::move(node), call.span_);
}

ExpressionPtr ExpressionTree::WithSpan(ExpressionPtr expression, const Span& span) {
  if (expression->kind_ != Kind::kCall || expression->span_.script || !span.script) {
    return expression;
  }
  auto located = std::make_shared<Expression>(*expression);
  located->span_ = span;
  return located;
}

Result<ArrayPtr> ExpressionTree::Evaluate(const Expression& expression,
                                          const arrow::RecordBatch& batch, const Selection& rows) {
  if (expression.kind_ == Kind::kColumn) return batch.column(expression.column_);
  if (expression.kind_ == Kind::kLiteral) return expression.value_;
  if (expression.kind_ == Kind::kSymbol) return Error("{} is not a value", expression.name_);
  Result<ArrayPtr> values = EvaluateCall(expression, batch, rows);
  if (values.ok() || !expression.span_.script ||
      dynamic_cast<const LocatedMark*>(values.status().detail().get()) != nullptr) {
    return values;
  }
  return WithContext(values.status(), expression.span_.ToString())
      .WithDetail(std::make_shared<LocatedMark>());
}

Result<ArrayPtr> ExpressionTree::EvaluateCall(const Expression& expression,
                                              const arrow::RecordBatch& batch,
                                              const Selection& rows) {
  const BoundCall& call = *expression.call_;
  if (call.lazy_kernel) return call.lazy_kernel(expression.arguments_, batch, rows);
  Operands operands = {.rows = rows, .result_type = expression.type_};
  for (const ExpressionPtr& argument : expression.arguments_) {
    if (argument->kind_ == Kind::kSymbol) continue;
    ARROW_ASSIGN_OR_RAISE(operands.values.emplace_back(), Evaluate(*argument, batch, rows));
  }
  return call.kernel(operands);
}

Result<ArrayPtr> Expression::Evaluate(const arrow::RecordBatch& batch) const {
  if (batch.num_rows() == 0) return arrow::MakeEmptyArray(ToArrow(type_));
  ARROW_ASSIGN_OR_RAISE(const ArrayPtr values,
                        ExpressionTree::Evaluate(*this, batch, {.length = batch.num_rows()}));
  return Broadcast(values, batch.num_rows());
}

std::set<int> Expression::UsedColumns() const {
  std::set<int> columns;
  CollectColumns(*this, &columns);
  return columns;
}

std::string Expression::ToString() const { return Print(*this, /*as_key=*/false); }

std::string Expression::Key() const { return Print(*this, /*as_key=*/true); }

ExpressionPtr MakeColumn(int position, Type type, std::string label) {
  return ExpressionTree::Leaf(Kind::kColumn, std::move(type), std::move(label), position);
}

ExpressionPtr MakeSymbol(std::string name) {
  return ExpressionTree::Leaf(Kind::kSymbol, {.nullable = false}, std::move(name));
}

ExpressionPtr WithSpan(ExpressionPtr expression, const Span& span) {
  return ExpressionTree::WithSpan(std::move(expression), span);
}

Result<ExpressionPtr> ReplaceParts(
    const ExpressionPtr& expression,
    const std::function<Result<ExpressionPtr>(const Expression& part)>& replace) {
  ARROW_ASSIGN_OR_RAISE(const ExpressionPtr replacement, replace(*expression));
  if (replacement) return replacement;
  if (expression->kind() != Kind::kCall) return expression;
  Expressions arguments;
  for (const ExpressionPtr& argument : expression->arguments()) {
    ARROW_ASSIGN_OR_RAISE(arguments.emplace_back(), ReplaceParts(argument, replace));
  }
  if (arguments == expression->arguments()) return expression;
  return ExpressionTree::WithArguments(*expression, std::move(arguments));
}

Result<ExpressionPtr> ReplaceColumns(
    const ExpressionPtr& expression,
    const std::function<ExpressionPtr(const Expression& column)>& replace) {
  return ReplaceParts(expression, [&](const Expression& part) {
    return part.kind() == Kind::kColumn ? replace(part) : nullptr;
  });
}

}  // namespace inlet
