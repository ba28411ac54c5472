#include "hudi/read/slice_merge.h"

#include <arrow/record_batch.h>

#include "hudi/read/row_stream.h"

namespace inlet::hudi {

SliceMerge::SliceMerge(SliceFiles files, SliceRequest request, bool with_shadowed)
    : files_(std::move(files)),
      request_(std::move(request)),
      with_shadowed_(with_shadowed),
      orders_base_(request_.rule.orders_against_base && !request_.rule.ordering.empty()) {}

Result<std::unique_ptr<SliceMerge>> SliceMerge::Open(Storage& storage, SliceFiles files,
                                                     SliceRequest request, bool with_shadowed) {
  std::unique_ptr<SliceMerge> merge(
      new SliceMerge(std::move(files), std::move(request), with_shadowed));
  ARROW_RETURN_NOT_OK(merge->FindWinners(storage));
  return merge;
}

Status SliceMerge::FindWinners(Storage& storage) {
  ARROW_ASSIGN_OR_RAISE(logs_, LogEntries::Open(storage, files_.logs, request_));
  const auto read_base = [&](const Fields& columns) {
    return ReadBaseFile(storage, files_.base, columns, request_.batch_rows);
  };
  if (logs_->empty()) {
    return files_.base.empty() ? Status::OK() : read_base(request_.columns).Value(&base_);
  }
  const int64_t half = request_.memory_bytes / 2;
  KeyMerger& merger = merger_.emplace(request_.rule, half, request_.stop, &merge_result_);
  ARROW_RETURN_NOT_OK(
      logs_->VisitVersions(half, [&](const Versions& versions) { return merger.Add(versions); }));
  if (files_.base.empty()) return Status::OK();

  // As a rule the base file is read once, and each batch is judged as it passes.
  const Fields narrow = VersionColumns(request_.rule, orders_base_);
  const std::optional<Fields> both = UniteColumns(request_.columns, narrow);
  if (both && !merger.spilled()) return read_base(*both).Value(&base_);

  ARROW_ASSIGN_OR_RAISE(const RowStream keys, read_base(narrow));
  int64_t first = 0;
  for (Result<BatchPtr> rows : *keys) {
    ARROW_RETURN_NOT_OK(rows);
    ARROW_RETURN_NOT_OK(AddBaseRows(**rows, first));
    first += (*rows)->num_rows();
  }
  ARROW_RETURN_NOT_OK(merger.Finish());
  merger_.reset();
  return read_base(request_.columns).Value(&base_);
}

Status SliceMerge::AddBaseRows(const arrow::RecordBatch& rows, int64_t first) {
  const Result<Versions> versions =
      VersionsOf(rows, request_.rule, orders_base_, VersionKind::kBaseRow, first);
  if (!versions.ok()) return WithContext(versions.status(), files_.base);
  return merger_->Add(*versions);
}

Result<BatchPtr> SliceMerge::Next() {
  ARROW_RETURN_NOT_OK(CheckNotStopped(request_.stop));
  if (base_ != nullptr) {
    ARROW_ASSIGN_OR_RAISE(const BatchPtr rows, base_->Next());
    if (rows != nullptr) return FilterBaseRows(*rows);
    base_.reset();
  }
  if (merger_) {
    ARROW_RETURN_NOT_OK(merger_->Finish());
    merger_.reset();
  }
  const auto has_winner = [&](int64_t first, int64_t count) {
    return merge_result_.log_winners.HasAny(first, count);
  };
  ARROW_ASSIGN_OR_RAISE(const auto batch, logs_->Next(has_winner, /*with_delete_blocks=*/false));
  if (!batch) return nullptr;
  return FilterLogRows(*batch);
}

Result<BatchPtr> SliceMerge::FilterBaseRows(const arrow::RecordBatch& rows) {
  if (merger_) ARROW_RETURN_NOT_OK(AddBaseRows(rows, base_rows_));
  std::vector<uint8_t> current(rows.num_rows());
  for (uint8_t& flag : current) flag = merge_result_.base_losers.Has(base_rows_++) ? 0 : 1;
  return Keep(rows, current, std::vector<uint8_t>(rows.num_rows(), orders_base_ ? 1 : 0));
}

Result<BatchPtr> SliceMerge::FilterLogRows(const LogEntries::Batch& batch) const {
  std::vector<uint8_t> current(batch.kinds.size());
  std::vector<uint8_t> shadowed(batch.kinds.size());
  for (int64_t row = 0; row < std::ssize(batch.kinds); ++row) {
    if (!merge_result_.log_winners.Has(batch.first + row)) continue;
    if (!Deletes(batch.kinds[row], request_.rule)) {
      current[row] = 1;
    } else if (!request_.rule.ordering.empty()) {
      shadowed[row] = 1;
    }
  }
  return Keep(*batch.rows, current, shadowed);
}

// `shadowed` flags the rows that still compete if they are not current.
Result<BatchPtr> SliceMerge::Keep(const arrow::RecordBatch& rows,
                                  const std::vector<uint8_t>& current,
                                  const std::vector<uint8_t>& shadowed) const {
  const auto columns = static_cast<int>(request_.columns.size());
  if (!with_shadowed_) return KeepRows(rows, columns, current);
  std::vector<uint8_t> flags(current.size());
  std::vector<RowKind> kinds;
  for (size_t row = 0; row < flags.size(); ++row) {
    flags[row] = current[row] | shadowed[row];
    if (flags[row] != 0) kinds.push_back(current[row] != 0 ? RowKind::kInsert : RowKind::kDelete);
  }
  ARROW_ASSIGN_OR_RAISE(const BatchPtr kept, KeepRows(rows, columns, flags));
  return WithRowKinds(*kept, std::move(kinds));
}

}  // namespace inlet::hudi
