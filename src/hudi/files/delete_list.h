// A DeleteList gathers the entries of a delete block, whichever way they are encoded.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <variant>

#include "formats/rows/column_buffer.h"
#include "hudi/files/delete_block.h"
#include "types/calendar.h"

namespace inlet::hudi {

struct StoredDecimal {
  /// The digits are big-endian, in two's complement.
  std::string_view unscaled;
  int64_t scale = 0;
};

/// A DeleteOrdering is a delete's ordering value. Dates are days and times milliseconds, both as
/// integers. Hudi's default is the monostate.
using DeleteOrdering =
    std::variant<std::monostate, bool, int64_t, double, std::string_view, StoredDecimal, EpochTime>;

/// Returns the ordering value of a Java int, of which 0 is Hudi's default.
inline DeleteOrdering OrderingOfInt(int64_t value) {
  return value != 0 ? DeleteOrdering(value) : DeleteOrdering();
}

class DeleteList {
 public:
  /// The arguments are those of DecodeDeletes.
  DeleteList(const std::optional<Type>& ordering, int64_t ticks_per_second);

  Status Add(std::string_view key, std::string_view partition_path, const DeleteOrdering& ordering);
  Result<DeletedKeys> Finish();

 private:
  Status AddOrdering(const DeleteOrdering& value);

  ColumnBuffer keys_{Type::String(), "record key"};
  ColumnBuffer partition_paths_{Type::String(), "partition path"};
  std::optional<ColumnBuffer> ordering_;
  int64_t ticks_per_second_;
  int64_t bytes_ = 0;
};

}  // namespace inlet::hudi
