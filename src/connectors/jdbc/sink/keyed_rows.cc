#include "connectors/jdbc/sink/keyed_rows.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/type_traits.h>

#include <algorithm>

#include "runtime/api/key_groups.h"
#include "types/key_table.h"
#include "types/rows.h"
#include "types/take.h"

namespace inlet::jdbc {
namespace {

/// A database may round a value of any other type, pad it, or compare it by a collation.
bool IsComparedExactly(const arrow::DataType& type) {
  return arrow::is_integer(type.id()) || type.id() == arrow::Type::BOOL ||
         type.id() == arrow::Type::DATE32;
}

}  // namespace

Result<BatchPtr> LastRowOfEachKey(const BatchPtr& rows, const std::vector<int>& key) {
  KeyTable keys;
  ARROW_ASSIGN_OR_RAISE(const std::vector<Slot> slots,
                        keys.Add(ColumnsAt(*rows, key), rows->num_rows()));
  std::vector<int32_t> last(keys.size());
  for (int32_t row = 0; row < std::ssize(slots); ++row) last[slots[row]] = row;
  std::vector<int32_t> kept;
  kept.reserve(last.size());
  for (int32_t row = 0; row < std::ssize(slots); ++row) {
    if (last[slots[row]] == row) kept.push_back(row);
  }
  if (const RowKind* kinds = FindRowKinds(*rows)) {
    std::ranges::stable_partition(kept, [&](int32_t row) { return !Adds(kinds[row]); });
  }
  if (kept.size() == slots.size() && std::ranges::is_sorted(kept)) return rows;
  return TakeRows(*rows, kept);
}

RouterFactory RouteByExactParts(const arrow::Schema& schema, std::vector<int> key) {
  std::erase_if(key, [&](int column) { return !IsComparedExactly(*schema.field(column)->type()); });
  return RouteByKey(std::move(key));
}

}  // namespace inlet::jdbc
