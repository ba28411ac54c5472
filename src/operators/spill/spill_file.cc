#include "operators/spill/spill_file.h"

#include <arrow/api.h>
#include <arrow/io/file.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/dictionary.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <arrow/util/byte_size.h>

#include <algorithm>

#include "base/memory_budget.h"
#include "base/scratch_directory.h"
#include "types/rows.h"

namespace inlet {
namespace {

constexpr int64_t kBlocksInTaskMemory = 512;
constexpr int64_t kLeastBlockBytes = 32 * 1024;
constexpr int64_t kMostBlockBytes = 256 * 1024;
constexpr int64_t kBlocksPerStep = 32;
constexpr int64_t kBlocksPerRead = 8;

}  // namespace

int64_t SpillBlockBytes(const OperatorContext& context) {
  const int64_t share = CapacityOf(context.memory) / kBlocksInTaskMemory;
  // Many tasks share a budget, but calls to the system would take over with smaller blocks.
  const int64_t least = std::clamp<int64_t>(share, 1, kLeastBlockBytes);
  return std::clamp(share / context.task_count, least, kMostBlockBytes);
}

int64_t LeastBytesToSpill(const OperatorContext& context) {
  return 2 * kBlocksPerStep * SpillBlockBytes(context);
}

int64_t RowsPerSpillStep(const OperatorContext& context, int64_t rows, int64_t bytes) {
  const int64_t row_bytes = bytes / std::max<int64_t>(rows, 1) + 1;
  return std::clamp<int64_t>(kBlocksPerStep * SpillBlockBytes(context) / row_bytes, 1,
                             context.batch_rows);
}

Result<int64_t> BytesOfRows(const arrow::RecordBatch& rows) {
  return arrow::util::ReferencedBufferSize(rows);
}

SpillFile::SpillFile(const OperatorContext& context)
    : scratch_(*context.scratch),
      batch_rows_(context.batch_rows),
      block_bytes_(SpillBlockBytes(context)) {}

SpillFile::~SpillFile() {
  std::error_code ignored;
  if (!path_.empty()) std::filesystem::remove(path_, ignored);
}

Status SpillFile::Write(const BatchPtr& rows) {
  const int64_t count = rows->num_rows();
  if (count == 0) return Status::OK();
  if (path_.empty()) {
    ARROW_ASSIGN_OR_RAISE(path_, scratch_.NewPath("rows"));
    schema_ = rows->schema();
  }
  ARROW_ASSIGN_OR_RAISE(const int64_t bytes, BytesOfRows(*rows));
  const int64_t blocks = std::max(bytes / block_bytes_, (count - 1) / batch_rows_ + 1);
  rows_ += count;
  return scratch_.Explain(WriteBlocks(*rows, (count - 1) / blocks + 1));
}

Status SpillFile::WriteBlocks(const arrow::RecordBatch& rows, int64_t block_rows) {
  auto options = arrow::ipc::IpcWriteOptions::Defaults();
  options.use_threads = false;
  ARROW_ASSIGN_OR_RAISE(const auto file, arrow::io::FileOutputStream::Open(path_, /*append=*/true));
  for (int64_t begin = 0; begin < rows.num_rows(); begin += block_rows) {
    const BatchPtr part = rows.Slice(begin, block_rows);
    ARROW_ASSIGN_OR_RAISE(const auto bytes, arrow::ipc::SerializeRecordBatch(*part, options));
    ARROW_RETURN_NOT_OK(file->Write(bytes));
    const int64_t offset = blocks_.empty() ? 0 : blocks_.back().offset + blocks_.back().bytes;
    blocks_.push_back({offset, bytes->size(), part->num_rows()});
  }
  return file->Close();
}

Result<BatchPtr> SpillFile::Read() { return ReadUpTo(kBlocksPerRead * block_bytes_); }

Result<BatchPtr> SpillFile::ReadUpTo(int64_t bytes) {
  if (is_read()) return nullptr;
  const size_t first = next_block_++;
  int64_t rows = blocks_[first].rows;
  bytes -= blocks_[first].bytes;
  for (; !is_read(); ++next_block_) {
    rows += blocks_[next_block_].rows;
    bytes -= blocks_[next_block_].bytes;
    if (rows > batch_rows_ || bytes < 0) break;
  }
  Result<BatchPtr> batch = ReadBlocks(std::span(blocks_).subspan(first, next_block_ - first));
  ARROW_RETURN_NOT_OK(scratch_.Explain(batch.status()));
  return batch;
}

Result<BatchPtr> SpillFile::ReadBlocks(std::span<const Block> blocks) const {
  const arrow::ipc::DictionaryMemo no_dictionaries;
  auto options = arrow::ipc::IpcReadOptions::Defaults();
  options.use_threads = false;
  ARROW_ASSIGN_OR_RAISE(const auto file, arrow::io::ReadableFile::Open(path_));
  std::vector<BatchPtr> parts;
  for (const Block& block : blocks) {
    ARROW_ASSIGN_OR_RAISE(auto bytes, file->ReadAt(block.offset, block.bytes));
    if (bytes->size() < block.bytes) return Status::IOError("a file was cut short");
    arrow::io::BufferReader reader(std::move(bytes));
    ARROW_ASSIGN_OR_RAISE(parts.emplace_back(),
                          arrow::ipc::ReadRecordBatch(schema_, &no_dictionaries, options, &reader));
  }
  return ConcatenateRows(parts);
}

}  // namespace inlet
