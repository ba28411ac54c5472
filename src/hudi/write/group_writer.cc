#include "hudi/write/group_writer.h"

#include <algorithm>
#include <bit>

#include "hudi/timeline/file_names.h"
#include "hudi/write/rewrite.h"
#include "storage/uri.h"
#include "types/take.h"

namespace inlet::hudi {
namespace {

/// Tells most keys that did not change without asking the index, which may be on disk.
class ChangedKeyFilter {
 public:
  explicit ChangedKeyFilter(int64_t keys)
      : bits_(keys == 0 ? 0 : std::bit_ceil(static_cast<uint64_t>(16 * keys + (1 << 16)))) {}

  void Add(const IndexKey& key) { bits_[key.hash & (bits_.size() - 1)] = true; }
  bool MayHold(const IndexKey& key) const { return bits_[key.hash & (bits_.size() - 1)]; }

 private:
  std::vector<bool> bits_;
};

/// Which files take a group's changes:
///
///                       base file                          log
///   copy-on-write       winners, and the rows that remain  -
///   new group           winners                            -
///   merge-on-read       -                                  winners and deletes
///     with a rewrite    winners, and the rows that remain  deletes, for streaming reads
///   changelog, new      each key's first row               the other changes
///   changelog           -                                  every change
///     with a rewrite    the rows that can hide no change   every change
class GroupWriter {
 public:
  GroupWriter(FlushContext& context, const KeyIndex& index, uint32_t number,
              const FileGroups::Group& group, const FileGroupId& group_id, const FileGroup* stored)
      : context_(context),
        index_(index),
        number_(number),
        partition_(group.partition),
        stored_(stored),
        is_changelog_(context.config.logs_every_change()),
        rewrites_(stored != nullptr && (group.needs_rewrite || !context.config.merges_on_read())),
        starts_slice_(stored == nullptr || rewrites_),
        repeats_in_log_(rewrites_ && !is_changelog_ && !stored->pending_compaction.empty() &&
                        !stored->slices.back().logs.empty()),
        changed_(rewrites_ ? context.changes.CountChanges(number) : 0),
        base_(context, group_id, stored == nullptr ? "" : stored->log_instant()),
        log_(context, group_id, starts_slice_ ? context.instant : stored->log_instant(),
             starts_slice_ ? 1 : stored->next_log_version(), BaseOfLog()),
        change_log_(context, base_.stat()) {}

  Result<std::vector<WriteStat>> Write() {
    ARROW_RETURN_NOT_OK(context_.changes.Read(
        number_, [this](const Changes& changes) { return WriteChanges(changes); }));
    std::vector<WriteStat> stats;
    if (!has_changes_) return stats;
    if (starts_slice_) ARROW_RETURN_NOT_OK(base_.Open());
    if (rewrites_) ARROW_RETURN_NOT_OK(CopyStoredRows());
    ARROW_RETURN_NOT_OK(base_.Close(&stats));
    ARROW_RETURN_NOT_OK(log_.Close(&stats));
    ARROW_RETURN_NOT_OK(change_log_.Close(&stats));
    return stats;
  }

 private:
  std::string BaseOfLog() {
    if (starts_slice_) return std::string(BaseName(base_.stat().path));
    const std::optional<DataFile>& base = stored_->slices.back().base;
    return base ? base->name : "";
  }

  Status WriteChanges(const Changes& changes) {
    const auto keys = changes.keys();
    const uint64_t* numbers = changes.numbers();
    const ChangeTag* tags = changes.tags();
    std::vector<int32_t> to_base;
    std::vector<int32_t> to_log;
    for (int32_t row = 0; row < keys->length(); ++row) {
      if (!is_changelog_ && context_.changes.IsSuperseded(numbers[row])) continue;
      has_changes_ = true;
      const ChangeTag tag = tags[row];
      if (rewrites_) changed_.Add(index_.KeyIn(partition_, keys->GetView(row)));
      if (is_changelog_ && context_.config.later_row_wins) {
        ARROW_ASSIGN_OR_RAISE(const bool would_win,
                              WouldBeatLastChange(keys->GetView(row), numbers[row], tag));
        if (would_win) continue;
      }
      if (tag.kind == RowKind::kDelete && !is_changelog_) {
        ARROW_RETURN_NOT_OK(WriteDelete(keys->GetView(row)));
        continue;
      }
      const bool is_in_base = is_changelog_ ? stored_ == nullptr && tag.is_first : starts_slice_;
      (is_in_base ? to_base : to_log).push_back(row);
      WriteStat& stat = is_in_base ? base_.stat() : log_.stat();
      if (tag.kind == RowKind::kDelete) {
        ++stat.deletes;
      } else if (tag.kind != RowKind::kUpdateBefore) {
        ++(tag.is_new ? stat.inserts : stat.updates);
      }
    }

    if (!to_base.empty()) {
      ARROW_ASSIGN_OR_RAISE(const BatchPtr rows, Stamp(changes, to_base));
      ARROW_RETURN_NOT_OK(base_.Write(*rows));
      ARROW_RETURN_NOT_OK(change_log_.Write(*rows));
      if (repeats_in_log_) ARROW_RETURN_NOT_OK(RepeatInLog(*rows));
    }
    if (to_log.empty()) return Status::OK();
    ARROW_ASSIGN_OR_RAISE(const BatchPtr rows, Stamp(changes, to_log));
    return log_.Write(*rows);
  }

