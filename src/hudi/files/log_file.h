// Log files hold the changes to a file group since its base file.
#pragma once

#include <arrow/io/type_fwd.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "hudi/files/base_file.h"
#include "hudi/files/delete_block.h"
#include "hudi/files/log_block.h"
#include "hudi/files/schema.h"
#include "storage/storage.h"

namespace inlet::hudi {

/// A LogFileReader lists a file's blocks, and reads the content of those asked for, in any order.
/// It is not thread-safe. Errors name the file and the block's offset.
class LogFileReader {
 public:
  static Result<std::unique_ptr<LogFileReader>> Open(Storage& storage, const std::string& uri);
  /// `uri` is for messages.
  static Result<std::unique_ptr<LogFileReader>> Open(
      std::shared_ptr<arrow::io::RandomAccessFile> file, std::string uri);

  /// Returns the next block, or nothing at the end. As in Java, a torn block, whose lengths
  /// disagree or run past the end, is skipped up to the next magic. Other damage is an error.
  Result<std::optional<LogBlock>> Next();
  /// Returns how many torn blocks Next has skipped.
  int64_t corrupt_blocks() const { return corrupt_blocks_; }

  /// Returns the rows of a data block, as ReadBaseFile gives them. Holds one batch in memory, not
  /// the block, and may outlive this reader. HFile blocks and partial updates are refused by name.
  Result<RowStream> ReadRows(const LogBlock& block, const Fields& columns,
                             int64_t batch_rows = 8192) const;
  /// Returns the keys of a delete block. `ordering` is the table's ordering column, if it has one;
  /// a nested one is named by its path, with dots.
  Result<DeletedKeys> ReadDeletes(const LogBlock& block,
                                  const std::optional<Field>& ordering = std::nullopt) const;
  /// Returns the records of an Avro block, undecoded, as for the archive.
  Result<std::vector<std::string>> ReadRecords(const LogBlock& block) const;

 private:
  LogFileReader(std::shared_ptr<arrow::io::RandomAccessFile> file, std::string uri, int64_t size);

  Result<std::optional<int64_t>> FindBlockEnd(int64_t offset) const;
  Result<int64_t> FindMagic(int64_t from) const;
  Result<LogBlock> ReadFrame(int64_t offset, int64_t end) const;
  std::string Location(int64_t offset) const;

  std::shared_ptr<arrow::io::RandomAccessFile> file_;
  std::string uri_;
  int64_t size_;
  int64_t position_ = 0;
  int64_t corrupt_blocks_ = 0;
};

struct LogFileOptions {
  /// This is the deltacommit's instant time.
  std::string instant;
  std::string partition_path;
  /// The file id fills `_hoodie_file_name`.
  std::string file_id;
  DeleteEncoding delete_encoding = DeleteEncoding::kKryo;
  /// A data block stays in memory until it is this large.
  int64_t block_bytes = 4 << 20;
};

/// A LogFileWriter writes one instant's changes to a new file, in the order given. It is not
/// thread-safe.
class LogFileWriter {
 public:
  static Result<std::unique_ptr<LogFileWriter>> Create(Storage& storage, const std::string& uri,
                                                       const TableSchema& schema,
                                                       LogFileOptions options);
  virtual ~LogFileWriter() = default;

  /// Takes the batches that a base file takes: see CreateBaseFile.
  virtual Status Write(const arrow::RecordBatch& rows) = 0;
  /// Deletes these keys, which are strings, whatever their ordering values. Each call ends the open
  /// data block and writes a block of its own, so gather the keys first.
  virtual Status Delete(const arrow::Array& keys) = 0;
  virtual Status Close() = 0;
  /// Returns about the size so far, and the exact size after Close.
  virtual int64_t file_bytes() const = 0;
};

}  // namespace inlet::hudi
