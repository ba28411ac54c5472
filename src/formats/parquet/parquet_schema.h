#pragma once

#include <parquet/schema.h>

#include <memory>

#include "formats/parquet/parquet_options.h"
#include "types/type.h"

namespace inlet {

/// Returns the schema that Flink's writer gives these columns, which Hive 2 can read.
Result<std::shared_ptr<parquet::schema::GroupNode>> ToParquetSchema(const Fields& fields,
                                                                    const ParquetOptions& options);

}  // namespace inlet
