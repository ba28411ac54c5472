// Two meta columns are the same throughout a file: the partition path and the file's name.
#pragma once

#include <arrow/record_batch.h>

#include <memory>
#include <string>

#include "hudi/files/schema.h"

namespace inlet::hudi {

/// FileColumns adds those two columns to rows. It is not thread-safe.
class FileColumns {
 public:
  enum class Form { kPlain, kDictionary };

  /// `form` is that of the two columns that it adds.
  FileColumns(TableSchema schema, std::string partition_path, std::string file_name, Form form);

  /// Checks a batch of the schema's row_fields(), and returns it as one of its stored_fields().
  Result<BatchPtr> Complete(const arrow::RecordBatch& rows);

 private:
  struct Constant {
    std::string value;
    /// The array is as long as the longest batch so far.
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
