// This is the part of slice_reader.h that judges a commit's changes against the stored rows.
#include <arrow/api.h>

#include "hudi/read/log_entries.h"
#include "hudi/read/row_stream.h"
#include "hudi/read/slice_reader.h"

namespace inlet::hudi {
namespace {

/// WinningChanges merges a whole slice by its versions, and then reads one commit's winners.
class WinningChanges {
 public:
  WinningChanges(SliceRequest request, ChangePart part)
      : request_(std::move(request)), removals_(part == ChangePart::kRemovals) {}

  Status Open(Storage& storage, SliceFiles slice, const std::string& instant) {
    request_.is_valid_instant = [instant, is_valid = request_.is_valid_instant](auto block) {
      return block == instant || !is_valid || is_valid(block);
    };
    ARROW_ASSIGN_OR_RAISE(logs_, LogEntries::Open(storage, std::move(slice.logs), request_));
    if (removals_ && !logs_->may_delete()) return Status::OK();
    MergeResult merged;
    KeyMerger merger(request_.rule, request_.memory_bytes, request_.stop, &merged);
    std::vector<bool> deletes;
    ARROW_RETURN_NOT_OK(logs_->VisitVersions(0, [&](const Versions& versions) {
      for (const VersionKind kind : versions.kinds) deletes.push_back(kind != VersionKind::kLogRow);
      return merger.Add(versions);
    }));
    if (!slice.base.empty() && request_.rule.orders_against_base)
      ARROW_RETURN_NOT_OK(AddBaseRows(storage, slice.base, merger));
    ARROW_RETURN_NOT_OK(merger.Finish());
    const RowSet own = logs_->EntriesOf(instant);
    for (int64_t entry = 0; entry < std::ssize(deletes); ++entry) {
      if (own.Has(entry) && merged.log_winners.Has(entry) && deletes[entry] == removals_) {
        given_.Add(entry);
        gives_any_ = true;
      }
    }
    return Status::OK();
  }

  Result<BatchPtr> Next() {
    if (!gives_any_) return nullptr;
    const auto wants = [&](int64_t first, int64_t count) { return given_.HasAny(first, count); };
    ARROW_ASSIGN_OR_RAISE(const auto batch, logs_->Next(wants, /*with_delete_blocks=*/true));
    if (!batch) return nullptr;
    std::vector<uint8_t> flags(batch->kinds.size());
    for (int64_t row = 0; row < std::ssize(flags); ++row)
      flags[row] = given_.Has(batch->first + row) ? 1 : 0;
    ARROW_ASSIGN_OR_RAISE(const BatchPtr kept,
                          KeepRows(*batch->rows, static_cast<int>(request_.columns.size()), flags));
    return WithRowKinds(
        *kept, std::vector(kept->num_rows(), removals_ ? RowKind::kDelete : RowKind::kInsert));
  }

 private:
  Status AddBaseRows(Storage& storage, const std::string& base, KeyMerger& merger) const {
    const MergeRule& rule = request_.rule;
    ARROW_ASSIGN_OR_RAISE(const RowStream keys,
                          ReadBaseFile(storage, base, VersionColumns(rule, /*ordered=*/true)));
    int64_t first = 0;
    for (Result<BatchPtr> next : *keys) {
      ARROW_ASSIGN_OR_RAISE(const BatchPtr rows, std::move(next));
      ARROW_ASSIGN_OR_RAISE(const Versions versions, VersionsOf(*rows, rule, /*ordered=*/true,
                                                                VersionKind::kBaseRow, first));
      ARROW_RETURN_NOT_OK(merger.Add(versions));
      first += rows->num_rows();
    }
    return Status::OK();
  }

  SliceRequest request_;
  bool removals_;
  std::unique_ptr<LogEntries> logs_;
  RowSet given_;
  bool gives_any_ = false;
};

}  // namespace

Result<RowStream> ReadWinningChanges(Storage& storage, SliceFiles slice, const std::string& instant,
                                     SliceRequest request, ChangePart part) {
  auto schema = ChangeSchema(request.columns);
  const auto changes = std::make_shared<WinningChanges>(std::move(request), part);
  ARROW_RETURN_NOT_OK(changes->Open(storage, std::move(slice), instant));
  return MakeRowStream(std::move(schema), [changes] { return changes->Next(); });
}

}  // namespace inlet::hudi
