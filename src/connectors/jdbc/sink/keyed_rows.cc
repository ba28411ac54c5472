#include "connectors/jdbc/sink/keyed_rows.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/type_traits.h>

#include <algorithm>

#include "runtime/api/key_groups.h"
#include "types/key_hash.h"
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

class ExactPartsRouter : public Router {
 public:
  ExactPartsRouter(std::vector<int> key, int task_count)
      : key_(std::move(key)), task_count_(task_count) {}

  Result<std::vector<BatchPtr>> Route(const BatchPtr& batch) override {
    arrow::ArrayVector columns = ColumnsAt(*batch, key_);
    std::erase_if(columns,
                  [](const ArrayPtr& column) { return !IsComparedExactly(*column->type()); });
    const std::vector<uint64_t> hashes = HashKeys(columns, batch->num_rows());
    std::vector<std::vector<int32_t>> rows(task_count_);
    for (int32_t row = 0; row < batch->num_rows(); ++row) {
      rows[TaskOfKeyGroup(KeyGroupOf(hashes[row]), task_count_)].push_back(row);
    }
    std::vector<BatchPtr> routed(task_count_);
    for (int task = 0; task < task_count_; ++task) {
      if (rows[task].empty()) continue;
      ARROW_ASSIGN_OR_RAISE(routed[task], SelectRows(batch, rows[task]));
    }
    return routed;
  }

 private:
  const std::vector<int> key_;
  const int task_count_;
};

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

RouterFactory RouteByExactParts(std::vector<int> key) {
  return [key = std::move(key)](int task_count) {
    return std::make_unique<ExactPartsRouter>(key, task_count);
  };
}

}  // namespace inlet::jdbc
