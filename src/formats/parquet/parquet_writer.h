#pragma once

#include <parquet/properties.h>
#include <parquet/schema.h>

#include <functional>
#include <memory>

#include "formats/format.h"
#include "formats/parquet/parquet_options.h"

namespace inlet {

/// A ParquetLayout lets a table format apply its own rules to a file.
struct ParquetLayout {
  /// The schema has one node for each field, and is ToParquetSchema's if null. Unlike there, a node
  /// may be required, a list may have two levels (its repeated node is then named `array`), a
  /// decimal may be a byte array, and bytes may have a fixed size. A top-level string may come as a
  /// dictionary array.
  std::shared_ptr<parquet::schema::GroupNode> schema;
  /// Changes the properties that the options gave.
  std::function<void(parquet::WriterProperties::Builder*)> tune;
  /// Close calls this for more keys to put in the footer.
  std::function<std::shared_ptr<arrow::KeyValueMetadata>()> footer_keys;
};

Result<std::unique_ptr<FileWriter>> OpenParquetWriter(std::shared_ptr<arrow::io::OutputStream> file,
                                                      const Fields& fields,
                                                      const ParquetOptions& options,
                                                      ParquetLayout layout = {});

}  // namespace inlet
