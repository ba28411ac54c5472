#pragma once

#include <cstdint>
#include <memory>

#include "base/status.h"
#include "storage/posix_file.h"
#include "types/batch.h"

namespace inlet::files {

/// Batches set aside on the local disk, under TMPDIR. The file has no name, so it ends with this
/// object or with the process.
class OverflowFile {
 public:
  struct Extent {
    int64_t offset = 0;
    int64_t size = 0;
  };

  static Result<OverflowFile> Make(std::shared_ptr<arrow::Schema> schema);

  Result<Extent> Append(const arrow::RecordBatch& batch);
  Result<BatchPtr> Read(Extent extent) const;

  int64_t bytes() const { return size_; }
  int64_t batches() const { return batches_; }

 private:
  OverflowFile(std::shared_ptr<arrow::Schema> schema, PosixFile file)
      : schema_(std::move(schema)), file_(std::move(file)) {}

  std::shared_ptr<arrow::Schema> schema_;
  PosixFile file_;
  int64_t size_ = 0;
  int64_t batches_ = 0;
};

}  // namespace inlet::files
