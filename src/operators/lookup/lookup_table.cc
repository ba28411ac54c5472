#include "operators/lookup/lookup_table.h"

#include <arrow/api.h>

#include <algorithm>
#include <numeric>

#include "types/take.h"

namespace inlet {
namespace {

Result<BatchPtr> PrepareRows(const LookedUpTable& table, BatchPtr rows) {
  if (table.filter) {
    ARROW_ASSIGN_OR_RAISE(const ArrayPtr mask, table.filter->Evaluate(*rows));
    ARROW_ASSIGN_OR_RAISE(rows, FilterRows(*rows, static_cast<const arrow::BooleanArray&>(*mask)));
  }
  const arrow::ArrayVector& given = rows->columns();
  arrow::ArrayVector columns(given.end() - std::ssize(table.keys), given.end());
  for (const ExpressionPtr& value : table.values) {
    ARROW_ASSIGN_OR_RAISE(columns.emplace_back(), value->Evaluate(*rows));
  }
  return MakeBatch(rows->num_rows(), std::move(columns));
}

}  // namespace

Fields LookedUpTable::JoinedColumns() const {
  Fields columns;
  for (const Expressions* part : {&keys, &values}) {
    for (const ExpressionPtr& value : *part) columns.push_back({value->name(), value->type()});
  }
  return columns;
}

Result<BatchPtr> LookedUpTable::Prepare(const arrow::RecordBatch& rows,
                                        const arrow::ArrayVector& row_keys) const {
  Result<BatchPtr> prepared = PrepareRows(*this, AppendColumns(rows, row_keys));
  ARROW_RETURN_NOT_OK(WithContext(prepared.status(), "a row of looked-up table " + name));
  return prepared;
}

std::vector<int> LookedUpTable::KeyPositions() const {
  std::vector<int> positions(keys.size());
  std::iota(positions.begin(), positions.end(), 0);
  return positions;
}

bool HasNull(const arrow::ArrayVector& keys, int64_t row) {
  return std::ranges::any_of(keys, [&](const ArrayPtr& key) { return key->IsNull(row); });
}

}  // namespace inlet
