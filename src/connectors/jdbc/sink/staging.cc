#include "connectors/jdbc/sink/staging.h"

#include <arrow/io/interfaces.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>

#include "base/text.h"
#include "storage/uri.h"

namespace inlet::jdbc {
namespace {

// Names are `jdbc-<epoch>-<random>.arrows`.
constexpr std::string_view kNameStart = "jdbc";

Result<BatchPtr> ReadOnlyBatch(Storage& storage, const std::string& uri) {
  ARROW_ASSIGN_OR_RAISE(const auto file, storage.Open(uri));
  ARROW_ASSIGN_OR_RAISE(const auto reader, arrow::ipc::RecordBatchStreamReader::Open(file));
  ARROW_ASSIGN_OR_RAISE(BatchPtr rows, reader->Next());
  if (!rows) return Error("it is empty");
  ARROW_RETURN_NOT_OK(rows->ValidateFull());
  return rows;
}

}  // namespace

Staging::Staging(std::shared_ptr<Storage> storage, const Attempt& attempt)
    : storage_(std::move(storage)),
      directory_(JoinUri(attempt.directory, "staging")),
      epoch_(attempt.epoch) {}

Result<std::string> Staging::Write(const arrow::RecordBatch& rows) const {
  std::string name =
      fmt::format("{}-{}-{}{}.arrows", kNameStart, epoch_, RandomToken(), RandomToken());
  ARROW_ASSIGN_OR_RAISE(const auto file, storage_->Create(UriOf(name)));
  ARROW_ASSIGN_OR_RAISE(const auto writer, arrow::ipc::MakeStreamWriter(file, rows.schema()));
  ARROW_RETURN_NOT_OK(writer->WriteRecordBatch(rows));
  ARROW_RETURN_NOT_OK(writer->Close());
  ARROW_RETURN_NOT_OK(file->Close());
  return name;
}

Result<BatchPtr> Staging::Read(const std::string& name) const {
  Result<BatchPtr> rows = ReadOnlyBatch(*storage_, UriOf(name));
  if (rows.ok()) return rows;
  ARROW_ASSIGN_OR_RAISE(const bool exists, Exists(name));
  if (!exists) return BatchPtr();
  return WithContext(rows.status(), "cannot read the rows staged in " + UriOf(name));
}

Result<bool> Staging::Exists(const std::string& name) const {
  ARROW_ASSIGN_OR_RAISE(const std::optional<FileInfo> file, storage_->Stat(UriOf(name)));
  return file.has_value();
}

Status Staging::Delete(const std::string& name) const { return storage_->Delete(UriOf(name)); }

Status Staging::DeleteAbandoned() const {
  ARROW_ASSIGN_OR_RAISE(const std::vector<FileInfo> files, storage_->List(directory_));
  for (const FileInfo& file : files) {
    const std::vector<std::string> parts = SplitText(BaseName(file.uri), '-');
    if (parts.size() != 3 || parts[0] != kNameStart) continue;
    if (ParseInteger(parts[1]).value_or(epoch_) < epoch_)
      ARROW_RETURN_NOT_OK(storage_->Delete(file.uri));
  }
  return Status::OK();
}

std::string Staging::UriOf(const std::string& name) const { return JoinUri(directory_, name); }

}  // namespace inlet::jdbc