  /// Readers take the row of a log that has the highest ordering value. So where a key's value went
  /// down within this commit, a changelog keeps only its last word in each group.
  Result<bool> WouldBeatLastChange(std::string_view key, uint64_t change, ChangeTag tag) {
    ARROW_RETURN_NOT_OK(index_.Find(index_.KeyIn(partition_, key), &entry_));
    const bool leaves = tag.kind == RowKind::kDelete && entry_.group != number_;
    return entry_.state.ordering_decreased_in_commit && change != entry_.state.change && !leaves;
  }

  Result<BatchPtr> Stamp(const Changes& changes, const std::vector<int32_t>& positions) {
    ARROW_ASSIGN_OR_RAISE(BatchPtr kept, SelectRows(changes.batch, positions));
    return context_.Stamp({std::move(kept)});
  }

  Status WriteDelete(std::string_view key) {
    ARROW_RETURN_NOT_OK(index_.Find(index_.KeyIn(partition_, key), &entry_));
    // It came back in this commit, and a log has one entry for a key.
    if (entry_.state.is_live && entry_.group == number_) return Status::OK();
    if (rewrites_) ARROW_RETURN_NOT_OK(change_log_.Delete(key));
    if (!context_.config.merges_on_read()) {
      ++base_.stat().deletes;
      return Status::OK();
    }
    ++log_.stat().deletes;
    return log_.Delete(key);
  }

  /// Hudi 1.x gives a log to the slice that was newest when the log's base instant completed. The
  /// logs of a compaction that is still pending may so be applied to this new base file. They do no
  /// harm if this commit follows them as a log too.
  Status RepeatInLog(const arrow::RecordBatch& rows) {
    const ArrayPtr column = rows.GetColumnByName(std::string(kRecordKeyColumn));
    const auto& keys = static_cast<const arrow::StringArray&>(*column);
    for (int64_t row = 0; row < keys.length(); ++row) {
      ARROW_RETURN_NOT_OK(index_.Find(index_.KeyIn(partition_, keys.GetView(row)), &entry_));
      if (entry_.state.ordering_decreased) ARROW_RETURN_NOT_OK(log_.Delete(keys.GetView(row)));
    }
    ARROW_RETURN_NOT_OK(log_.EndDeletes());
    return log_.Write(rows);
  }

  Status CopyStoredRows() {
    ARROW_ASSIGN_OR_RAISE(
        const RowStream stream,
        context_.table.Merged(stored_->Snapshot(), context_.config.schema.row_fields()));
    while (true) {
      ARROW_ASSIGN_OR_RAISE(BatchPtr rows, stream->Next());
      if (rows == nullptr) return Status::OK();
      ARROW_ASSIGN_OR_RAISE(const std::vector<int32_t> remaining, FindRemaining(*rows));
      ARROW_ASSIGN_OR_RAISE(rows, SelectRows(rows, remaining));
      if (!remaining.empty()) ARROW_RETURN_NOT_OK(base_.Write(*rows));
    }
  }

  Result<std::vector<int32_t>> FindRemaining(const arrow::RecordBatch& rows) {
    const ArrayPtr column = rows.GetColumnByName(std::string(kRecordKeyColumn));
    const auto& texts = static_cast<const arrow::StringArray&>(*column);
    std::vector<IndexKey> suspects;
    std::vector<bool> is_suspect(texts.length());
    for (int64_t row = 0; row < texts.length(); ++row) {
      const IndexKey key = index_.KeyIn(partition_, texts.GetView(row));
      is_suspect[row] = changed_.MayHold(key);
      if (is_suspect[row]) suspects.push_back(key);
    }
    std::vector<int32_t> remaining;
    size_t next = 0;
    for (int32_t row = 0; row < texts.length(); ++row) {
      if (is_suspect[row]) {
        index_.Prefetch(suspects, next);
        ARROW_RETURN_NOT_OK(index_.Find(suspects[next++], &entry_));
        const bool has_changed = context_.changes.IsInCommit(entry_.state.change);
        if (has_changed && (!is_changelog_ || entry_.state.ordering_decreased)) continue;
      }
      remaining.push_back(row);
    }
    return remaining;
  }

  FlushContext& context_;
  const KeyIndex& index_;
  const uint32_t number_;
  const uint32_t partition_;
  /// Null for a new group.
  const FileGroup* const stored_;
  const bool is_changelog_;
  const bool rewrites_;
  const bool starts_slice_;
  const bool repeats_in_log_;

  ChangedKeyFilter changed_;
  bool has_changes_ = false;
  KeyIndex::Entry entry_;
  StagedBaseFile base_;
  StagedLog log_;
  StagedLog change_log_;
};

}  // namespace

Result<std::vector<WriteStat>> WriteGroup(FlushContext& context, const KeyIndex& index,
                                          uint32_t number, const FileGroups::Group& group,
                                          const FileGroupId& group_id) {
  const FileGroup* stored = context.table.view().Find(group_id.partition, group_id.file_id);
  if (group.is_stored && stored == nullptr) return GroupWasReplaced(group_id.file_id);
  if (stored != nullptr && !stored->pending_clustering.empty()) {
    return AwaitClustering(context.config.table, *stored);
  }
  return GroupWriter(context, index, number, group, group_id, stored).Write();
}

}  // namespace inlet::hudi
