// The expressions that convert: CAST, TRY_CAST, and what happens without them.
#include <memory>
#include <string>
#include <utility>

#include "functions/coercion.h"
#include "functions/conversion.h"
#include "functions/expression.h"
#include "functions/kernel.h"

namespace inlet {
namespace {

std::string NameOf(const Type& type) { return type.WithNullable(true).ToString(); }

std::string_view HintFor(const Type& from, const Type& to) {
  if (from.is_numeric() && to.is_timestamp()) {
    return "; use TO_TIMESTAMP_LTZ(x, 3) for milliseconds, or TO_TIMESTAMP_LTZ(x, 0) for seconds";
  }
  if (from.is_timestamp() && to.is_numeric()) return "; use UNIX_TIMESTAMP(CAST(x AS STRING))";
  return "";
}

bool ChangesLength(const Type& from, const Type& to) {
  if (to.id == TypeId::kChar || to.id == TypeId::kBinary) {
    return from.id != to.id || from.precision != to.precision;
  }
  if (to.is_string() || to.is_binary()) return from.precision > to.precision;
  for (size_t index = 0; index < from.fields.size(); ++index) {
    if (ChangesLength(from.fields[index].type, to.fields[index].type)) return true;
  }
  return false;
}

Result<ExpressionPtr> MakeConversion(std::string name, ExpressionPtr input, const Type& type,
                                     const ConversionRules& rules) {
  const Type& from = input->type();
  const Type to = type.WithNullable(from.nullable || rules.null_on_error);
  if (from == to && !rules.fit_length) return input;
  std::optional<Conversion> conversion = FindConversion(from, to, rules);
  if (!conversion) {
    return Error("cannot cast {} to {}{}", NameOf(from), NameOf(to), HintFor(from, to));
  }
  Kernel kernel = [conversion =
                       std::move(*conversion)](const Operands& operands) -> Result<ArrayPtr> {
    ARROW_ASSIGN_OR_RAISE(const ArrayPtr values, KeepSelected(operands.values[0], operands.rows));
    return conversion(values);
  };
  return ExpressionTree::Node(std::move(name), {std::move(input)}, to,
                              std::make_shared<BoundCall>(BoundCall{.kernel = std::move(kernel)}));
}

}  // namespace

Result<ExpressionPtr> MakeCast(ExpressionPtr input, const Type& type,
                               const FunctionContext& context) {
  const bool legacy = context.legacy_cast;
  return MakeConversion("CAST", std::move(input), type,
                        {.zone = context.zone,
                         .fit_length = !legacy,
                         .null_on_error = legacy,
                         .legacy_text = legacy});
}

Result<ExpressionPtr> MakeTryCast(ExpressionPtr input, const Type& type,
                                  const FunctionContext& context) {
  return MakeConversion("TRY_CAST", std::move(input), type,
                        {.zone = context.zone, .fit_length = true, .null_on_error = true});
}

Result<ExpressionPtr> Coerce(ExpressionPtr input, const Type& type,
                             const FunctionContext& context) {
  return MakeConversion("IMPLICIT_CAST", std::move(input), type, {.zone = context.zone});
}

Result<ExpressionPtr> MakeAssignment(ExpressionPtr input, const Type& type,
                                     const FunctionContext& context) {
  const Type& from = input->type();
  if (IsAssignable(from, type)) {
    return (ChangesLength(from, type) ? MakeCast : Coerce)(std::move(input), type, context);
  }
  const std::string hint = FindConversion(from, type, {})
                               ? fmt::format("; use CAST(... AS {})", NameOf(type))
                               : std::string(HintFor(from, type));
  return Error("{} is not converted to {} by itself{}", NameOf(from), NameOf(type), hint);
}

}  // namespace inlet
