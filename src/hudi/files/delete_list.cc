#include "hudi/files/delete_list.h"

#include <arrow/util/decimal.h>

#include <algorithm>

#include "formats/rows/stored_values.h"

namespace inlet::hudi {
namespace {

/// Kryo repeats a string in a byte or two, so a small block could stand for any amount.
constexpr int64_t kMaxDeleteBytes = 1 << 30;

Status AppendOrderingDecimal(const StoredDecimal& decimal, ColumnBuffer* column) {
  const auto value = arrow::Decimal128::FromBigEndian(
      reinterpret_cast<const uint8_t*>(decimal.unscaled.data()),
      static_cast<int32_t>(std::min<size_t>(decimal.unscaled.size(), sizeof(Int128) + 1)));
  if (!value.ok() || *value == arrow::Decimal128::GetMinSentinel() || !value->FitsInPrecision(38) ||
      decimal.scale < 0 || decimal.scale > 38) {
    return Error("an ordering value is not a decimal of up to 38 digits");
  }
  return AppendStoredDecimal(Int128{value->high_bits()} << 64 | value->low_bits(),
                             static_cast<int>(decimal.scale), column);
}

}  // namespace

DeleteList::DeleteList(const std::optional<Type>& ordering, int64_t ticks_per_second)
    : ticks_per_second_(ticks_per_second) {
  if (ordering) ordering_.emplace(*ordering, "ordering value");
}

Status DeleteList::Add(std::string_view key, std::string_view partition_path,
                       const DeleteOrdering& ordering) {
  const auto* text = std::get_if<std::string_view>(&ordering);
  bytes_ +=
      std::ssize(key) + std::ssize(partition_path) + (text != nullptr ? std::ssize(*text) : 0);
  if (bytes_ > kMaxDeleteBytes) return Error("its deletes take more than the limit of 1 GB");
  AppendStoredBytes(key, &keys_);
  AppendStoredBytes(partition_path, &partition_paths_);
  return ordering_ ? AddOrdering(ordering) : Status::OK();
}

Status DeleteList::AddOrdering(const DeleteOrdering& value) {
  ColumnBuffer* column = &*ordering_;
  const Type& type = column->type();
  if (const auto* number = std::get_if<int64_t>(&value)) {
    if (type.is_timestamp()) {
      return AppendStoredTimestamp(EpochTime::FromTicks(*number, ticks_per_second_), column);
    }
    if (type.is_integer() || type.id == TypeId::kDate || type.id == TypeId::kTime) {
      return AppendStoredInteger(*number, column);
    }
  } else if (const auto* real = std::get_if<double>(&value)) {
    if (type.id == TypeId::kFloat || type.id == TypeId::kDouble)
      return AppendStoredFloat(*real, column);
  } else if (const auto* decimal = std::get_if<StoredDecimal>(&value)) {
    if (type.id == TypeId::kDecimal) return AppendOrderingDecimal(*decimal, column);
  } else if (const auto* time = std::get_if<EpochTime>(&value)) {
    if (type.is_timestamp()) return AppendStoredTimestamp(*time, column);
    if (type.id == TypeId::kDate) return AppendStoredInteger(time->days(), column);
  } else if (std::holds_alternative<bool>(value) && type.id == TypeId::kBoolean) {
    column->Append(std::get<bool>(value));
    return Status::OK();
  } else if (std::holds_alternative<std::string_view>(value) &&
             (type.is_string() || type.is_binary())) {
    AppendStoredBytes(std::get<std::string_view>(value), column);
    return Status::OK();
  }
  column->AppendNull();
  return Status::OK();
}

Result<DeletedKeys> DeleteList::Finish() {
  DeletedKeys deleted;
  ARROW_ASSIGN_OR_RAISE(deleted.keys, keys_.Finish());
  ARROW_ASSIGN_OR_RAISE(deleted.partition_paths, partition_paths_.Finish());
  if (ordering_) {
    ARROW_ASSIGN_OR_RAISE(deleted.ordering, ordering_->Finish());
  }
  return deleted;
}

}  // namespace inlet::hudi
