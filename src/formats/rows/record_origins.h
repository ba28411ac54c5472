#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "types/batch.h"

namespace inlet {

/// RecordOrigins remembers which record each row of one batch was decoded from.
class RecordOrigins {
 public:
  explicit RecordOrigins(bool keeps_bytes) : keeps_bytes_(keeps_bytes) {}

  /// Adds the next record, which gave `rows` rows.
  void Add(int64_t offset, std::string_view bytes, int rows) {
    if (keeps_bytes_) bytes_.append(bytes);
    records_.push_back({rows_ += rows, offset, bytes_.size()});
  }

  void Clear() {
    records_.clear();
    bytes_.clear();
    rows_ = 0;
  }

  /// Returns the offset of a row's record, and its bytes if they are kept.
  RejectedRecord Find(int64_t row) const {
    const auto record = std::ranges::upper_bound(records_, row, {}, &Record::rows_end);
    const size_t begin = record == records_.begin() ? 0 : std::prev(record)->bytes_end;
    return {.bytes = bytes_.substr(begin, record->bytes_end - begin), .offset = record->offset};
  }

 private:
  struct Record {
    int64_t rows_end;
    int64_t offset;
    size_t bytes_end;
  };

  bool keeps_bytes_;
  std::vector<Record> records_;
  std::string bytes_;
  int64_t rows_ = 0;
};

}  // namespace inlet
