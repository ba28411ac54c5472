// Completes rows with the meta columns that are the same throughout a file.
#pragma once

#include <arrow/record_batch.h>

#include <memory>
#include <string>

#include "hudi/files/schema.h"

namespace inlet::hudi {

/// One thread.
class FileColumns {
 public:
  enum class Form { kPlain, kDictionary };

  /// `form` is that of the two columns that it adds.
  FileColumns(TableSchema schema, std::string partition_path, std::string file_name, Form form);

  /// From a batch with the schema's row_fields(), checked, to one of its stored_fields().
  Result<BatchPtr> Complete(const arrow::RecordBatch& rows);

 private:
  struct Constant {
    std::string value;
    /// As long as the longest batch so far.
    ArrayPtr array;
  };

  Result<ArrayPtr> Repeat(Constant* constant, int64_t length) const;

  TableSchema schema_;
  std::shared_ptr<arrow::Schema> stored_;
  Constant partition_path_;
  Constant file_name_;
  Form form_;
};

}  // namespace inlet::hudi
