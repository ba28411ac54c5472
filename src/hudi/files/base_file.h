// A base file is Parquet as parquet-avro writes it, with Hudi's keys in the footer.
#pragma once

#include <arrow/io/type_fwd.h>
#include <arrow/record_batch.h>
#include <arrow/util/type_fwd.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "formats/format.h"
#include "hudi/files/schema.h"
#include "storage/storage.h"

namespace inlet::hudi {

struct BaseFileOptions {
  /// Every reader takes Snappy and gzip. Hudi's own default, gzip, costs several times the CPU.
  arrow::Compression::type compression = arrow::Compression::SNAPPY;
  /// The open row group stays in memory, encoded and compressed, until it is this large.
  int64_t row_group_bytes = 120 << 20;
  int64_t page_bytes = 1 << 20;
};

/// Parses a value of `hoodie.parquet.compression.codec`, in any case.
Result<arrow::Compression::type> ParseBaseFileCodec(std::string_view name);

/// Creates the file. Its last path segment fills `_hoodie_file_name`, so it must be the final one.
/// `storage` must outlive the writer.
///
/// Write takes batches that have schema.row_fields(), found by name, in those types; other columns
/// are ignored. Commit times and sequence numbers are kept as given. Keys are never NULL. A file of
/// no rows is valid. After Close, file_bytes() is the file's exact size. Errors name the file.
Result<std::unique_ptr<FileWriter>> CreateBaseFile(Storage& storage, const std::string& uri,
                                                   const std::string& partition_path,
                                                   const TableSchema& schema,
                                                   const BaseFileOptions& options = {});

/// A RowStream's Next() gives a batch that has rows, or null at the end. Errors name the file. It
/// is not thread-safe.
using RowStream = std::unique_ptr<arrow::RecordBatchReader>;

/// Reads `columns`, meta or data, in that order and those types, from a file of any writer. Others
/// are not read, and one that the file lacks is NULL. Starts after `skip_rows` rows.
Result<RowStream> ReadBaseFile(Storage& storage, const std::string& uri, const Fields& columns,
                               int64_t batch_rows = 8192, int64_t skip_rows = 0);
/// Reads a file that is already open. `uri` is for messages.
Result<RowStream> ReadBaseFile(std::shared_ptr<arrow::io::RandomAccessFile> file,
                               const std::string& uri, const Fields& columns,
                               int64_t batch_rows = 8192, int64_t skip_rows = 0);

struct BaseFileFooter {
  int64_t rows = 0;
  /// Whether it has the `_hoodie_operation` column.
  bool has_operation = false;
  /// The schema is for TableSchema::Parse. Files written without Avro, as by a bulk insert, have
  /// none.
  std::optional<std::string> avro_json;
  std::optional<std::string> min_key;
  std::optional<std::string> max_key;
};

Result<BaseFileFooter> ReadBaseFileFooter(Storage& storage, const std::string& uri);

}  // namespace inlet::hudi
