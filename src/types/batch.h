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

/// Returns whether a change adds its row, rather than taking it back.
constexpr bool Adds(RowKind kind) {
  return kind == RowKind::kInsert || kind == RowKind::kUpdateAfter;
}

/// Returns Flink's short name for the kind, such as "+I".
constexpr std::string_view ToString(RowKind kind) {
  switch (kind) {
    case RowKind::kInsert:
      return "+I";
    case RowKind::kUpdateBefore:
      return "-U";
    case RowKind::kUpdateAfter:
      return "+U";
    case RowKind::kDelete:
      return "-D";
  }
  return "";
}

/// A RejectedRecord could not be decoded. The job decides whether to stop, skip it or keep it.
struct RejectedRecord {
  std::string bytes;
  /// The error names the field, if one is to blame, and the option that would accept the value.
  std::string error;
  /// The origin is the topic or the file.
  std::string origin;
  /// Only a Kafka record has a partition.
  std::optional<int32_t> partition;
  /// The offset is Kafka's, or the line number in a file.
  int64_t offset = 0;
};

/// A DecodedBatch holds the rows and the failures from decoding some records.
struct DecodedBatch {
  /// The batch may be empty.
  BatchPtr rows;
  std::vector<RejectedRecord> rejected;
  /// These count the bad fields that `ignore-parse-errors` made NULL, and keep the first error.
  int64_t nulled_fields = 0;
  std::string nulled_field_example;
};

}  // namespace inlet
