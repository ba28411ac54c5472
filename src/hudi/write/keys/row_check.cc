#include "hudi/write/keys/row_check.h"

#include <arrow/record_batch.h>

namespace inlet::hudi {

std::string NullOrderingError(const std::string& field) {
  return fmt::format("the precombine field '{}' is NULL; give it a value, as with COALESCE", field);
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

std::vector<BadRow> RowCheck::Find(const arrow::RecordBatch& rows) {
  const std::vector<int64_t> keyless = keys_.FindKeyless(rows);
  const std::vector<uint32_t> partitions = partitions_.Find(rows);
  const RowKind* kinds = FindRowKinds(rows);
  ArrayPtr ordering = ordering_column_ < 0 ? nullptr : rows.column(ordering_column_);
  if (ordering != nullptr && ordering->null_count() == 0) ordering = nullptr;

  std::vector<BadRow> bad;
  auto next_keyless = keyless.begin();
  for (int64_t row = 0; row < std::ssize(partitions); ++row) {
    const RowKind kind = kinds == nullptr ? RowKind::kInsert : kinds[row];
    const bool is_stored = kind == RowKind::kInsert || kind == RowKind::kUpdateAfter;
    const bool needs_ordering = is_stored || (changelog_ && kind == RowKind::kDelete);
    if (next_keyless != keyless.end() && *next_keyless == row) {
      ++next_keyless;
      bad.push_back({row, keys_.KeylessError()});
    } else if (needs_ordering && ordering != nullptr && ordering->IsNull(row)) {
      bad.push_back({row, NullOrderingError(ordering_field_)});
    } else if (is_stored && !partitions_.error(partitions[row]).empty()) {
      bad.push_back({row, partitions_.error(partitions[row])});
    }
  }
  return bad;
}

}  // namespace inlet::hudi
