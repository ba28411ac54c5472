// Before 0.14, Hudi wrote deletes as a Java array, serialised by Kryo.
#pragma once

#include <arrow/array.h>

#include <optional>
#include <string>
#include <string_view>

#include "hudi/files/delete_block.h"

namespace inlet::hudi {

/// Appends a HoodieKey[].
void AppendKryoDeletes(const arrow::StringArray& keys, std::string_view partition_path,
                       std::string* out);

/// Reads a HoodieKey[] or a DeleteRecord[]. See DecodeDeletes.
Result<DeletedKeys> DecodeKryoDeletes(std::string_view bytes, const std::optional<Type>& ordering,
                                      int64_t ticks_per_second);

}  // namespace inlet::hudi
