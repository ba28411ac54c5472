#include "connectors/files/sink/row_check.h"

#include <arrow/io/memory.h>
#include <arrow/record_batch.h>

#include "runtime/api/transform.h"

namespace inlet::files {

Status RowCheck::Check(const arrow::RecordBatch& batch, const arrow::RecordBatch& file_rows) {
  Status status = CheckPartitions(batch);
  if (status.ok()) status = CheckEncoding(file_rows);
  if (!status.IsInvalid()) return status;
  return MarkBadRow(
      Error("table {} cannot take its row: {}", config_.table.name.ToString(), status.message()));
}

Status RowCheck::CheckPartitions(const arrow::RecordBatch& batch) {
  constexpr size_t kMostRemembered = 10'000;
  if (!config_.table.is_partitioned()) return Status::OK();
  if (grouper_.size() > kMostRemembered) grouper_.Clear();
  return grouper_.Group(batch).status();
}

// A real file's writer could not go on after an error, so doubtful rows are tried on another.
Status RowCheck::CheckEncoding(const arrow::RecordBatch& file_rows) const {
  const FileTable& table = config_.table;
  if (!table.format->MayRefuse(file_rows, table.data_columns)) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(const auto trial,
                        table.format->OpenWriter(std::make_shared<arrow::io::MockOutputStream>(),
                                                 table.data_columns));
  ARROW_RETURN_NOT_OK(trial->Write(file_rows));
  return trial->Close();
}

}  // namespace inlet::files
