#pragma once

#include "formats/format.h"
#include "formats/parquet/parquet_options.h"

namespace inlet {

Result<std::unique_ptr<FileWriter>> OpenParquetWriter(std::shared_ptr<arrow::io::OutputStream> file,
                                                      const Fields& fields,
                                                      const ParquetOptions& options);

}  // namespace inlet
