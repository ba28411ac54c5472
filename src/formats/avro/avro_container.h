// An Avro file is a header with the schema, then blocks of records.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "formats/avro/avro_schema.h"
#include "formats/rows/row_encoder.h"
#include "types/time_zone.h"

namespace inlet {

/// A HiveAvroTable holds what a reader needs to know of the Hive table that a file is in.
struct HiveAvroTable {
  /// The zone is for a file that does not name its writer's.
  TimeZone zone;
  /// The table's own schema gives defaults and aliases. It may be null.
  std::shared_ptr<const AvroSchema> schema;
};

/// Reads a whole file, a block at a time. Positions are bytes.
Result<std::unique_ptr<FileReader>> OpenAvroFileReader(
    std::shared_ptr<arrow::io::RandomAccessFile> file, const FileRange& range,
    const Fields& columns, const std::optional<HiveAvroTable>& hive = std::nullopt);

/// `encoder` writes records of `schema`. The codec is named as in Avro's header, which also
/// tells Hive of the `hive_zone` that the encoder was given.
Result<std::unique_ptr<FileWriter>> OpenAvroFileWriter(
    std::shared_ptr<arrow::io::OutputStream> file, const std::string& schema,
    std::unique_ptr<RowEncoder> encoder, const std::string& codec,
    const TimeZone* hive_zone = nullptr);

/// An AvroBlock holds records in Avro's binary encoding, one after another.
struct AvroBlock {
  int64_t count = 0;
  std::string bytes;
};

struct FirstAvroBlock {
  std::shared_ptr<const AvroSchema> schema;
  AvroBlock block;
};

/// Reads a small file that is held in memory whole. A file without a block is an error.
Result<FirstAvroBlock> ReadFirstAvroBlock(std::string_view file);
std::string FormatAvroFile(std::string_view schema, const AvroBlock& block);

}  // namespace inlet
