#include "hudi/services/table_keeper.h"

#include <algorithm>

#include "hudi/services/recovery.h"
#include "hudi/services/staging.h"

namespace inlet::hudi {
namespace {

// Hudi's readers look for no partition inside another.
Status CheckNotNested(const FileView& view, const std::string& partition) {
  const auto& known = view.partitions();
  const auto below = known.lower_bound(partition + "/");
  std::string other =
      below != known.end() && below->first.starts_with(partition + "/") ? below->first : "";
  for (size_t end = partition.find('/'); end != std::string::npos;
       end = partition.find('/', end + 1)) {
    if (known.contains(partition.substr(0, end))) other = partition.substr(0, end);
  }
  if (other.empty()) return Status::OK();
  return Error(
      "of the partitions '{}' and '{}' one is inside the other, where Hudi's readers would miss "
      "it; "
      "replace the '/' in the value, or use a table with "
      "'hoodie.datasource.write.partitionpath.urlencode' = 'true'",
      partition, other);
}

}  // namespace

TableKeeper::TableKeeper(Table table, const ServicePolicies& policies)
    : table_(std::move(table)), policies_(policies), zone_(table_.zone()) {
  if (table_.config.type == TableType::kCopyOnWrite) policies_.compaction = {.enabled = false};
}

Result<TableKeeper> TableKeeper::Open(Table table, const ServicePolicies& policies,
                                      const std::function<Status()>& confirm_owner) {
  ARROW_RETURN_NOT_OK(CheckWritable(table));
  TableKeeper keeper(std::move(table), policies);
  ARROW_RETURN_NOT_OK(RecoverTable(&keeper.table_, keeper.policies_.compaction, confirm_owner));
  ARROW_ASSIGN_OR_RAISE(keeper.timeline_, Timeline::Load(keeper.table_));
  ARROW_ASSIGN_OR_RAISE(keeper.view_, FileView::Load(keeper.table_, keeper.timeline_));
  for (const Instant& pending : keeper.timeline_.Pending(Action::kCompaction)) {
    ARROW_ASSIGN_OR_RAISE(auto plan, ReadCompactionPlan(keeper.table_, pending.time));
    if (plan) keeper.compactions_[pending.time] = std::move(*plan);
  }
  keeper.latest_time_ = keeper.timeline_.LatestTime();
  ARROW_ASSIGN_OR_RAISE(const auto archive, ListArchiveFiles(keeper.table_));
  if (!archive.empty()) keeper.last_archive_number_ = archive.rbegin()->first;
  return keeper;
}

std::string TableKeeper::NextInstant(int64_t now_millis) {
  return latest_time_ = NextInstantTime(latest_time_, now_millis, zone_);
}

Status TableKeeper::CheckSoleWriter() const {
  ARROW_ASSIGN_OR_RAISE(const Timeline listed, Timeline::Load(table_));
  const bool has_compactor = policies_.compaction.runs_elsewhere;
  Status outcome;
  // Each instant that one side has and the other lacks in that state.
  for (const bool is_new : {true, false}) {
    const std::vector<Instant>& others = (is_new ? timeline_ : listed).instants();
    for (const Instant& instant : (is_new ? listed : timeline_).instants()) {
      const auto same_time = std::ranges::equal_range(others, instant.time, {}, &Instant::time);
      if (std::ranges::count(same_time, instant) > 0) continue;
      const std::string change = fmt::format("another program {} {} {} of the Hudi table at '{}'",
                                             is_new ? "wrote" : "removed",
                                             ActionName(instant.action), instant.time, table_.uri);
      const bool is_planned = compactions_.contains(instant.time) && !same_time.empty();
      if (has_compactor && is_planned && !instant.is_completed()) continue;
      const bool is_service =
          is_planned || !instant.is_write() || (!is_new && listed.IsArchived(instant.time));
      if (instant.action != Action::kSavepoint && !(has_compactor && is_service)) {
        return Error("{}; a table has one writer, so stop the other and run this job again",
                     change);
      }
      outcome = TransientError("{}, so the table is read again", change);
    }
  }
  return outcome;
}

Result<Publication> TableKeeper::Prepare(std::vector<Commit> commits,
                                         const std::string& staging_uri, int64_t now_millis) {
  Publication publication{.staging_uri = staging_uri, .commits = std::move(commits)};
  for (const Commit& commit : publication.commits)
    latest_time_ = std::max(latest_time_, commit.instant);
  // A time is used up only by a plan that comes about.
  const auto next_time = [&] { return NextInstantTime(latest_time_, now_millis, zone_); };

  publication.clean = PlanClean(timeline_, view_, policies_.clean, next_time());
  ARROW_RETURN_NOT_OK(TakeArchive(&publication));
  for (const Commit& commit : publication.commits)
    ARROW_RETURN_NOT_OK(TakeCommit(commit, &publication));
  std::ranges::sort(publication.new_partitions);
  if (const auto& plan = publication.clean) {
    latest_time_ = plan->instant;
    timeline_.Put({plan->instant, Action::kClean});
  }
  publication.compaction = PlanCompaction(timeline_, view_, policies_.compaction, next_time());
  if (const auto& plan = publication.compaction) {
    latest_time_ = plan->instant;
    timeline_.Put({plan->instant, Action::kCompaction, State::kRequested});
    compactions_[plan->instant] = *plan;
  }
  if (publication.empty()) return Publication();
  UpdateView(publication, &view_);
  publication.latest_time = latest_time_;
  ARROW_RETURN_NOT_OK(StageTimelineFiles(table_, publication));
  return publication;
}

Status TableKeeper::TakeCommit(const Commit& commit, Publication* publication) {
  const bool is_expected =
      commit.action == Action::kCompaction
          ? compactions_.erase(commit.instant) > 0
          : !timeline_.Find(commit.instant) && !timeline_.IsArchived(commit.instant);
  if (!is_expected) {
    return Error("{} {} does not follow from the timeline of '{}'", ActionName(commit.action),
                 commit.instant, table_.uri);
  }
  for (const WriteStat& stat : commit.metadata.stats) {
    if (view_.partitions().contains(stat.partition)) continue;
    ARROW_RETURN_NOT_OK(CheckPartitionPath(stat.partition));
    ARROW_RETURN_NOT_OK(CheckNotNested(view_, stat.partition));
    publication->new_partitions.push_back(stat.partition);
    view_.AddCommit(commit.instant, {.stats = {stat}});
  }
  timeline_.Put(commit.completed());
  view_.AddCommit(commit.instant, commit.metadata);
  return Status::OK();
}

Status TableKeeper::TakeArchive(Publication* publication) {
  const std::vector<Instant> leaving = PlanArchive(timeline_, view_, policies_);
  if (leaving.empty()) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(publication->archive, StageArchive(table_, leaving, ++last_archive_number_,
                                                           publication->staging_uri));
  for (const Instant& instant : leaving) timeline_.Remove(instant.time);
  return Status::OK();
}

}  // namespace inlet::hudi
