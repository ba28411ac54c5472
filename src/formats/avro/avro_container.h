// An Avro file is a header with the schema, then blocks of records.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "formats/avro/avro_schema.h"
#include "formats/rows/row_encoder.h"

namespace inlet {

/// Reads a whole file, a block at a time. Positions are bytes.
Result<std::unique_ptr<FileReader>> OpenAvroFileReader(
    std::shared_ptr<arrow::io::RandomAccessFile> file, const FileRange& range,
    const Fields& columns);

/// `encoder` writes records of `schema`. The codec is named as in Avro's header.
Result<std::unique_ptr<FileWriter>> OpenAvroFileWriter(
    std::shared_ptr<arrow::io::OutputStream> file, const std::string& schema,
    std::unique_ptr<RowEncoder> encoder, const std::string& codec);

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
