// This decides which of two versions of one key wins.
#pragma once

#include <arrow/array.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "hudi/files/schema.h"
#include "types/batch.h"
#include "types/type.h"

namespace inlet::hudi {

struct TableConfig;

/// A MergeRule is a table's payload class or merge mode, as Hudi's readers apply it to a slice.
///
/// Log entries are merged in their order, and the survivor is then merged with the base row. The
/// higher ordering value wins and a tie goes to the later. A delete without an ordering value
/// always wins, and always loses to the next log row, which then still has to beat the base row.
struct MergeRule {
  /// This is the precombine column, or several from table version 9. With none, the later version
  /// wins. A nested one is named by its path, with dots.
  Fields ordering;
  /// This is false for OverwriteWithLatestAvroPayload: a log row beats the base row whatever their
  /// values, but log rows still compete with each other.
  bool orders_against_base = true;
  /// From table version 8, a delete's ordering value also counts against the base row and against
  /// later rows, and a `-U` row deletes.
  bool deletes_compete = false;
  /// Whether the table has the boolean column `_hoodie_is_deleted`.
  bool has_deleted_flag = false;
  /// This column tells rows apart. It is the record key, except in a table without meta columns.
  Field key = {std::string(kRecordKeyColumn), Type::String()};

  /// Returns a table's rule. `columns` are its data columns. An unknown payload class, a custom
  /// merger and partial updates are refused by name.
  static Result<MergeRule> ForTable(const TableConfig& config, const Fields& columns);
};

inline constexpr std::string_view kDeletedFlagColumn = "_hoodie_is_deleted";

/// Returns each row's ordering value as bytes that compare, as std::string_view does, in the order
/// of the values. NULL is empty, and so the lowest. A lone number, date or time takes 8 bytes, a
/// decimal 16. `columns` are one or more arrays of one length.
Result<std::shared_ptr<arrow::BinaryArray>> EncodeOrdering(const std::vector<ArrayPtr>& columns);

}  // namespace inlet::hudi
