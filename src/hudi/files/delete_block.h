// These write and read the content of a delete block.
#pragma once

#include <arrow/array.h>

#include <optional>
#include <string>
#include <string_view>

#include "types/batch.h"
#include "types/type.h"

namespace inlet::hudi {

/// The numbers are the content versions. Version 2, Kryo with ordering values, is only read.
enum class DeleteEncoding {
  /// Every Java release reads it, and hudi-rs does not.
  kKryo = 1,
  /// Hudi 0.14 and later read it, and so does hudi-rs.
  kAvro = 3,
};

/// DeletedKeys holds a delete block's entries, as arrays of one length.
struct DeletedKeys {
  /// Keys and paths are strings, never NULL.
  ArrayPtr keys;
  ArrayPtr partition_paths;
  /// The ordering values have the ordering column's type; the array is null if no type was given. A
  /// value is NULL where the delete is unconditional: it has no ordering value, Hudi's default (the
  /// int 0), or one of another type.
  ArrayPtr ordering;
};

/// Returns the content of a block that deletes these keys unconditionally.
std::string EncodeDeletes(const arrow::StringArray& keys, std::string_view partition_path,
                          DeleteEncoding encoding);

/// Reads content versions 1 to 3. `ordering` is the ordering column's type. A timestamp that is
/// stored as a bare number counts `ticks_per_second`.
Result<DeletedKeys> DecodeDeletes(std::string_view content, const std::optional<Type>& ordering,
                                  int64_t ticks_per_second = 1'000);

}  // namespace inlet::hudi
