#include "functions/cell.h"

#include <arrow/type.h>

#include <algorithm>
#include <cmath>

#include "types/number_text.h"

namespace inlet {
namespace {

template <typename T>
std::weak_ordering CompareAs(Cell left, Cell right) {
  return left.As<T>() <=> right.As<T>();
}

std::weak_ordering CompareFloating(double left, double right) {
  if (std::isnan(left) || std::isnan(right)) return std::isnan(left) <=> std::isnan(right);
  return std::weak_order(left, right);
}

std::weak_ordering CompareElements(Cell left, Cell right, bool in_any_order) {
  Cells lefts;
  Cells rights;
  left.AppendElementsTo(&lefts);
  right.AppendElementsTo(&rights);
  if (in_any_order) {
    std::ranges::sort(lefts);
    std::ranges::sort(rights);
  }
  return lefts <=> rights;
}

std::weak_ordering CompareFields(Cell left, Cell right) {
  for (size_t i = 0; i < left.array().child_data.size(); ++i) {
    if (const auto order = left.field(i) <=> right.field(i); std::is_neq(order)) return order;
  }
  return std::weak_ordering::equivalent;
}

}  // namespace

void Cell::AppendElementsTo(std::vector<Cell>* cells) const {
  for (int32_t i = 0; i < size(); ++i) cells->push_back((*this)[i]);
}

std::weak_ordering Cell::operator<=>(const Cell& other) const {
  if (is_null() || other.is_null()) return other.is_null() <=> is_null();
  switch (array_->type->id()) {
    case arrow::Type::BOOL:
      return CompareAs<bool>(*this, other);
    case arrow::Type::INT8:
      return CompareAs<int8_t>(*this, other);
    case arrow::Type::INT16:
      return CompareAs<int16_t>(*this, other);
    case arrow::Type::INT32:
    case arrow::Type::DATE32:
    case arrow::Type::TIME32:
      return CompareAs<int32_t>(*this, other);
    case arrow::Type::FLOAT:
      return CompareFloating(As<float>(), other.As<float>());
    case arrow::Type::DOUBLE:
      return CompareFloating(As<double>(), other.As<double>());
    case arrow::Type::DECIMAL128:
      return CompareAs<Int128>(*this, other);
    case arrow::Type::STRING:
    case arrow::Type::BINARY:
      return CompareAs<std::string_view>(*this, other);
    case arrow::Type::LIST:
      return CompareElements(*this, other, /*in_any_order=*/false);
    case arrow::Type::MAP:
      return CompareElements(*this, other, /*in_any_order=*/true);
    case arrow::Type::STRUCT:
      return CompareFields(*this, other);
    default:
      return CompareAs<int64_t>(*this, other);
  }
}

}  // namespace inlet
