#include "connectors/jdbc/database/connection.h"

#include <arrow/array/util.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>
#include <arrow/util/byte_size.h>

#include <algorithm>
#include <bit>

#include "types/rows.h"

namespace inlet::jdbc {

Result<std::vector<TextRow>> Connection::Query(const std::string& sql,
                                               const std::vector<std::string>& values) {
  arrow::ArrayVector columns;
  for (const std::string& value : values) {
    ARROW_ASSIGN_OR_RAISE(columns.emplace_back(),
                          arrow::MakeArrayFromScalar(arrow::StringScalar(value), 1));
  }
  std::vector<TextRow> rows;
  ARROW_RETURN_NOT_OK(Execute(sql, *MakeBatch(1, std::move(columns)), [&](RawRow row) {
    rows.emplace_back(row.begin(), row.end());
    return Status::OK();
  }));
  return rows;
}

Result<std::vector<std::string>> Connection::QueryColumn(const std::string& sql,
                                                         const std::vector<std::string>& values) {
  ARROW_ASSIGN_OR_RAISE(std::vector<TextRow> rows, Query(sql, values));
  std::vector<std::string> column;
  for (TextRow& row : rows) column.push_back(std::move(row.at(0)));
  return column;
}

// Larger statements are no faster, and both protocols end at 65,535 values.
int64_t RowsPerStatement(const arrow::RecordBatch& values) {
  constexpr int64_t kMostRows = 512;
  constexpr int64_t kMostValues = 16'384;
  constexpr int64_t kMostBytes = 1 << 20;
  const int64_t row_bytes = SizeOf(values) / std::max<int64_t>(values.num_rows(), 1) + 1;
  const int64_t rows = std::min(
      {kMostRows, kMostValues / std::max(values.num_columns(), 1), kMostBytes / row_bytes});
  return static_cast<int64_t>(std::bit_floor<uint64_t>(std::max<int64_t>(rows, 1)));
}

int64_t SizeOf(const arrow::RecordBatch& rows) {
  return arrow::util::ReferencedBufferSize(rows).ValueOr(0);
}

}  // namespace inlet::jdbc
