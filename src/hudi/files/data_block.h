// These read the content of a data block.
#pragma once

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "hudi/files/base_file.h"
#include "hudi/files/log_block.h"

namespace inlet::hudi {

/// Fails if the file has fewer bytes there.
Result<std::shared_ptr<arrow::Buffer>> ReadExactly(arrow::io::RandomAccessFile& file,
                                                   int64_t offset, int64_t size);

/// BlockRecords gives the records of an Avro block, read a megabyte at a time.
class BlockRecords {
 public:
  BlockRecords(std::shared_ptr<arrow::io::RandomAccessFile> file, const LogBlock& block);

  /// Sets `record`, which is valid until the next call, or gives false at the end.
  Result<bool> Next(std::string_view* record);

 private:
  /// Makes `unread_` at least this long.
  Status Need(int64_t size);

  std::shared_ptr<arrow::io::RandomAccessFile> file_;
  std::shared_ptr<arrow::Buffer> window_;
  std::string_view unread_;
  /// These are the file's offsets just past the window and just past the content.
  int64_t window_end_;
  int64_t content_end_;
  std::optional<int32_t> records_left_;
};

/// Returns the rows of an Avro or a Parquet block. `location` names the block in errors.
Result<RowStream> ReadDataBlock(std::shared_ptr<arrow::io::RandomAccessFile> file,
                                const LogBlock& block, const std::string& location,
                                const Fields& columns, int64_t batch_rows);

}  // namespace inlet::hudi
