// The content of a delete block.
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
  /// Hudi 0.14 and later, and hudi-rs.
  kAvro = 3,
};

/// Arrays of one length.
struct DeletedKeys {
  /// Strings, never NULL.
  ArrayPtr keys;
  ArrayPtr partition_paths;
  /// In the ordering column's type; null if no type was given. A value is NULL where the delete is
  /// unconditional: it has no ordering value, Hudi's default (the int 0), or one of another type.
  ArrayPtr ordering;
};

/// Unconditional deletes of these keys.
std::string EncodeDeletes(const arrow::StringArray& keys, std::string_view partition_path,
                          DeleteEncoding encoding);

/// Reads content versions 1 to 3. `ordering` is the ordering column's type. A timestamp that is
/// stored as a bare number counts `ticks_per_second`.
Result<DeletedKeys> DecodeDeletes(std::string_view content, const std::optional<Type>& ordering,
                                  int64_t ticks_per_second = 1'000);

}  // namespace inlet::hudi
