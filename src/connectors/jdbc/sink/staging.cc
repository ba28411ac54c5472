#include "connectors/jdbc/sink/staging.h"

#include <arrow/io/interfaces.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>

namespace inlet::jdbc {
namespace {

Result<BatchPtr> ReadOnlyBatch(Storage& storage, const std::string& uri) {
  ARROW_ASSIGN_OR_RAISE(const auto file, storage.Open(uri));
  ARROW_ASSIGN_OR_RAISE(const auto reader, arrow::ipc::RecordBatchStreamReader::Open(file));
  ARROW_ASSIGN_OR_RAISE(BatchPtr rows, reader->Next());
  if (!rows) return Error("it is empty");
  ARROW_RETURN_NOT_OK(rows->ValidateFull());
  return rows;
}

}  // namespace

Result<std::string> Staging::Write(const arrow::RecordBatch& rows) const {
  std::string name = NewName();
  ARROW_ASSIGN_OR_RAISE(const auto file, storage().Create(UriOf(name)));
  ARROW_ASSIGN_OR_RAISE(const auto writer, arrow::ipc::MakeStreamWriter(file, rows.schema()));
  ARROW_RETURN_NOT_OK(writer->WriteRecordBatch(rows));
  ARROW_RETURN_NOT_OK(writer->Close());
  ARROW_RETURN_NOT_OK(file->Close());
  return name;
}

Result<BatchPtr> Staging::Read(const std::string& name) const {
  Result<BatchPtr> rows = ReadOnlyBatch(storage(), UriOf(name));
  if (rows.ok()) return rows;
  ARROW_ASSIGN_OR_RAISE(const bool exists, Exists(name));
  if (!exists) return BatchPtr();
  return WithContext(rows.status(), "cannot read the rows staged in " + UriOf(name));
}

}  // namespace inlet::jdbc
