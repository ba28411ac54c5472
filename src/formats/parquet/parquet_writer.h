#pragma once

#include <parquet/properties.h>
#include <parquet/schema.h>

#include <functional>
#include <memory>

#include "formats/format.h"
#include "formats/parquet/parquet_options.h"

namespace inlet {

/// For a table format that has its own rules for a file.
struct ParquetLayout {
  /// One node for each field, and ToParquetSchema's if null. Unlike there, a node may be required,
  /// a list may have two levels (its repeated node is then named `array`), a decimal may be a byte
  /// array, and bytes may have a fixed size. A top-level string may come as a dictionary array.
  std::shared_ptr<parquet::schema::GroupNode> schema;
  /// Changes the properties that the options gave.
  std::function<void(parquet::WriterProperties::Builder*)> tune;
  /// More keys for the footer, asked for by Close.
  std::function<std::shared_ptr<arrow::KeyValueMetadata>()> footer_keys;
};

Result<std::unique_ptr<FileWriter>> OpenParquetWriter(std::shared_ptr<arrow::io::OutputStream> file,
                                                      const Fields& fields,
                                                      const ParquetOptions& options,
                                                      ParquetLayout layout = {});

}  // namespace inlet
