#include "connectors/hudi/source/slice_plan.h"

#include <algorithm>
#include <ranges>

#include "connectors/hudi/source/gap.h"
#include "connectors/hudi/source/path_values.h"
#include "hudi/services/history.h"

namespace inlet::hudi::source {
namespace {

/// The order_time of the newest commit up to `end` that changed rows, or "".
Result<std::string> NewestChange(const TableState& state, const std::string& end) {
  const std::vector<Instant> commits = state.timeline.CompletedWrites();
  std::string oldest;
  for (const Instant& commit : std::views::reverse(commits)) {
    if (!end.empty() && commit.order_time() > end) continue;
    oldest = commit.order_time();
    ARROW_ASSIGN_OR_RAISE(const CommitMetadata metadata, ReadCommit(state.table, commit));
    if (!IsTableService(state.table.config, commit, metadata)) break;
  }
  return oldest.empty() ? end : oldest;
}

/// `past` is the timeline as of `end`.
Status CheckStillWhole(const TableState& state, const Timeline& past, const std::string& end) {
  const std::string newest = CommitSet::Of(past).latest;
  if (newest.empty()) {
    ARROW_ASSIGN_OR_RAISE(const auto archived, ReadArchivedWrites(state.table, state.timeline, ""));
    if (archived.empty() || archived.front().instant.order_time() > end) return Status::OK();
    return Gap(fmt::format("cannot be read as of {}, which was archived", end));
  }
  if (newest == CommitSet::Of(state.timeline).latest) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(std::string whole_from, EarliestRetained(state.table, state.timeline));
  // A clean that counts versions does not say, and may have taken any but the newest.
  for (const Instant& instant : std::views::reverse(state.timeline.instants())) {
    if (whole_from.empty() && instant.action == Action::kClean) whole_from = instant.time;
  }
  if (whole_from <= newest) return Status::OK();
  return Gap(fmt::format("cannot be read as of {}: its files from before {} were cleaned", end,
                         whole_from));
}

}  // namespace

bool IsTableService(const TableConfig& config, const Instant& commit,
                    const CommitMetadata& metadata) {
  return metadata.compacted || metadata.operation == "COMPACT" ||
         metadata.operation == "LOG_COMPACT" || metadata.operation == "CLUSTER" ||
         (config.type == TableType::kMergeOnRead && commit.action == Action::kCommit);
}

std::string EndOf(const Scan& scan, const Timeline& timeline) {
  const Instant* named = scan.end.empty() ? nullptr : timeline.Find(scan.end);
  return named != nullptr ? named->order_time() : scan.end;
}

Result<CommitSet> CommitsBeforeStart(const Scan& scan, const TableState& state) {
  std::string start = scan.start;
  if (start.empty()) {
    ARROW_ASSIGN_OR_RAISE(start, NewestChange(state, EndOf(scan, state.timeline)));
  }
  if (start.empty() || start == kEarliest) return CommitSet();
  std::vector<Instant> later = state.timeline.CompletedWrites();
  if (state.table.has_layout_2() && !later.empty() && start < later.front().order_time()) {
    ARROW_ASSIGN_OR_RAISE(const auto archived,
                          ReadArchivedWrites(state.table, state.timeline, start));
    for (const CompletedWrite& write : archived) later.push_back(write.instant);
  }
  std::erase_if(later, [&](const Instant& commit) { return commit.order_time() < start; });
  return CommitSet::Before(start, state.timeline, later);
}

Part PartOf(const FileSlice& slice, Part::Kind kind) {
  Part part{.kind = kind, .partition = slice.partition, .base = slice.base ? slice.base->name : ""};
  for (const DataFile& log : slice.logs) part.logs.push_back(log.name);
  return part;
}

Result<Position> PlanSlices(const Scan& scan, const TableState& state, CommitSet before) {
  const std::string end = EndOf(scan, state.timeline);
  const Timeline timeline = end.empty() ? state.timeline : state.timeline.AsOf(end);
  if (!end.empty()) ARROW_RETURN_NOT_OK(CheckStillWhole(state, timeline, end));
  Position position{.before = std::move(before), .through = CommitSet::Of(timeline)};
  if (position.through.latest.empty()) return position;

  PartitionPruner pruner(scan, state.table.config);
  const auto wanted = [&](const std::string& partition) { return pruner.Keeps(partition); };
  ARROW_ASSIGN_OR_RAISE(const FileView view, FileView::Load(state.table, timeline, wanted));
  const std::string& first_new =
      position.before.except.empty() ? position.before.latest : *position.before.except.begin();
  for (FileSlice& slice : view.Snapshot()) {
    if (scan.query == Query::kReadOptimized) slice.logs.clear();
    if (slice.logs.empty() && (!slice.base || slice.base->instant < first_new)) continue;
    position.parts.push_back(
        PartOf(slice, scan.merges ? Part::Kind::kMerged : Part::Kind::kUnmerged));
  }
  return position;
}

}  // namespace inlet::hudi::source
