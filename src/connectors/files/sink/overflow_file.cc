#include "connectors/files/sink/overflow_file.h"

#include <arrow/buffer.h>
#include <arrow/io/file.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/dictionary.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <system_error>

namespace inlet::files {
namespace {

constexpr std::string_view kContext =
    "keeping the rows of many partitions in a temporary file (TMPDIR chooses where)";

}  // namespace

Result<OverflowFile> OverflowFile::Make(std::shared_ptr<arrow::Schema> schema) {
  const char* directory = std::getenv("TMPDIR");
  std::string path =
      fmt::format("{}/inlet-XXXXXX", directory != nullptr && *directory != 0 ? directory : "/tmp");
  const int descriptor = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0) {
    return Error("{}: cannot create {}: {}", kContext, path,
                 std::generic_category().message(errno));
  }
  auto input = arrow::io::ReadableFile::Open(path);
  unlink(path.c_str());
  OverflowFile file;
  file.schema_ = std::move(schema);
  ARROW_ASSIGN_OR_RAISE(file.output_, arrow::io::FileOutputStream::Open(descriptor));
  ARROW_ASSIGN_OR_RAISE(file.input_, std::move(input));
  return file;
}

Result<OverflowFile::Extent> OverflowFile::Append(const arrow::RecordBatch& batch) {
  ARROW_ASSIGN_OR_RAISE(const auto bytes, arrow::ipc::SerializeRecordBatch(
                                              batch, arrow::ipc::IpcWriteOptions::Defaults()));
  ARROW_RETURN_NOT_OK(WithContext(output_->Write(bytes), kContext));
  const Extent extent{size_, bytes->size()};
  size_ += extent.size;
  ++batches_;
  return extent;
}

Result<BatchPtr> OverflowFile::Read(Extent extent) const {
  ARROW_ASSIGN_OR_RAISE(auto bytes, input_->ReadAt(extent.offset, extent.size));
  arrow::io::BufferReader reader(std::move(bytes));
  const arrow::ipc::DictionaryMemo no_dictionaries;
  return arrow::ipc::ReadRecordBatch(schema_, &no_dictionaries,
                                     arrow::ipc::IpcReadOptions::Defaults(), &reader);
}

}  // namespace inlet::files
