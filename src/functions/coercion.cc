#include "functions/coercion.h"

#include <algorithm>

#include "functions/decimal.h"

namespace inlet {
namespace {

using enum TypeId;

bool IsFloating(const Type& type) { return type.id == kFloat || type.id == kDouble; }

Type CommonNumber(const Type& left, const Type& right) {
  if (left.id != kDecimal && right.id != kDecimal) return Type::Of(std::max(left.id, right.id));
  if (IsFloating(left) || IsFloating(right)) return Type::Of(kDouble);
  const Type a = AsDecimal(left);
  const Type b = AsDecimal(right);
  const int whole = std::max(a.precision - a.scale, b.precision - b.scale);
  const int scale = std::min(std::max(a.scale, b.scale), kMaxDecimalPrecision - whole);
  return Type::Decimal(whole + scale, scale);
}

std::optional<Type> CommonNested(Type left, const Type& right) {
  if (left.id != right.id || left.fields.size() != right.fields.size()) return std::nullopt;
  for (size_t i = 0; i < left.fields.size(); ++i) {
    std::optional<Type> field = CommonType({left.fields[i].type, right.fields[i].type});
    if (!field) return std::nullopt;
    left.fields[i].type = std::move(*field);
  }
  return left;
}

std::optional<Type> CommonOfTwo(const Type& left, const Type& right) {
  if (left.id == kNull) return right;
  if (right.id == kNull) return left;
  if (left.is_numeric() && right.is_numeric()) return CommonNumber(left, right);
  if (left.is_nested()) return CommonNested(left, right);
  Type common = {.id = std::max(left.id, right.id),
                 .precision = std::max(left.precision, right.precision)};
  if ((left.is_string() && right.is_string()) || (left.is_binary() && right.is_binary())) {
    if (left.precision != right.precision) common.id = left.is_string() ? kVarChar : kVarBinary;
    return common;
  }
  const auto has_date = [](const Type& type) { return type.id == kDate || type.is_timestamp(); };
  if (left.id == right.id || (has_date(left) && has_date(right))) return common;
  return std::nullopt;
}

}  // namespace

std::optional<Type> CommonType(const std::vector<Type>& types) {
  std::optional<Type> common = Type{.nullable = false};
  for (const Type& type : types) {
    const bool nullable = common->nullable || type.nullable;
    common = CommonOfTwo(*common, type);
    if (!common) return std::nullopt;
    common->nullable = nullable;
  }
  return common;
}

bool IsAssignable(const Type& from, const Type& to) {
  if (from.id == kNull) return true;
  if (to.is_nested()) {
    return from.id == to.id &&
           std::ranges::equal(from.fields, to.fields, IsAssignable, &Field::type, &Field::type);
  }
  if (to.id == kDecimal || to.id == kDouble) return from.is_numeric();
  if (to.is_numeric() && from.is_numeric()) {
    return from.id <= to.id || (to.id == kFloat && from.id == kDecimal);
  }
  if (to.is_string()) return from.is_string();
  if (to.is_binary()) return from.is_binary();
  if (to.is_timestamp()) return from.is_timestamp();
  return from.id == to.id || (from.id == kTimestamp && (to.id == kDate || to.id == kTime));
}

}  // namespace inlet
