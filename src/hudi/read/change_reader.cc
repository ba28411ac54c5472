// The parts of slice_reader.h that give a commit's changes.
#include <arrow/api.h>

#include <algorithm>

#include "hudi/read/log_entries.h"
#include "hudi/read/row_stream.h"
#include "hudi/read/slice_reader.h"
#include "types/take.h"

namespace inlet::hudi {
namespace {

const Field& CommitTimeField() {
  static const Field field{std::string(kCommitTimeColumn), Type::String()};
  return field;
}

/// Flags the rows that have this commit time, or with `has` false those that do not.
std::vector<uint8_t> FlagCommitTime(const arrow::RecordBatch& rows, std::string_view instant,
                                    bool has) {
  const arrow::StringArray times(rows.GetColumnByName(CommitTimeField().name)->data());
  std::vector<uint8_t> flags(rows.num_rows());
  for (int64_t row = 0; row < times.length(); ++row) {
    flags[row] = (times.GetView(row) == instant) == has ? 1 : 0;
  }
  return flags;
}

/// Adds the stream's keys, numbered from `first`, but for rows with the commit time `except`, if
/// that is not "".
Status AddKeys(arrow::RecordBatchReader& stream, const MergeRule& rule, VersionKind kind,
               int64_t first, const std::string& except, KeyMerger* merger) {
  for (Result<BatchPtr> next : stream) {
    ARROW_ASSIGN_OR_RAISE(BatchPtr rows, std::move(next));
    if (!except.empty()) {
      ARROW_ASSIGN_OR_RAISE(rows, FilterRows(*rows, FlagCommitTime(*rows, except, false)));
    }
    ARROW_ASSIGN_OR_RAISE(const Versions versions,
                          VersionsOf(*rows, rule, /*ordered=*/false, kind, first));
    ARROW_RETURN_NOT_OK(merger->Add(versions));
    first += rows->num_rows();
  }
  return Status::OK();
}

class CommitChanges {
 public:
  CommitChanges(std::string instant, SliceRequest request, ChangePart part, bool replay)
      : instant_(std::move(instant)),
        request_(std::move(request)),
        removals_(part == ChangePart::kRemovals),
        replay_(replay) {
    request_.is_valid_instant = [this](std::string_view block) { return block == instant_; };
    request_.rule.orders_against_base = false;
    // A replay gives every change, so a key ends as its last change leaves it.
    if (replay) {
      request_.rule.ordering.clear();
      request_.rule.deletes_compete = true;
    }
  }

  Status Open(Storage& storage, SliceFiles files) {
    ARROW_ASSIGN_OR_RAISE(logs_, LogEntries::Open(storage, std::move(files.logs), request_));
    has_merge_result_ = logs_->may_delete() || (!replay_ && !removals_);
    if (has_merge_result_) ARROW_RETURN_NOT_OK(FindWinners(storage, files.base));
    if (files.base.empty() || (removals_ && !(replay_ && any_delete_))) return Status::OK();
    const std::optional<Fields> stamped = UniteColumns(request_.columns, {CommitTimeField()});
    if (!stamped) return Error("column '{}' must be declared as STRING", kCommitTimeColumn);
    return ReadBaseFile(storage, files.base, *stamped, request_.batch_rows).Value(&base_);
  }

  Result<BatchPtr> Next() {
    if (removals_ && !any_delete_) return nullptr;
    if (base_ != nullptr) {
      ARROW_ASSIGN_OR_RAISE(const BatchPtr rows, base_->Next());
      if (rows != nullptr) return FilterBaseRows(*rows);
      base_.reset();
    }
    LogEntries::Wants wants;
    if (has_merge_result_)
      wants = [&](int64_t first, int64_t count) { return Wants(first, count); };
    ARROW_ASSIGN_OR_RAISE(const auto batch, logs_->Next(wants, /*with_delete_blocks=*/true));
    if (!batch) return nullptr;
    return FilterLogRows(*batch);
  }

 private:
  Status FindWinners(Storage& storage, const std::string& base) {
    const int64_t half = request_.memory_bytes / 2;
    KeyMerger merger(request_.rule, half, request_.stop, &merge_result_);
    // Removals are few as a rule, so their blocks are read again rather than kept.
    ARROW_RETURN_NOT_OK(logs_->VisitVersions(removals_ ? 0 : half, [&](const Versions& versions) {
      for (const VersionKind kind : versions.kinds) {
        if (kind != VersionKind::kLogRow) deletes_.Add(next_base_row_);
        any_delete_ |= kind != VersionKind::kLogRow;
        ++next_base_row_;
      }
      return merger.Add(versions);
    }));
    if (any_delete_ && replay_) {
      ARROW_RETURN_NOT_OK(logs_->VisitVersions(0, [&](Versions versions) {
        std::ranges::fill(versions.kinds, VersionKind::kProbe);
        return merger.Add(versions);
      }));
    }
    if (!base.empty() && (replay_ ? any_delete_ : !removals_ && !logs_->empty())) {
      const VersionKind kind = replay_ ? VersionKind::kProbe : VersionKind::kBaseRow;
      ARROW_ASSIGN_OR_RAISE(
          const RowStream keys,
          ReadBaseFile(storage, base, VersionColumns(request_.rule, /*ordered=*/false)));
      ARROW_RETURN_NOT_OK(AddKeys(*keys, request_.rule, kind, next_base_row_, "", &merger));
    }
    return merger.Finish();
  }

