#pragma once

#include <parquet/file_writer.h>

#include "formats/parquet/parquet_options.h"
#include "types/batch.h"
#include "types/type.h"

namespace inlet {

/// Splits rows into the levels and values of each leaf column, and adds them to a buffered row
/// group of that schema; see ParquetLayout. Throws what the Parquet library throws.
Status ShredRows(const arrow::RecordBatch& batch, const Fields& fields,
                 const parquet::schema::GroupNode& schema, const ParquetOptions& options,
                 parquet::RowGroupWriter* row_group);

}  // namespace inlet
