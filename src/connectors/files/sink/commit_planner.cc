#include "connectors/files/sink/commit_planner.h"

#include <algorithm>
#include <map>
#include <utility>

#include "base/log.h"
#include "base/text.h"
#include "base/utf8.h"
#include "connectors/files/partition_values.h"
#include "connectors/files/sink/publisher.h"
#include "connectors/files/sink/table_layout.h"
#include "storage/uri.h"

namespace inlet::files {
namespace {

// A partition that waits long has its files merged in rounds, so that checkpoints stay small.
constexpr int64_t kMaxUnmergedFiles = 64;

// Those of a SerDe's parameters that decide how text is laid out.
std::map<std::string, std::string> TextLayout(const HiveStorage& storage) {
  std::map<std::string, std::string> layout = {{"field.delim", "\1"}};
  for (const auto& [key, value] : storage.serde_parameters) {
    if (key.ends_with(".delim") || key == "serialization.null.format" ||
        key == "serialization.escape.crlf")
      layout[key] = value;
  }
  return layout;
}

Status CheckPartitionStorage(const FileTable& table, const Partition& partition) {
  const HiveStorage& storage = partition.storage;
  const std::string name = table.PartitionName(partition.values);
  const bool same_serde = storage.serde == table.hive->serde;
  const bool same_layout =
      table.format->name() != "hive-text" || TextLayout(storage) == TextLayout(*table.hive);
  if (storage.serde.empty() || (same_serde && same_layout)) return Status::OK();
  return Error(
      "partition {} of table {} is stored with {}, unlike the table, so the table's files would "
      "be unreadable there; drop the partition or convert it",
      name, table.name.ToString(), same_serde ? "delimiters of its own" : storage.serde);
}

}  // namespace

CommitPlanner::CommitPlanner(const SinkConfig& config, const Attempt& attempt)
    : config_(config), table_(config.table), compactor_(config, attempt) {}

Result<CommitState> CommitPlanner::Plan(CommitState last, std::vector<FlushedPartition> flushed,
                                        const CommitContext& context) {
  WarnOnce(context);
  last.publish.clear();
  ARROW_RETURN_NOT_OK(CheckStagedLayout(table_, last));
  const bool has_new_rows = !flushed.empty();
  if (config_.overwrite && has_new_rows && !context.end_of_input) {
    return Error("INSERT OVERWRITE stopped before its input ended; the table is unchanged");
  }
  // The job's watermark goes back only when it drops one that was too far ahead.
  if (last.watermark > context.watermark.millis) last.watermark.reset();
  CommitState state{.totals = last.totals, .watermark = last.watermark};
  ARROW_ASSIGN_OR_RAISE(std::vector<Candidate> candidates,
                        Gather(std::move(last.waiting), std::move(flushed), context));
  for (Candidate& candidate : candidates) {
    ARROW_RETURN_NOT_OK(Decide(std::move(candidate), context, &state));
  }
  if (!has_new_rows && state.publish.empty() && state.discard.empty()) return state;

  if (!state.discard.empty()) ARROW_RETURN_NOT_OK(compactor_.Sync());
  ARROW_RETURN_NOT_OK(CheckTableInPlace(table_));
  ARROW_RETURN_NOT_OK(Locate(&state.publish));
  if (config_.overwrite) {
    for (Publication& publication : state.publish) ARROW_RETURN_NOT_OK(ListReplaced(&publication));
  }
  state.watermark = context.watermark.millis;
  return state;
}

Result<CommitState> CommitPlanner::ReleaseStaged(CommitState last) const {
  CommitState state{
      .totals = last.totals, .watermark = last.watermark, .waiting = std::move(last.waiting)};
  for (PendingPartition& pending : state.waiting) {
    if (pending.staged.empty()) continue;
    for (const StagedFile& file : pending.staged) state.totals.rows += file.rows;
    state.totals.files += std::ssize(pending.staged);
    state.publish.push_back({.values = pending.values, .files = std::exchange(pending.staged, {})});
  }
  ARROW_RETURN_NOT_OK(Locate(&state.publish));
  return state;
}

Result<std::vector<CommitPlanner::Candidate>> CommitPlanner::Gather(
    std::vector<PendingPartition> waiting, std::vector<FlushedPartition> flushed,
    const CommitContext& context) const {
  std::map<PartitionValues, Candidate> by_values;
  for (PendingPartition& pending : waiting) {
    Candidate& candidate = by_values[pending.values];
    candidate.pending = std::move(pending);
  }
  if (config_.named_partition && context.end_of_input) {
    flushed.push_back({.values = *config_.named_partition});
  }
  for (FlushedPartition& partition : flushed) {
    const Candidate first{
        .pending = {.values = partition.values, .first_seen = context.now_millis}};
    Candidate& candidate = by_values.try_emplace(partition.values, first).first->second;
    for (StagedFile& file : partition.files) {
      candidate.new_rows += file.rows;
      candidate.pending.rows += file.rows;
      candidate.pending.staged.push_back(std::move(file));
    }
  }
  std::vector<Candidate> candidates;
  for (auto& [values, candidate] : by_values) candidates.push_back(std::move(candidate));
  return candidates;
}

Status CommitPlanner::Decide(Candidate candidate, const CommitContext& context,
                             CommitState* state) {
  PendingPartition& pending = candidate.pending;
  Publication publication{.values = pending.values};
  if (const std::optional<CommitTrigger>& trigger = config_.trigger) {
    const Result<std::optional<int64_t>> deadline =
        trigger->Deadline(pending.values, pending.first_seen, context);
    ARROW_RETURN_NOT_OK(deadline.status());
    if (!trigger->IsDue(*deadline, context)) return Hold(std::move(pending), state);
    if (trigger->uses_watermark() && !*deadline && !std::exchange(warned_of_null_, true)) {
      LogWarning(
          "table {} got rows with a NULL or empty time; they are kept in {}, which commits at "
          "each checkpoint",
          table_.name.ToString(), table_.PartitionName(pending.values));
    }
    publication.late = trigger->uses_watermark() && *deadline && state->watermark > *deadline;
    if (publication.late) state->totals.late_rows += candidate.new_rows;
  }
  publication.files = std::move(pending.staged);
  publication.commit = !config_.policies.empty();
  publication.rows = pending.rows;
  if (publication.commit && table_.is_partitioned()) ++state->totals.partition_commits;
  return Release(std::move(publication), state);
}

Status CommitPlanner::Hold(PendingPartition pending, CommitState* state) {
  std::vector<StagedFile>& staged = pending.staged;
  if (config_.compaction != Compaction::kOnCommit && !staged.empty()) {
    ARROW_RETURN_NOT_OK(
        Release({.values = pending.values, .files = std::exchange(staged, {})}, state));
  }
  const auto unmerged = std::ranges::find(staged, false, &StagedFile::merged);
  if (staged.end() - unmerged >= kMaxUnmergedFiles) {
    ARROW_ASSIGN_OR_RAISE(std::vector<StagedFile> merged,
                          compactor_.Compact({unmerged, staged.end()}, &state->discard));
    staged.erase(unmerged, staged.end());
    for (StagedFile& file : merged) staged.emplace_back(std::move(file)).merged = true;
  }
  state->waiting.push_back(std::move(pending));
  return Status::OK();
}

Status CommitPlanner::Release(Publication publication, CommitState* state) {
  if (config_.compaction != Compaction::kNone) {
    ARROW_ASSIGN_OR_RAISE(publication.files,
                          compactor_.Compact(publication.files, &state->discard));
  }
  for (const StagedFile& file : publication.files) state->totals.rows += file.rows;
  state->totals.files += std::ssize(publication.files);
  state->publish.push_back(std::move(publication));
  return Status::OK();
}

// The checkpoint records the place, so that a repeated Publish looks where the first one wrote.
Status CommitPlanner::Locate(std::vector<Publication>* publications) const {
  if (!table_.hive || !table_.is_partitioned() || publications->empty()) return Status::OK();
  std::vector<PartitionValues> values;
  std::map<PartitionValues, Publication*> by_values;
  for (Publication& publication : *publications) {
    // The Publisher deals with a name that an earlier release let wait.
    if (!CheckPartitionValues(table_, publication.values).ok()) continue;
    values.push_back(publication.values);
    by_values[publication.values] = &publication;
  }
  ARROW_ASSIGN_OR_RAISE(const std::vector<Partition> existing,
                        table_.catalog->FindPartitions(table_.name, values));
  for (const Partition& partition : existing) {
    const auto found = by_values.find(partition.values);
    if (found == by_values.end()) {
      return Error(
          "the metastore cannot tell a new partition of table {} from its partition '{}', so the "
          "new rows would never appear; rename that partition in Hive",
          table_.name.ToString(), Excerpt(table_.PartitionName(partition.values)));
    }
    ARROW_RETURN_NOT_OK(CheckPartitionStorage(table_, partition));
    if (partition.storage.location != table_.PartitionDirectory(partition.values)) {
      found->second->location = partition.storage.location;
    }
  }
  return Status::OK();
}

Status CommitPlanner::ListReplaced(Publication* publication) const {
  ARROW_ASSIGN_OR_RAISE(const std::vector<FileInfo> entries,
                        table_.storage->List(DirectoryOf(table_, *publication)));
  for (const FileInfo& entry : entries) {
    const std::string_view name = BaseName(entry.uri);
    if (IsHiddenName(name) || name == config_.success_file) continue;
    if (!IsValidUtf8(name)) return Error("cannot overwrite {}: rename it", Excerpt(entry.uri, 300));
    publication->replaces.emplace_back(name);
  }
  return Status::OK();
}

void CommitPlanner::WarnOnce(const CommitContext& context) {
  if (!config_.trigger || !context.watermark.millis || std::exchange(checked_zone_, true)) return;
  if (const std::string warning = config_.trigger->CheckZone(context); !warning.empty()) {
    LogWarning("table {}: {}", table_.name.ToString(), warning);
  }
}

}  // namespace inlet::files