  /// Without a replay, this says of a base row that the logs do not have its key.
  bool EndsInThisPart(int64_t probe) const {
    return merge_result_.base_losers.Has(probe) == removals_;
  }

  bool Gives(int64_t entry) const {
    if (replay_) return EndsInThisPart(entry);
    return merge_result_.log_winners.Has(entry) && deletes_.Has(entry) == removals_;
  }

  bool Wants(int64_t first, int64_t count) const {
    return std::ranges::any_of(std::views::iota(first, first + count),
                               [&](int64_t entry) { return Gives(entry); });
  }

  Result<BatchPtr> FilterBaseRows(const arrow::RecordBatch& rows) {
    std::vector<uint8_t> flags = FlagCommitTime(rows, instant_, true);
    for (uint8_t& flag : flags) flag = EndsInThisPart(next_base_row_++) ? flag : 0;
    ARROW_ASSIGN_OR_RAISE(const BatchPtr kept, KeepRows(rows, column_count(), flags));
    return WithRowKinds(*kept, std::vector(kept->num_rows(), RowKind::kInsert));
  }

  Result<BatchPtr> FilterLogRows(const LogEntries::Batch& batch) const {
    const RowKind final_kind = removals_ ? RowKind::kDelete : RowKind::kInsert;
    std::vector<uint8_t> flags(batch.kinds.size());
    std::vector<RowKind> kinds;
    for (int64_t row = 0; row < std::ssize(flags); ++row) {
      if (!Gives(batch.first + row)) continue;
      flags[row] = 1;
      kinds.push_back(replay_ ? batch.kinds[row] : final_kind);
    }
    ARROW_ASSIGN_OR_RAISE(const BatchPtr kept, KeepRows(*batch.rows, column_count(), flags));
    return WithRowKinds(*kept, std::move(kinds));
  }

  int column_count() const { return static_cast<int>(request_.columns.size()); }

  std::string instant_;
  SliceRequest request_;
  bool removals_;
  bool replay_;
  std::unique_ptr<LogEntries> logs_;
  RowStream base_;
  /// Base rows are numbered after the log entries.
  int64_t next_base_row_ = 0;
  /// False if the headers show that every entry belongs to one part.
  bool has_merge_result_ = false;
  MergeResult merge_result_;
  RowSet deletes_;
  bool any_delete_ = false;
};

/// The numbers of the rows of `before` whose key is in `after`.
Result<RowSet> FindSurvivors(Storage& storage, const SliceFiles& before, const std::string& after,
                             const std::string& changed_at, SliceRequest request) {
  request.memory_bytes /= 2;
  request.columns = VersionColumns(request.rule, /*ordered=*/false);
  Fields stamped = request.columns;
  stamped.push_back(CommitTimeField());
  const MergeRule by_key{.key = request.rule.key};
  MergeResult merge_result;
  KeyMerger merger(by_key, request.memory_bytes, request.stop, &merge_result);

  ARROW_ASSIGN_OR_RAISE(RowStream rows, ReadBaseFile(storage, after, stamped, request.batch_rows));
  ARROW_RETURN_NOT_OK(AddKeys(*rows, by_key, VersionKind::kLogRow, 0, changed_at, &merger));
  ARROW_ASSIGN_OR_RAISE(rows, ReadMerged(storage, before, request));
  ARROW_RETURN_NOT_OK(AddKeys(*rows, by_key, VersionKind::kBaseRow, 0, "", &merger));
  ARROW_RETURN_NOT_OK(merger.Finish());
  return std::move(merge_result.base_losers);
}

}  // namespace

Result<RowStream> ReadChanges(Storage& storage, SliceFiles files, const std::string& instant,
                              SliceRequest request, ChangePart part, bool replay) {
  auto schema = ChangeSchema(request.columns);
  const auto changes = std::make_shared<CommitChanges>(instant, std::move(request), part, replay);
  ARROW_RETURN_NOT_OK(changes->Open(storage, std::move(files)));
  return MakeRowStream(std::move(schema), [changes] { return changes->Next(); });
}

Result<RowStream> ReadRemoved(Storage& storage, const SliceFiles& before, const std::string& after,
                              const std::string& changed_at, SliceRequest request) {
  if (after.empty()) return ReadMerged(storage, before, std::move(request));
  ARROW_ASSIGN_OR_RAISE(RowSet survivors,
                        FindSurvivors(storage, before, after, changed_at, request));
  ARROW_ASSIGN_OR_RAISE(const std::shared_ptr<arrow::RecordBatchReader> merged,
                        ReadMerged(storage, before, std::move(request)));
  return MakeRowStream(merged->schema(),
                       [merged, survivors = std::move(survivors),
                        number = int64_t{0}]() mutable -> Result<BatchPtr> {
                         ARROW_ASSIGN_OR_RAISE(const BatchPtr rows, merged->Next());
                         if (rows == nullptr) return nullptr;
                         std::vector<uint8_t> flags(rows->num_rows());
                         for (uint8_t& flag : flags) flag = survivors.Has(number++) ? 0 : 1;
                         return FilterRows(*rows, flags);
                       });
}

}  // namespace inlet::hudi
