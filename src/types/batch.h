#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace inlet {

using ArrayPtr = std::shared_ptr<arrow::Array>;
using BatchPtr = std::shared_ptr<arrow::RecordBatch>;

/// A change stream has one more column, the last: an int8 RowKind.
enum class RowKind : int8_t { kInsert, kUpdateBefore, kUpdateAfter, kDelete };
inline constexpr std::string_view kRowKindColumn = "$row_kind";

/// A record that could not be decoded. The job decides whether it stops, skips it or keeps it.
struct RejectedRecord {
  std::string bytes;
  /// Names the field, if one is to blame, and the option that would accept the value.
  std::string error;
  /// The topic, or the file.
  std::string origin;
  /// Kafka only.
  std::optional<int32_t> partition;
  /// The Kafka offset, or the line of a file.
  int64_t offset = 0;
};

/// What came of decoding some records.
struct DecodedBatch {
  /// May have no rows.
  BatchPtr rows;
  std::vector<RejectedRecord> rejected;
  /// Bad fields that `ignore-parse-errors` turned into NULL, and the error of the first.
  int64_t nulled_fields = 0;
  std::string nulled_field_example;
};

}  // namespace inlet
