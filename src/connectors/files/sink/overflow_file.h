#pragma once

#include <cstdint>
#include <memory>

#include "base/status.h"
#include "storage/temp_file.h"
#include "types/batch.h"

namespace inlet::files {

/// An OverflowFile spills batches to a temporary file.
class OverflowFile {
 public:
  struct Extent {
    int64_t offset = 0;
    int64_t size = 0;
  };

  explicit OverflowFile(std::shared_ptr<arrow::Schema> schema) : schema_(std::move(schema)) {}

  Result<Extent> Append(const arrow::RecordBatch& batch);
  Result<BatchPtr> Read(Extent extent) const;

  int64_t bytes() const { return file_.size(); }
  int64_t batches() const { return batches_; }

 private:
  std::shared_ptr<arrow::Schema> schema_;
  TempFile file_{"the rows of many partitions"};
  int64_t batches_ = 0;
};

}  // namespace inlet::files
