#include "connectors/files/sink/overflow_file.h"

#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/dictionary.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <fcntl.h>
#include <unistd.h>

#include "storage/site_file.h"
#include "storage/uri.h"

namespace inlet::files {
namespace {

constexpr std::string_view kContext =
    "keeping the rows of many partitions in a temporary file (TMPDIR chooses where)";

}  // namespace

Result<OverflowFile> OverflowFile::Make(std::shared_ptr<arrow::Schema> schema) {
  const std::string directory = FindEnvironment("TMPDIR").value_or("/tmp");
  const std::string path = TemporarySibling(JoinUri(directory, "rows"));
  Result<PosixFile> file = PosixFile::Open(path, O_RDWR | O_CREAT | O_EXCL, 0600);
  ARROW_RETURN_NOT_OK(WithContext(file.status(), kContext));
  unlink(path.c_str());
  return OverflowFile(std::move(schema), file.MoveValueUnsafe());
}

Result<OverflowFile::Extent> OverflowFile::Append(const arrow::RecordBatch& batch) {
  ARROW_ASSIGN_OR_RAISE(const auto bytes, arrow::ipc::SerializeRecordBatch(
                                              batch, arrow::ipc::IpcWriteOptions::Defaults()));
  ARROW_RETURN_NOT_OK(WithContext(file_.WriteAt(size_, std::string_view(*bytes)), kContext));
  const Extent extent{size_, bytes->size()};
  size_ += extent.size;
  ++batches_;
  return extent;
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
