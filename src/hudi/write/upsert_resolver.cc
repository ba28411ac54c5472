#include "hudi/write/upsert_resolver.h"

#include <algorithm>

#include "hudi/write/index_loader.h"

namespace inlet::hudi {

UpsertResolver::UpsertResolver(const WriteConfig& config, FileGroups* groups, KeyIndex* index,
                               ChangeBuffer* changes)
    : config_(config),
      logs_every_change_(config.logs_every_change()),
      inserts_to_base_files_(config.rewrites_for_new_keys()),
      overwrites_stored_(config.overwrites_stored),
      groups_(*groups),
      index_(*index),
      changes_(*changes) {
  if (logs_every_change_) changes_.KeepSuperseded();
}

Status UpsertResolver::Resolve(const KeyedRows& rows) {
  keys_.clear();
  for (int64_t row = 0; row < std::ssize(rows.kinds); ++row) {
    keys_.push_back(index_.KeyIn(rows.partitions[row], rows.keys->GetView(row)));
  }
  for (int64_t row = 0; row < std::ssize(keys_); ++row) {
    index_.Prefetch(keys_, row);
    if (rows.kinds[row] != RowKind::kUpdateBefore) ARROW_RETURN_NOT_OK(ResolveRow(rows, row));
  }
  return Status::OK();
}

Result<bool> UpsertResolver::HasChanged(const IndexKey& key) {
  ARROW_RETURN_NOT_OK(index_.Find(key, &entry_));
  return changes_.IsInCommit(entry_.state.change);
}

Status UpsertResolver::ResolveRow(const KeyedRows& rows, int64_t row) {
  ARROW_RETURN_NOT_OK(index_.Find(keys_[row], &entry_));
  KeyState& state = entry_.state;
  const bool deletes = rows.kinds[row] == RowKind::kDelete;
  const bool is_unconditional = deletes && rows.LacksOrdering(row);
  const std::string_view ordering = is_unconditional ? entry_.ordering() : rows.OrderingAt(row);
  const bool is_recent = changes_.IsInCommit(state.change);
  const bool is_lower = ordering < entry_.ordering();
  if (is_lower && !config_.later_row_wins &&
      (is_recent ? !state.is_unconditional_delete : state.is_live && !overwrites_stored_)) {
    return Status::OK();
  }
  // Such a delete has no later row to beat.
  if (deletes && !entry_.found() && ordering.empty()) return Status::OK();

  state.ordering_decreased |= is_lower && entry_.group != kNoGroup;
  state.ordering_decreased_in_commit =
      is_recent && (state.ordering_decreased_in_commit || is_lower);
  if (!is_recent) state.is_new = false;
  if (state.is_live && is_recent) changes_.Supersede(state.change);
  if (state.has_duplicates) ARROW_RETURN_NOT_OK(RemoveCopies(row));

  uint32_t target = kNoGroup;
  if (!deletes) {
    ARROW_ASSIGN_OR_RAISE(target, ChooseGroup(rows, row));
  }
  // A changelog's deletes are rows, which readers order like any other.
  if (state.is_live && is_lower && (target == entry_.group || logs_every_change_)) {
    groups_[entry_.group].needs_rewrite = true;
  }
  if (deletes) {
    state.change = state.is_live ? Remove(row, entry_.group) : changes_.Add(row, kNoGroup, {});
    state.is_live = false;
  } else if (state.is_live && target == entry_.group) {
    Update(rows, row);
  } else {
    if (state.is_live) {
      const bool has_image =
          HasBeforeImage(rows, row) && rows.OrderingAt(row - 1) >= entry_.ordering();
      Remove(has_image ? row - 1 : row, entry_.group);
    }
    Insert(row, target);
  }
  state.is_unconditional_delete = is_unconditional;
  return index_.Put(keys_[row], &entry_, ordering);
}

Result<uint32_t> UpsertResolver::ChooseGroup(const KeyedRows& rows, int64_t row) {
  const uint32_t partition = rows.partitions[row];
  // A key that this commit deleted goes back too, so that a streaming read keeps the order.
  const bool stays = entry_.state.is_live ||
                     (entry_.group != kNoGroup && changes_.IsInCommit(entry_.state.change));
  if (stays && groups_[entry_.group].partition == partition) return entry_.group;
  return config_.keys.buckets > 0 ? groups_.ForBucket(partition, rows.buckets[row])
                                  : groups_.ForNewKey(partition);
}

/// A `-U` is logged only with the `+U` that follows it and wins. Alone in a log, or with the higher
/// value, it would be the key's last word, and readers disagree on what that means.
bool UpsertResolver::HasBeforeImage(const KeyedRows& rows, int64_t row) const {
  return logs_every_change_ && row > 0 && rows.kinds[row - 1] == RowKind::kUpdateBefore &&
         keys_[row - 1].text == keys_[row].text && !rows.LacksOrdering(row - 1) &&
         rows.OrderingAt(row - 1) <= rows.OrderingAt(row);
}

Status UpsertResolver::RemoveCopies(int64_t row) {
  ARROW_ASSIGN_OR_RAISE(std::vector<uint32_t> copies, FindCopies(index_, keys_[row]));
  std::ranges::sort(copies);
  for (size_t i = 0; i < copies.size(); ++i) {
    FileGroups::Group& group = groups_[copies[i]];
    if (i > 0 && copies[i] == copies[i - 1]) {
      // Readers let a log replace only one base row of a key.
      entry_.state.ordering_decreased = true;
      group.needs_rewrite = true;
      --group.rows;
    } else if (copies[i] != entry_.group) {
      group.needs_rewrite |= logs_every_change_ && entry_.state.ordering_decreased;
      Remove(row, copies[i]);
    }
  }
  entry_.state.has_duplicates = false;
  return Status::OK();
}

uint64_t UpsertResolver::Remove(int64_t row, uint32_t group) {
  --groups_[group].rows;
  const bool leaves_no_trace = entry_.state.is_new && !logs_every_change_;
  return changes_.Add(row, leaves_no_trace ? kNoGroup : group, {.kind = RowKind::kDelete});
}

void UpsertResolver::Update(const KeyedRows& rows, int64_t row) {
  if (HasBeforeImage(rows, row)) {
    changes_.Add(row - 1, entry_.group, {.kind = RowKind::kUpdateBefore});
  }
  entry_.state.change =
      changes_.Add(row, entry_.group, {.kind = rows.kinds[row], .is_new = entry_.state.is_new});
}

void UpsertResolver::Insert(int64_t row, uint32_t group) {
  KeyState& state = entry_.state;
  ++groups_[group].rows;
  groups_[group].needs_rewrite |= state.ordering_decreased || inserts_to_base_files_;
  state.change =
      changes_.Add(row, group, {.is_new = true, .is_first = !changes_.IsInCommit(state.change)});
  state.is_live = true;
  state.is_new = true;
  entry_.group = group;
}

}  // namespace inlet::hudi
