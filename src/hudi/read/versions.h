// A version is what a merge looks at in a row: its key, its ordering value, and whether it deletes.
#pragma once

#include <arrow/array.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "hudi/read/merge_rule.h"

namespace inlet::hudi {

enum class VersionKind : uint8_t {
  kLogRow,
  /// This is a log row that `_hoodie_operation` or `_hoodie_is_deleted` marks.
  kDeletedRow,
  /// These are entries of a delete block, with and without an ordering value.
  kOrderedDelete,
  kPlainDelete,
  /// These two follow all log entries. A probe only asks whether its key ends deleted.
  kBaseRow,
  kProbe,
};

struct Version {
  std::string_view key;
  std::string_view ordering;
  /// Log entries are numbered from 0, and so are base rows and probes.
  int64_t number = 0;
  VersionKind kind = VersionKind::kLogRow;
};

/// Versions holds a batch of versions with consecutive numbers.
struct Versions {
  std::shared_ptr<arrow::BinaryArray> keys;
  /// The ordering values are null if the later version always wins.
  std::shared_ptr<arrow::BinaryArray> ordering;
  std::vector<VersionKind> kinds;
  int64_t first = 0;
};

/// Returns the columns to read for these fields, which may be named by paths with dots.
Fields RootColumns(const Fields& fields);
/// Returns the key column, and the ordering columns if `ordered`.
Fields VersionColumns(const MergeRule& rule, bool ordered);
/// Returns the versions of rows that have the VersionColumns. All get one kind.
Result<Versions> VersionsOf(const arrow::RecordBatch& rows, const MergeRule& rule, bool ordered,
                            VersionKind kind, int64_t first);

/// Returns `columns`, then those of `more` that it lacks, or nothing if they give a column two
/// types.
std::optional<Fields> UniteColumns(Fields columns, const Fields& more);

}  // namespace inlet::hudi
