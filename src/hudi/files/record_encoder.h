// This encodes rows as the records of an Avro data block.
#pragma once

#include <arrow/buffer_builder.h>
#include <arrow/record_batch.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "formats/rows/row_encoder.h"
#include "hudi/files/schema.h"

namespace inlet::hudi {

/// A RecordEncoder copies the usual scalar columns straight from Arrow's buffers, and leaves the
/// others to the general Avro writer. It is not thread-safe.
class RecordEncoder {
 public:
  static Result<RecordEncoder> Make(const TableSchema& schema);

  /// Appends rows of stored_fields() from `first` on, each after its length, until there are no
  /// more or `out` holds `enough_bytes`. Returns how many, which is at least one.
  Result<int64_t> Append(const arrow::RecordBatch& rows, int64_t first, int64_t enough_bytes,
                         arrow::BufferBuilder* out);

 private:
  enum class Form { kGeneral, kBytes, kInt, kLong, kMillis, kDouble, kFixedDecimal };

  struct Column {
    Form form = Form::kGeneral;
    /// An optional column is a union of null and the type, in that order.
    bool is_optional = false;
    int fixed_size = 0;
    std::unique_ptr<RowEncoder> general;

    /// These point into the current batch. `validity` is null if the column has no NULL.
    const uint8_t* validity = nullptr;
    int64_t offset = 0;
    const uint8_t* values = nullptr;
    const uint8_t* text = nullptr;
  };

  static Form ChooseForm(const Type& type, const AvroType& avro);
  /// Returns the end of what it wrote. The value is not NULL.
  static uint8_t* Put(const Column& column, int64_t row, uint8_t* out);
  Status AppendRecord(const arrow::ArrayVector& arrays, int64_t row, arrow::BufferBuilder* out);

  std::vector<Column> columns_;
  std::string general_bytes_;
};

}  // namespace inlet::hudi
