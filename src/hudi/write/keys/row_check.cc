#include "hudi/write/keys/row_check.h"

#include <arrow/record_batch.h>

#include <algorithm>

#include "base/text.h"
#include "types/rows.h"

namespace inlet::hudi {

std::string NullOrderingError(const std::string& field) {
  return fmt::format("the precombine field '{}' is NULL; give it a value, as with COALESCE", field);
}

std::string NullColumnError(const std::string& column) {
  return fmt::format(
      "column '{}' is NULL in a row, and the table stores it as NOT NULL; filter such rows out, or "
      "give them a value",
      column);
}

Result<RowCheck> RowCheck::Make(const KeyConfig& config, const Fields& declared, bool changelog) {
  ARROW_ASSIGN_OR_RAISE(RecordKeys keys, RecordKeys::Make(config, declared, declared));
  ARROW_ASSIGN_OR_RAISE(PartitionPaths paths, PartitionPaths::Make(config, declared, declared));
  RowCheck check(std::move(keys), std::move(paths));
  check.changelog_ = changelog;
  if (config.ordering_field.empty()) return check;
  ARROW_ASSIGN_OR_RAISE(const auto ordering,
                        FindKeyColumns({config.ordering_field}, declared, declared,
                                       {.name = "precombine", .takes_bytes = true}));
  check.ordering_field_ = config.ordering_field;
  check.ordering_column_ = ordering[0].index;
  return check;
}

void RowCheck::RequireColumns(const Fields& declared, const Fields& stored) {
  for (int index = 0; index < std::ssize(declared); ++index) {
    const auto is_required = [&](const Field& field) {
      return !field.type.nullable && EqualsIgnoreCase(field.name, declared[index].name);
    };
    if (std::ranges::any_of(stored, is_required)) required_columns_.push_back(index);
  }
}

const std::string& RowCheck::PathError(uint32_t partition, const arrow::RecordBatch& rows,
                                       int64_t row) {
  if (!path_check_ || !partitions_.error(partition).empty()) return partitions_.error(partition);
  if (partition >= path_errors_.size()) path_errors_.resize(partition + 1);
  std::optional<std::string>& error = path_errors_[partition];
  if (!error) {
    error =
        path_check_(partitions_.path(partition), partitions_.HasInnerSlash(rows, row)).message();
  }
  return *error;
}

std::vector<BadRow> RowCheck::Find(const arrow::RecordBatch& rows) {
  const std::vector<int64_t> keyless = keys_.FindKeyless(rows);
  const std::vector<uint32_t> partitions = partitions_.Find(rows);
  const RowKind* kinds = FindRowKinds(rows);
  ArrayPtr ordering = ordering_column_ < 0 ? nullptr : rows.column(ordering_column_);
  if (ordering != nullptr && ordering->null_count() == 0) ordering = nullptr;

  std::vector<int> with_nulls = required_columns_;
  std::erase_if(with_nulls, [&](int column) { return rows.column(column)->null_count() == 0; });

  std::vector<BadRow> bad;
  auto next_keyless = keyless.begin();
  for (int64_t row = 0; row < std::ssize(partitions); ++row) {
    const RowKind kind = kinds == nullptr ? RowKind::kInsert : kinds[row];
    const bool is_stored = Adds(kind);
    const bool needs_ordering = is_stored || (changelog_ && kind == RowKind::kDelete);
    const auto lacking = std::ranges::find_if(
        with_nulls, [&](int column) { return rows.column(column)->IsNull(row); });
    if (next_keyless != keyless.end() && *next_keyless == row) {
      ++next_keyless;
      bad.push_back({row, keys_.KeylessError()});
    } else if (needs_ordering && ordering != nullptr && ordering->IsNull(row)) {
      bad.push_back({row, NullOrderingError(ordering_field_)});
    } else if ((is_stored || changelog_) && lacking != with_nulls.end()) {
      bad.push_back({row, NullColumnError(rows.column_name(*lacking))});
    } else if (is_stored && !PathError(partitions[row], rows, row).empty()) {
      bad.push_back({row, PathError(partitions[row], rows, row)});
    }
  }
  return bad;
}

}  // namespace inlet::hudi
