#pragma once

#include <arrow/type_fwd.h>

#include <string>
#include <string_view>
#include <vector>

#include "types/batch.h"
#include "types/type.h"

namespace inlet {

/// A row buffer collects rows in the key encoder's form, and makes them a batch.
class RowBuffer {
 public:
  RowBuffer(const Fields& columns, bool is_changelog);

  /// Adds a row whose columns are those of the parts, one after the other.
  template <typename... Parts>
  void Add(RowKind kind, const Parts&... parts) {
    (bytes_.append(parts), ...);
    kinds_.push_back(kind);
  }

  int64_t rows() const { return std::ssize(kinds_); }
  bool is_full(int64_t batch_rows) const {
    return rows() >= batch_rows || bytes_.size() >= kMostBytes;
  }
  /// Returns the rows, and empties the buffer.
  Result<BatchPtr> Take();

 private:
  /// The rows and their batch fit into the processor's cache.
  static constexpr size_t kMostBytes = 256 << 10;

  arrow::DataTypeVector types_;
  std::shared_ptr<arrow::Schema> schema_;
  bool is_changelog_;
  std::string bytes_;
  std::vector<RowKind> kinds_;
};

/// Returns a row of NULLs in the key encoder's form.
std::string EncodeNulls(const Fields& columns);

}  // namespace inlet
