#include "connectors/hudi/source/commit_plan.h"

#include <algorithm>

#include "base/text.h"
#include "connectors/hudi/source/gap.h"
#include "connectors/hudi/source/slice_plan.h"
#include "connectors/hudi/table/options.h"
#include "hudi/files/log_block.h"
#include "hudi/read/merge_rule.h"
#include "hudi/timeline/kept_changes.h"
#include "storage/uri.h"

namespace inlet::hudi::source {
namespace {

/// Whether the archive may hold a commit that is not among `read`.
bool ReachesArchive(const Timeline& timeline, const CommitSet& read) {
  const std::vector<Instant> active = timeline.CompletedWrites();
  if (active.empty()) return false;
  const auto is_gone = [&](const std::string& instant) {
    return timeline.Find(instant) == nullptr &&
           instant < std::ranges::min(active, {}, &Instant::time).time;
  };
  return is_gone(read.latest) || std::ranges::any_of(read.except, is_gone);
}

}  // namespace

Result<std::deque<CompletedWrite>> FindUnread(const TableState& state, const CommitSet& read) {
  std::deque<CompletedWrite> unread;
  bool goes_on = !read.ends_at_commit() || state.timeline.Find(read.latest) != nullptr;
  if (ReachesArchive(state.timeline, read)) {
    const std::string& from = read.except.empty() ? read.latest : *read.except.begin();
    ARROW_ASSIGN_OR_RAISE(auto archived, ReadArchivedWrites(state.table, state.timeline, from));
    for (CompletedWrite& write : archived) {
      goes_on |= write.instant.time == read.latest;
      if (!read.Has(write.instant)) unread.push_back(std::move(write));
    }
  }
  if (!goes_on) {
    return Gap(fmt::format(
        "no longer has the commit {}, which was read last: the table was created anew or "
        "restored, or its archive was deleted",
        read.latest));
  }
  for (const Instant& commit : state.timeline.CompletedWrites()) {
    if (read.Has(commit)) continue;
    ARROW_ASSIGN_OR_RAISE(CommitMetadata metadata, ReadCommit(state.table, commit));
    unread.push_back({commit, std::move(metadata)});
  }
  std::ranges::stable_sort(unread, {},
                           [](const CompletedWrite& write) { return write.instant.order_time(); });
  return unread;
}

Result<std::map<CommitPlanner::GroupId, CommitPlanner::Written>> CommitPlanner::GroupFiles(
    const CommitMetadata& metadata) {
  std::map<GroupId, Written> groups;
  for (const WriteStat& stat : metadata.stats) {
    // Flink lists files that it began and never wrote.
    const bool is_empty = stat.file_bytes <= std::ssize(kLogMagic) && stat.writes == 0 &&
                          stat.deletes == 0 && !metadata.is_rebuilt;
    std::optional<DataFile> file = ParseDataFileName(BaseName(stat.path));
    if (is_empty || !pruner_.Keeps(stat.partition)) continue;
    if (!file) return Error("a commit names '{}', which is no data file", Excerpt(stat.path, 300));
    ARROW_RETURN_NOT_OK(CheckPartitionPath(stat.partition));
    Written& written = groups[{stat.partition, file->file_id}];
    if (file->is_log()) {
      if (std::ranges::count(written.logs, *file) == 0) written.logs.push_back(std::move(*file));
      continue;
    }
    // A changelog has every change in the log beside it.
    const bool only_repeats = stat.inserts + stat.updates + stat.deletes == 0 &&
                              !metadata.is_rebuilt && IsInletsCommit(metadata) &&
                              HasRewriteToken(*file);
    if (only_repeats) continue;
    written.base = file->name;
    const bool may_drop_rows = stat.deletes > 0 || scan_.replays;
    if (metadata.is_rebuilt || (may_drop_rows && !stat.previous_commit.empty())) {
      written.follows = stat.previous_commit;
    }
  }
  return groups;
}

Result<std::optional<FileSlice>> CommitPlanner::SliceBefore(const GroupId& group,
                                                            const std::string& commit,
                                                            const std::string& from) {
  if (!view_) {
    const auto wanted = [&](const std::string& partition) { return pruner_.Keeps(partition); };
    ARROW_ASSIGN_OR_RAISE(view_, FileView::Load(state_.table, state_.timeline, wanted));
  }
  const auto partition = view_->partitions().find(group.first);
  if (partition == view_->partitions().end() || !partition->second.contains(group.second)) {
    return std::nullopt;
  }
  // A slice without a base file continues the one before it: its compaction had not completed.
  std::optional<FileSlice> found;
  bool reaches = false;
  for (const FileSlice& slice : partition->second.at(group.second).slices) {
    if (slice.base_instant >= commit) break;
    reaches = slice.base_instant >= from;
    if (slice.base || !found) {
      found = slice;
    } else {
      found->logs.insert(found->logs.end(), slice.logs.begin(), slice.logs.end());
    }
  }
  return reaches ? found : std::nullopt;
}

// Inlet logs only the rows that win. Hudi's writers log a late row too, and leave it to the
// readers.
Status CommitPlanner::AddRivals(const GroupId& group, const Instant& commit, Part* part) {
  if (!scan_.gives_deletes || scan_.replays || !part->base.empty() || !state_.schema)
    return Status::OK();
  ARROW_ASSIGN_OR_RAISE(const MergeRule rule,
                        MergeRule::ForTable(state_.table.config, state_.schema->fields()));
  if (rule.ordering.empty()) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(const std::optional<FileSlice> slice, SliceBefore(group, commit.time, ""));
  if (!slice) return Status::OK();
  Part whole = PartOf(*slice, part->kind);
  const auto is_own = [&](const std::string& log) {
    return std::ranges::count(part->logs, log) > 0;
  };
  if (std::ranges::count_if(whole.logs, is_own) < std::ssize(part->logs)) return Status::OK();
  whole.is_contested = true;
  *part = std::move(whole);
  return Status::OK();
}

Status CommitPlanner::AddLeftOut(const GroupId& group, const CompletedWrite& commit,
                                 const Written& written, std::deque<Part>* parts) {
  ARROW_ASSIGN_OR_RAISE(const std::optional<FileSlice> slice,
                        SliceBefore(group, commit.instant.time, *written.follows));
  if (slice) {
    parts->push_front(PartOf(*slice, Part::Kind::kLeftOut));
    parts->front().new_base = written.base;
    return Status::OK();
  }
  if (commit.metadata.is_rebuilt) return Status::OK();
  return Gap(fmt::format("no longer has the rows of file group {} that the commit {} replaced",
                         RelativePath(group.first, group.second), commit.instant.time));
}

Status CommitPlanner::CheckOnlyInserts(const CompletedWrite& commit) {
  bool deletes = std::ranges::any_of(commit.metadata.replaced, [&](const auto& ids) {
    return !ids.second.empty() && pruner_.Keeps(ids.first);
  });
  bool updates = false;
  for (const WriteStat& stat : commit.metadata.stats) {
    deletes |= stat.deletes > 0 && pruner_.Keeps(stat.partition);
    updates |= stat.updates > 0 && pruner_.Keeps(stat.partition);
  }
  deletes &= scan_.stops_at_deletes;
  if (!deletes && !(updates && scan_.stops_at_updates)) return Status::OK();
  const std::string advice =
      scan_.appends ? fmt::format("leave out '{}', or set '{}' = 'true' if it is only overwritten",
                                  option::kOperation.name, option::kReadDeletes.name)
      : scan_.key.empty()
          ? "declare its PRIMARY KEY"
          : "write to a table that takes changes, and use no step that takes only inserts";
  return Error(
      "commit {} {} rows of table {}, which the query reads as inserts, so its result would be "
      "wrong. To follow the table's changes, {}. To take each new version of a row as one more "
      "row, and no delete, set '{}' = 'false'",
      commit.instant.time, deletes ? "deletes" : "updates", scan_.table.name.ToString(), advice,
      option::kReadDeletes.name);
}

Status CommitPlanner::PreferChangeLog(const GroupId& group, const Instant& commit,
                                      Written* written) const {
  // A change log has neither the old rows of updates nor more of a delete than its key. So whole
  // files are compared for those, while the default cleaning is still well away from them.
  constexpr int kRecentCommits = 20;
  const std::vector<Instant>& instants = state_.timeline.instants();
  const bool is_recent = std::ranges::count_if(instants, [&](const Instant& other) {
                           return other.is_write() && other.time > commit.time;
                         }) < kRecentCommits;
  const bool compares = scan_.gives_deletes && written->follows && written->logs.empty();
  if (written->base.empty() || scan_.replays || (compares && is_recent)) return Status::OK();
  const std::string name = written->base + std::string(kChangeLogSuffix);
  ARROW_ASSIGN_OR_RAISE(const auto found, FindKeptFile(state_.table, group.first, name));
  if (found) *written = {.logs = {DataFile{.name = name}}};
  return Status::OK();
}

Result<std::deque<Part>> CommitPlanner::Plan(const CompletedWrite& commit) {
  const CommitMetadata& metadata = commit.metadata;
  std::deque<Part> parts;
  if (IsTableService(state_.table.config, commit.instant, metadata) ||
      (scan_.skips_overwrites && metadata.operation.starts_with("INSERT_OVERWRITE"))) {
    return parts;
  }
  ARROW_RETURN_NOT_OK(CheckOnlyInserts(commit));
  ARROW_ASSIGN_OR_RAISE(auto groups, GroupFiles(metadata));
  for (auto& [group, written] : groups) {
    if (IsInletsCommit(metadata))
      ARROW_RETURN_NOT_OK(PreferChangeLog(group, commit.instant, &written));
    std::ranges::sort(written.logs, {}, [](const DataFile& log) {
      return std::tie(log.instant, log.log_version, log.write_token);
    });
    Part part = PartOf({.partition = group.first, .logs = written.logs}, Part::Kind::kRest);
    part.base = written.base;
    if (!IsInletsCommit(metadata) && !part.logs.empty())
      ARROW_RETURN_NOT_OK(AddRivals(group, commit.instant, &part));
    ARROW_RETURN_NOT_OK(LocateFiles(state_.table, part));
    parts.push_back(part);
    if (!scan_.gives_deletes) continue;
    if (!part.logs.empty()) {
      part.kind = Part::Kind::kRemovals;
      parts.push_front(std::move(part));
    } else if (written.follows) {
      ARROW_RETURN_NOT_OK(AddLeftOut(group, commit, written, &parts));
    }
  }
  for (const auto& [partition, file_ids] : metadata.replaced) {
    if (!scan_.gives_deletes || !pruner_.Keeps(partition)) continue;
    for (const std::string& file_id : file_ids) {
      ARROW_RETURN_NOT_OK(AddLeftOut({partition, file_id}, commit, {.follows = ""}, &parts));
    }
  }
  return parts;
}

}  // namespace inlet::hudi::source
