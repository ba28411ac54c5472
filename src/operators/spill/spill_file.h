#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <vector>

#include "runtime/api/operator.h"

namespace inlet {

/// Returns the size in which an operator writes and reads spilled rows. It is small enough for a
/// task to hold a block of each of many files.
int64_t SpillBlockBytes(const OperatorContext& context);

/// Returns how much an operator may hold whatever its allowance. Spilling less would take about as
/// much in buffers as it frees, and make very many small files.
int64_t LeastBytesToSpill(const OperatorContext& context);

/// Returns how many rows to copy in one step, out of `rows` that take `bytes` together.
int64_t RowsPerSpillStep(const OperatorContext& context, int64_t rows, int64_t bytes);

/// Returns the bytes of the rows alone, even if they are a slice of larger arrays.
Result<int64_t> BytesOfRows(const arrow::RecordBatch& rows);

/// A spill file holds rows in the scratch directory, as blocks in Arrow's IPC format. It is made by
/// the first write, and deleted with this object. It is open only during a call, so that any number
/// of them fit into the limit on descriptors.
class SpillFile {
 public:
  explicit SpillFile(const OperatorContext& context);
  SpillFile(const SpillFile&) = delete;
  SpillFile& operator=(const SpillFile&) = delete;
  ~SpillFile();

  /// Appends rows, which must have the types of those before.
  Status Write(const BatchPtr& rows);
  /// These return from one row to a batch of them, or null after the last. Read joins a few blocks,
  /// so that the operators which follow get batches of a useful size.
  Result<BatchPtr> Read();
  Result<BatchPtr> ReadBlock() { return ReadUpTo(0); }
  void Rewind() { next_block_ = 0; }

  int64_t rows() const { return rows_; }
  bool is_read() const { return next_block_ == blocks_.size(); }

 private:
  struct Block {
    int64_t offset = 0;
    int64_t bytes = 0;
    int64_t rows = 0;
  };

  Status WriteBlocks(const arrow::RecordBatch& rows, int64_t block_rows);
  Result<BatchPtr> ReadUpTo(int64_t bytes);
  Result<BatchPtr> ReadBlocks(std::span<const Block> blocks) const;

  ScratchDirectory& scratch_;
  int64_t batch_rows_;
  int64_t block_bytes_;
  std::filesystem::path path_;
  std::shared_ptr<arrow::Schema> schema_;
  std::vector<Block> blocks_;
  int64_t rows_ = 0;
  size_t next_block_ = 0;
};

}  // namespace inlet
