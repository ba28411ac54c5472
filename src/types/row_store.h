#pragma once

#include <arrow/array/data.h>

#include <cstdint>
#include <span>
#include <vector>

#include "base/status.h"
#include "types/batch.h"

namespace inlet {

/// A row store holds the batches that an operator keeps, and gathers rows from anywhere in them.
/// Rows are numbered from 0 in the order of their arrival. They are kept in chunks of one size, so
/// no column has to fit into one array, and a row's chunk is found without a search.
class RowStore {
 public:
  static constexpr int64_t kChunkRows = 4096;

  Status Add(const BatchPtr& batch);
  /// Makes the last chunk. Rows are added before this, and read after it.
  Status Finish();

  int64_t size() const { return size_; }
  int64_t memory_bytes() const { return memory_bytes_; }
  /// Returns the chunks, of which all but the last have kChunkRows rows.
  const std::vector<BatchPtr>& chunks() const { return chunks_; }

  /// Returns these rows, in this order. The store must not be empty.
  Result<BatchPtr> Gather(std::span<const int64_t> rows) const;
  Result<ArrayPtr> Gather(int column, std::span<const int64_t> rows) const;

 private:
  struct Column {
    std::vector<arrow::ArraySpan> chunks;
    /// Where each chunk's values or offsets begin. This is all that most gathers read.
    std::vector<const uint8_t*> starts;
    bool has_nulls = false;
  };

  Status MakeChunk();

  std::vector<BatchPtr> chunks_;
  std::vector<Column> columns_;
  /// The rows of the chunk that is not yet full.
  std::vector<BatchPtr> pieces_;
  int64_t size_ = 0;
  int64_t memory_bytes_ = 0;
};

}  // namespace inlet
