#include "connectors/jdbc/database/dialect.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include <algorithm>

#include "types/rows.h"
#include "types/take.h"

namespace inlet::jdbc {

Result<BatchPtr> WithoutMisreadKeys(const Dialect& dialect, const arrow::RecordBatch& keys,
                                    const std::vector<StoredColumn>& columns) {
  arrow::ArrayVector parts = keys.columns();
  for (size_t part = 0; part < parts.size(); ++part) {
    const auto* texts = dynamic_cast<const arrow::BinaryArray*>(parts[part].get());
    if (texts == nullptr) continue;
    RowNumbers kept;
    for (int32_t row = 0; row < texts->length(); ++row) {
      kept.push_back(dialect.Misreads(texts->GetView(row), columns[part]) ? kNoRow : row);
    }
    if (std::ranges::count(kept, kNoRow) == 0) continue;
    ARROW_ASSIGN_OR_RAISE(parts[part], TakeValues(*texts, kept));
  }
  return MakeBatch(keys.num_rows(), std::move(parts));
}

}  // namespace inlet::jdbc
