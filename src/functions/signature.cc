#include "functions/signature.h"

#include <algorithm>
#include <vector>

#include "base/text.h"

namespace inlet {
namespace {

using enum TypeId;

/// What a parameter accepts: a range of types, and NULL.
struct ParameterKind {
  std::string_view name;
  TypeId first;
  TypeId last;
  /// The type that a NULL takes, and with `converts`, any argument.
  TypeId usual;
  bool converts = false;
  bool also_arrays = false;
};

constexpr ParameterKind kKinds[] = {
    {"BOOLEAN", kBoolean, kBoolean, kBoolean},
    {"INT", kTinyInt, kBigInt, kInt, true},
    {"BIGINT", kTinyInt, kBigInt, kBigInt, true},
    {"DOUBLE", kTinyInt, kDecimal, kDouble, true},
    {"DECIMAL", kDecimal, kDecimal, kDecimal},
    {"NUMERIC", kTinyInt, kDecimal, kInt},
    {"STRING", kChar, kVarChar, kVarChar},
    {"STRING_OR_ARRAY", kChar, kVarChar, kVarChar, false, true},
    {"BYTES", kBinary, kVarBinary, kVarBinary},
    {"DATE", kDate, kDate, kDate},
    {"TIME", kTime, kTime, kTime},
    {"TIMESTAMP", kTimestamp, kTimestampLtz, kTimestamp},
    {"DATETIME", kDate, kTimestampLtz, kTimestamp},
    {"INTERVAL", kIntervalYearMonth, kIntervalDayTime, kIntervalDayTime},
    {"ARRAY", kArray, kArray, kArray},
    {"MAP", kMap, kMultiset, kMap},
    {"ROW", kRow, kRow, kRow},
    {"ANY", kNull, kRow, kNull},
    {"KEYWORD", kNull, kNull, kNull},
};

struct Parameter {
  const ParameterKind* kind = nullptr;
  std::string_view default_value;
  bool repeats = false;
};

const ParameterKind* FindKind(std::string_view name) {
  const auto* kind = std::ranges::find(kKinds, name, &ParameterKind::name);
  return kind == std::end(kKinds) ? nullptr : kind;
}

bool RemoveSuffix(std::string_view* text, std::string_view suffix) {
  if (!text->ends_with(suffix)) return false;
  text->remove_suffix(suffix.size());
  return true;
}

/// Removes the text up to a separator, and the separator.
std::string_view TakeUntil(std::string_view* text, std::string_view separator) {
  const std::string_view taken = text->substr(0, text->find(separator));
  text->remove_prefix(std::min(taken.size() + separator.size(), text->size()));
  return taken;
}

Result<std::vector<Parameter>> ParseParameters(std::string_view list) {
  std::vector<Parameter> parameters;
  while (!list.empty()) {
    std::string_view text = TakeUntil(&list, ", ");
    const bool repeats = RemoveSuffix(&text, "...");
    const std::string_view name = TakeUntil(&text, " = ");
    parameters.push_back({.kind = FindKind(name), .default_value = text, .repeats = repeats});
    if (parameters.back().kind == nullptr) return Error("a signature has the parameter {}", name);
  }
  return parameters;
}

Term MakeDefault(std::string_view text) {
  if (text.starts_with('\'')) return MakeStringLiteral(text.substr(1, text.size() - 2));
  if (text == "TRUE" || text == "FALSE") return MakeBooleanLiteral(text == "TRUE");
  return MakeNumberLiteral(text);
}

bool IsInRange(const ParameterKind& kind, TypeId id) {
  return (id >= kind.first && id <= kind.last) || (kind.also_arrays && id == kArray);
}

bool Accepts(const ParameterKind& kind, const Expression& argument, bool loosely) {
  const bool is_symbol = argument.kind() == Expression::Kind::kSymbol;
  if (kind.name == "KEYWORD" || is_symbol) return kind.name == "KEYWORD" && is_symbol;
  const Type& type = argument.type();
  if (type.id == kNull) return kind.usual < kArray;
  if (IsInRange(kind, type.id)) return true;
  return loosely && !type.is_nested() && kind.usual <= kTimestamp &&
         (type.is_string() || kind.usual == kVarChar);
}

Status ConvertArgument(const ParameterKind& kind, size_t index, Call* call) {
  const TypeId id = call->type(index).id;
  if (IsInRange(kind, id) && !kind.converts) return Status::OK();
  if (id == kNull || IsInRange(kind, id)) return call->Convert(index, Type::Of(kind.usual));
  const Type type = Type::Of(kind.name == "NUMERIC" ? kDouble : kind.usual);
  return MakeTryCast(call->arguments[index], type, call->context).Value(&call->arguments[index]);
}

Type ParseResult(std::string_view text, const Expressions& arguments) {
  bool nullable = std::ranges::any_of(arguments, [](const auto& a) { return a->type().nullable; });
  if (RemoveSuffix(&text, " NOT NULL")) nullable = false;
  if (RemoveSuffix(&text, " NULL")) nullable = true;
  const ParameterKind* kind = FindKind(text);
  Type type = Type::Of(kind != nullptr && kind->usual < kArray ? kind->usual : kNull);
  if (text == "TIMESTAMP(3)") type = Type::Timestamp(3);
  if (text == "TIMESTAMP_LTZ(3)") type = Type::TimestampLtz(3);
  if (text == "ARRAY<STRING>") type = Type::Array(Type::String());
  if (text == "MAP<STRING, STRING>") type = Type::Map(Type::String(), Type::String());
  return type.WithNullable(nullable);
}

}  // namespace

Result<bool> ApplySignature(std::string_view signature, bool loosely, Call* call) {
  signature.remove_prefix(1);
  ARROW_ASSIGN_OR_RAISE(std::vector<Parameter> parameters,
                        ParseParameters(TakeUntil(&signature, ") -> ")));
  if (!parameters.empty() && parameters.back().repeats) {
    const Parameter repeated = parameters.back();
    parameters.resize(std::max(call->size(), parameters.size() - 1), repeated);
  }
  if (call->size() > parameters.size()) return false;
  for (size_t i = 0; i < parameters.size(); ++i) {
    const bool fits = i < call->size() ? Accepts(*parameters[i].kind, *call->arguments[i], loosely)
                                       : !parameters[i].default_value.empty();
    if (!fits) return false;
  }
  for (size_t i = 0; i < parameters.size(); ++i) {
    if (i == call->size()) {
      ARROW_ASSIGN_OR_RAISE(call->arguments.emplace_back(),
                            MakeDefault(parameters[i].default_value));
    }
    ARROW_RETURN_NOT_OK(ConvertArgument(*parameters[i].kind, i, call));
  }
  call->result = ParseResult(signature, call->arguments);
  return true;
}

}  // namespace inlet
