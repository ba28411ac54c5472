#include "functions/call.h"

#include <arrow/api.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.h"
#include "functions/coercion.h"
#include "types/value_text.h"

namespace inlet {
namespace {

bool HasValue(const Expression& argument) {
  return argument.kind() == Expression::Kind::kLiteral && argument.value()->IsValid(0);
}

Term MakeNode(const Call& call, BoundCall bound) {
  bound.deterministic = call.deterministic;
  bound.foldable = call.foldable;
  return ExpressionTree::Node(call.name, call.arguments, call.result,
                              std::make_shared<BoundCall>(std::move(bound)));
}

}  // namespace

std::optional<std::string_view> Call::ConstantText(size_t index) const {
  if (!HasValue(*arguments[index]) || !type(index).is_string()) return std::nullopt;
  return static_cast<const arrow::StringArray&>(*arguments[index]->value()).GetView(0);
}

std::optional<int64_t> Call::ConstantInteger(size_t index) const {
  if (!HasValue(*arguments[index]) || !type(index).is_integer()) return std::nullopt;
  return ParseInteger(ValueText(*arguments[index]->value(), 0, type(index)));
}

Call& Call::Returning(const Type& type) {
  result = type.WithNullable(result.nullable);
  return *this;
}

Status Call::Convert(size_t index, const Type& type) {
  return Coerce(arguments[index], type, context).Value(&arguments[index]);
}

Result<Type> Call::Unify(size_t first, size_t step) {
  std::vector<size_t> indexes;
  for (size_t index = first; index < size(); index += step) indexes.push_back(index);
  return Unify(indexes);
}

Result<Type> Call::Unify(const std::vector<size_t>& indexes) {
  std::vector<Type> types;
  for (const size_t index : indexes) types.push_back(type(index));
  const std::optional<Type> common = CommonType(types);
  if (!common) {
    std::vector<std::string> names;
    for (const Type& each : types) names.push_back(each.WithNullable(true).ToString());
    names.erase(std::unique(names.begin(), names.end()), names.end());
    return Error("{} cannot mix {}; CAST the values to one type", name, fmt::join(names, " and "));
  }
  for (const size_t index : indexes) ARROW_RETURN_NOT_OK(Convert(index, *common));
  return *common;
}

Term Call::Finish(Kernel kernel) const { return MakeNode(*this, {.kernel = std::move(kernel)}); }

Term Call::FinishLazy(LazyKernel kernel) const {
  return MakeNode(*this, {.lazy_kernel = std::move(kernel)});
}

Term Call::Invoke(std::string_view function, const std::vector<Term>& terms) const {
  Expressions inner;
  for (const Term& term : terms) {
    ARROW_ASSIGN_OR_RAISE(inner.emplace_back(), term);
  }
  return MakeCall(function, std::move(inner), context);
}

Term Call::Cast(const Term& term, const Type& type) const {
  return term.ok() ? Coerce(*term, type, context) : term;
}

Term Call::Define(const std::function<Term(const Expressions&)>& formula) {
  Expressions stand_ins;
  arrow::FieldVector fields;
  std::vector<size_t> operand_positions;
  size_t position = 0;
  for (const ExpressionPtr& argument : arguments) {
    stand_ins.push_back(argument);
    if (argument->kind() == Expression::Kind::kSymbol) continue;
    if (argument->kind() != Expression::Kind::kLiteral) {
      stand_ins.back() = MakeColumn(static_cast<int>(fields.size()), argument->type(), "");
      fields.push_back(arrow::field("", ToArrow(argument->type())));
      operand_positions.push_back(position);
    }
    ++position;
  }
  ARROW_ASSIGN_OR_RAISE(const ExpressionPtr body, formula(stand_ins));
  result = body->type();
  deterministic = body->is_deterministic();
  return Finish([body, operand_positions, schema = arrow::schema(std::move(fields))](
                    const Operands& operands) -> Result<ArrayPtr> {
    arrow::ArrayVector columns;
    for (const size_t index : operand_positions) {
      ARROW_ASSIGN_OR_RAISE(columns.emplace_back(),
                            Broadcast(operands.values[index], operands.rows.length));
    }
    const auto batch = arrow::RecordBatch::Make(schema, operands.rows.length, std::move(columns));
    return ExpressionTree::Evaluate(*body, *batch, operands.rows);
  });
}

Binder ByArrow(std::string function) {
  return [kernel = ArrowKernel(std::move(function))](Call& call) { return call.Finish(kernel); };
}

}  // namespace inlet
