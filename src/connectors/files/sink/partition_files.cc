#include "connectors/files/sink/partition_files.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <utility>

namespace inlet::files {
namespace {

constexpr int64_t kMaxOpenFilesPerJob = 256;

// Bounds the temporary disk space of a job that commits seldom.
constexpr int64_t kMaxOverflowBytesPerJob = int64_t{4} << 30;
// With room for a vector's growth.
constexpr int64_t kBytesPerExtent = 2 * sizeof(OverflowFile::Extent);

// A buffer grows by doubling, so it may take twice what it holds.
constexpr int64_t kBufferOverhead = 2;

int64_t CountLeaves(const Fields& fields) {
  int64_t leaves = 0;
  for (const Field& field : fields) leaves += std::max<int64_t>(1, CountLeaves(field.type.fields));
  return leaves;
}

// Less than this for each open file would make row groups tiny. Each column also has an encoder
// and a codec, in ORC several, whose memory its writer cannot see.
int64_t MemoryPerOpenFile(const FileTable& table) {
  const int64_t per_column = table.format->name() == "orc" ? 1536 << 10 : 256 << 10;
  return std::max<int64_t>(1 << 20, CountLeaves(table.data_columns) * per_column);
}

}  // namespace

PartitionFiles::PartitionFiles(const SinkConfig& config, const WriteContext& context)
    : rolling_(config.rolling),
      staging_(config.table, context.attempt, std::to_string(context.task_index), config.overwrite),
      bytes_per_file_(MemoryPerOpenFile(config.table)),
      max_open_files_(
          std::min(kMaxOpenFilesPerJob / context.task_count,
                   CapacityOf(context.memory) / 4 / context.local_task_count / bytes_per_file_)),
      max_overflow_bytes_(kMaxOverflowBytesPerJob / context.task_count),
      file_memory_(context.memory, MemoryReservation::Kind::kPinned),
      row_memory_(context.memory, MemoryReservation::Kind::kSpillable),
      extent_memory_(context.memory, MemoryReservation::Kind::kPinned) {}

Status PartitionFiles::Write(uint32_t partition, const arrow::RecordBatch& rows) {
  ARROW_RETURN_NOT_OK(CloseOldFiles());
  if (partition >= outputs_.size()) outputs_.resize(partition + 1);
  Output& output = outputs_[partition];
  // Once rows are set aside, later ones follow them, to keep their order.
  if (output.file || (output.set_aside.empty() && ReserveFile())) {
    return WriteToFile(output, rows);
  }
  return SetAside(output, rows);
}

Result<std::vector<std::vector<StagedFile>>> PartitionFiles::Finish() {
  ARROW_RETURN_NOT_OK(CloseAll());
  std::vector<std::vector<StagedFile>> files;
  for (Output& output : outputs_) files.push_back(std::move(output.closed));
  if (!files.empty()) ARROW_RETURN_NOT_OK(staging_.Sync());
  outputs_.clear();
  return files;
}

// A file is pinned, because closing it early would give its partition a second one. The first is
// never refused.
bool PartitionFiles::ReserveFile() {
  return open_files_ == 0 ||
         (open_files_ < max_open_files_ && file_memory_.TryGrow(bytes_per_file_));
}

// The open files go first, which leaves their memory to the others.
Status PartitionFiles::CloseAll() {
  for (Output& output : outputs_) ARROW_RETURN_NOT_OK(Close(output));
  for (Output& output : outputs_) {
    for (const OverflowFile::Extent& extent : std::exchange(output.set_aside, {})) {
      ARROW_ASSIGN_OR_RAISE(const BatchPtr rows, overflow_->Read(extent));
      ARROW_RETURN_NOT_OK(WriteToFile(output, *rows));
    }
    ARROW_RETURN_NOT_OK(Close(output));
  }
  overflow_.reset();
  extent_memory_.Resize(0);
  return Status::OK();
}

Status PartitionFiles::WriteToFile(Output& output, const arrow::RecordBatch& rows) {
  // Small enough that a file of ordinary rows ends near its limit.
  const int64_t step = std::clamp<int64_t>(rolling_.file_bytes / 1024, 16, 65'536);
  for (int64_t begin = 0; begin < rows.num_rows(); begin += step) {
    output.written = Clock::now();
    if (!output.file) {
      ARROW_ASSIGN_OR_RAISE(output.file, staging_.Create());
      output.opened = output.written;
      file_memory_.Resize(++open_files_ * bytes_per_file_);
    }
    ARROW_RETURN_NOT_OK(rows.num_rows() <= step ? output.file->Write(rows)
                                                : output.file->Write(*rows.Slice(begin, step)));
    CountBuffer(output);
    if (output.file->writer->file_bytes() > rolling_.file_bytes) {
      ARROW_RETURN_NOT_OK(Close(output));
    }
    ARROW_RETURN_NOT_OK(SpillExcess());
  }
  return Status::OK();
}

Status PartitionFiles::SetAside(Output& output, const arrow::RecordBatch& rows) {
  if (!overflow_) overflow_.emplace(rows.schema());
  ARROW_ASSIGN_OR_RAISE(output.set_aside.emplace_back(), overflow_->Append(rows));
  extent_memory_.Resize(overflow_->batches() * kBytesPerExtent);
  const bool is_full = overflow_->bytes() >= max_overflow_bytes_ ||
                       extent_memory_.bytes() >= row_memory_.allowance() / 8;
  return is_full ? CloseAll() : Status::OK();
}

Status PartitionFiles::Close(Output& output) {
  if (!output.file) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(output.closed.emplace_back(), output.file->Close());
  output.file.reset();
  file_memory_.Resize(--open_files_ * bytes_per_file_);
  CountBuffer(output);
  return Status::OK();
}

void PartitionFiles::CountBuffer(Output& output) {
  buffered_bytes_ -= output.buffered_bytes;
  output.buffered_bytes = output.file ? output.file->writer->buffered_bytes() : 0;
  buffered_bytes_ += output.buffered_bytes;
  row_memory_.Resize(kBufferOverhead * buffered_bytes_);
}

Status PartitionFiles::SpillExcess() {
  while (row_memory_.bytes() > row_memory_.allowance()) {
    Output& largest = *std::ranges::max_element(outputs_, {}, &Output::buffered_bytes);
    const int64_t before = largest.buffered_bytes;
    ARROW_RETURN_NOT_OK(largest.file->writer->Spill());
    CountBuffer(largest);
    if (largest.buffered_bytes > before / 2) ARROW_RETURN_NOT_OK(Close(largest));
  }
  return Status::OK();
}

Status PartitionFiles::CloseOldFiles() {
  const Clock::time_point now = Clock::now();
  const auto since = [&](Clock::time_point then) {
    return std::chrono::duration_cast<Duration>(now - then);
  };
  if (since(last_check_) < std::max(rolling_.check_interval, Duration(1))) return Status::OK();
  last_check_ = now;
  for (Output& output : outputs_) {
    if (since(output.opened) >= rolling_.rollover_interval ||
        since(output.written) >= rolling_.inactivity_interval) {
      ARROW_RETURN_NOT_OK(Close(output));
    }
  }
  return Status::OK();
}

}  // namespace inlet::files
