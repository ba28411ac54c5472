#include "connectors/files/sink/overflow_file.h"

#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/dictionary.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>

namespace inlet::files {

Result<OverflowFile::Extent> OverflowFile::Append(const arrow::RecordBatch& batch) {
  ARROW_ASSIGN_OR_RAISE(const auto bytes, arrow::ipc::SerializeRecordBatch(
                                              batch, arrow::ipc::IpcWriteOptions::Defaults()));
  ARROW_ASSIGN_OR_RAISE(const int64_t offset, file_.Append(std::string_view(*bytes)));
  ++batches_;
  return Extent{offset, bytes->size()};
}

Result<BatchPtr> OverflowFile::Read(Extent extent) const {
  ARROW_ASSIGN_OR_RAISE(std::shared_ptr<arrow::Buffer> bytes, arrow::AllocateBuffer(extent.size));
  ARROW_RETURN_NOT_OK(file_.ReadAt(extent.offset, bytes->mutable_data_as<char>(), extent.size));
  arrow::io::BufferReader reader(std::move(bytes));
  const arrow::ipc::DictionaryMemo no_dictionaries;
  return arrow::ipc::ReadRecordBatch(schema_, &no_dictionaries,
                                     arrow::ipc::IpcReadOptions::Defaults(), &reader);
}

}  // namespace inlet::files
