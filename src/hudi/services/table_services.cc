#include "hudi/services/table_services.h"

#include <algorithm>
#include <set>

#include "base/log.h"
#include "hudi/services/metadata_table.h"
#include "hudi/services/recovery.h"
#include "hudi/services/staging.h"

namespace inlet::hudi {
namespace {

Status SecondWriter(const Table& table, std::string_view verb, const Instant& instant) {
  return Error(
      "another program {} {} {} of the Hudi table at '{}'; a table has one writer, so stop the "
      "other and run this job again",
      verb, ActionName(instant.action), instant.time, table.uri);
}

// On a local disk a completed file shows before its content, and would seem to replace nothing.
Result<bool> HasHalfWrittenReplace(const Table& table, const std::vector<Instant>& instants) {
  for (const Instant& instant : instants) {
    if (instant.action != Action::kReplaceCommit || !instant.is_completed()) continue;
    ARROW_ASSIGN_OR_RAISE(const auto content, ReadInstantFile(table, instant));
    if (!ParseCommitFile(content.value_or("")).ok()) return true;
  }
  return false;
}

}  // namespace

TableServices::TableServices(Table table, const ServicePolicies& policies, TakeOver take_over)
    : table_(std::move(table)),
      policies_(policies),
      take_over_(std::move(take_over)),
      zone_(table_.zone()) {
  if (table_.config.type == TableType::kCopyOnWrite) policies_.compaction = {.enabled = false};
}

Result<TableServices> TableServices::Open(Table table, const ServicePolicies& policies,
                                          TakeOver take_over) {
  ARROW_RETURN_NOT_OK(CheckWritable(table));
  TableServices services(std::move(table), policies, std::move(take_over));
  ARROW_RETURN_NOT_OK(RecoverTable(&services.table_, services.take_over_));
  ARROW_ASSIGN_OR_RAISE(Timeline timeline, Timeline::Load(services.table_));
  for (const Instant& instant : timeline.instants()) {
    if (!instant.is_write() || instant.is_completed()) continue;
    ARROW_ASSIGN_OR_RAISE(const bool is_service, RearrangesRows(services.table_, instant));
    if (!is_service) return SecondWriter(services.table_, "wrote", instant);
  }
  ARROW_ASSIGN_OR_RAISE(const bool is_early,
                        HasHalfWrittenReplace(services.table_, timeline.instants()));
  if (is_early)
    return TransientError("a replacecommit of '{}' is just being written", services.table_.uri);
  ARROW_RETURN_NOT_OK(services.Load(std::move(timeline)));
  for (const Instant& instant : services.timeline_.instants()) {
    if (!instant.is_write() || instant.is_completed() ||
        services.compactions_.contains(instant.time))
      continue;
    LogNotice(
        "{0} {1} of '{2}' is left to the program that began it; if that has stopped for good, set "
        "'{3}' = '{1}'",
        instant.action == Action::kCompaction ? "compaction" : "clustering", instant.time,
        services.table_.uri, kTakeOverOption);
  }
  return services;
}

Status TableServices::Load(Timeline timeline) {
  timeline_ = std::move(timeline);
  ARROW_RETURN_NOT_OK(DropMetadataTable(&table_, timeline_));
  ARROW_ASSIGN_OR_RAISE(view_, FileView::Load(table_, timeline_));
  compactions_.clear();
  for (const Instant& pending : timeline_.Pending(Action::kCompaction)) {
    if (pending.state != State::kRequested) continue;
    ARROW_ASSIGN_OR_RAISE(auto plan, ReadCompactionPlan(table_, pending.time));
    if (plan && (!plan->is_foreign || take_over_.instants.contains(pending.time))) {
      compactions_[pending.time] = std::move(*plan);
    }
  }
  latest_time_ = std::max(latest_time_, timeline_.LatestTime());
  ARROW_ASSIGN_OR_RAISE(const auto archive, ListArchiveFiles(table_));
  if (!archive.empty()) last_archive_number_ = archive.rbegin()->first;
  return Status::OK();
}

std::string TableServices::NextInstant(int64_t now_millis) {
  return latest_time_ = NextInstantTime(latest_time_, now_millis, zone_);
}

Result<std::vector<Instant>> TableServices::FindNewServices(const Timeline& listed) const {
  for (const Instant& known : timeline_.CompletedWrites()) {
    // On a merge-on-read table this is a compaction, which a Publication may pass over.
    const bool is_compaction =
        known.action == Action::kCommit && table_.config.type == TableType::kMergeOnRead;
    if (!is_compaction && !listed.IsCommitted(known.time)) {
      return SecondWriter(table_, "removed", known);
    }
  }
  std::vector<Instant> services;
  for (const Instant& instant : listed.instants()) {
    const Instant* known = timeline_.Find(instant.time);
    if (!instant.is_write() || (known != nullptr && *known == instant)) continue;
    // A Publication may also pass over its archiving.
    if (instant.is_completed() && instant.time <= archived_through_) continue;
    ARROW_ASSIGN_OR_RAISE(const bool is_service, RearrangesRows(table_, instant));
    if (!is_service) {
      const Status error = SecondWriter(table_, "wrote", instant);
      // A clustering's plan may be half written. The next start can tell.
      const bool is_unsure =
          instant.action == Action::kReplaceCommit && instant.state == State::kRequested;
      return is_unsure ? MarkTransient(error) : error;
    }
    services.push_back(instant);
  }
  return services;
}

Result<TableServices::ExternalChanges> TableServices::Refresh() {
  is_outdated_ = false;
  ARROW_ASSIGN_OR_RAISE(Timeline listed, Timeline::Load(table_));
  if (listed == timeline_) return ExternalChanges();
  ARROW_ASSIGN_OR_RAISE(const std::vector<Instant> services, FindNewServices(listed));
  if (!listed.Pending(Action::kRestore).empty()) {
    return SecondWriter(table_, "began", listed.Pending(Action::kRestore).front());
  }
  ARROW_ASSIGN_OR_RAISE(is_outdated_, HasHalfWrittenReplace(table_, services));
  if (is_outdated_) return ExternalChanges();
  ARROW_RETURN_NOT_OK(CheckMetadataTable(table_, listed, take_over_));
  ARROW_RETURN_NOT_OK(Load(std::move(listed)));
  return ExternalChanges{
      .any = true, .moved_rows = std::ranges::any_of(services, [](const Instant& service) {
                     return service.action == Action::kReplaceCommit && service.is_completed();
                   })};
}

Status TableServices::CheckBeforeCommit(const Commit* write, bool has_relisted) {
  ARROW_ASSIGN_OR_RAISE(const Timeline listed, Timeline::Load(table_));
  is_outdated_ = listed != timeline_;
  if (!is_outdated_) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(const std::vector<Instant> services, FindNewServices(listed));
  if (write == nullptr) return Status::OK();
  std::set<std::pair<std::string, std::string>> written;
  for (const WriteStat& stat : write->metadata.stats) written.emplace(stat.partition, stat.file_id);
  for (const auto& [partition, file_ids] : write->metadata.replaced) {
    for (const std::string& file_id : file_ids) written.emplace(partition, file_id);
  }
  const auto is_written = [&](const CompactionOperation& slice) {
    return written.contains({slice.partition, slice.file_id});
  };
  for (const Instant& service : services) {
    // Hudi's streaming readers would pass over a commit that is older than one they have seen.
    // And the writers must not build on output that nobody has checked for missed rows.
    bool is_in_the_way = service.is_completed() &&
                         (service.time > write->instant || (has_relisted && !write->only_adds()));
    if (service.action == Action::kReplaceCommit) {
      ARROW_ASSIGN_OR_RAISE(const auto plan, ReadClusteringPlan(table_, service.time));
      is_in_the_way |= plan && std::ranges::any_of(plan->operations, is_written);
    }
    if (is_in_the_way) {
      return TransientError("table service {} of another program changed '{}' during this commit",
                            service.time, table_.uri);
    }
  }
  return Status::OK();
}

Result<Publication> TableServices::Prepare(std::vector<Commit> commits,
                                           const std::string& staging_uri, int64_t now_millis,
                                           bool plans_services) {
  Publication publication{.staging_uri = staging_uri, .commits = std::move(commits)};
  for (const Commit& commit : publication.commits)
    latest_time_ = std::max(latest_time_, commit.instant);
  // A time is used up only by a plan that comes about.
  const auto next_time = [&] { return NextInstantTime(latest_time_, now_millis, zone_); };

  const bool plans = plans_services && !is_outdated_;
  if (plans) {
    publication.clean = PlanClean(timeline_, view_, policies_.clean, next_time());
    ARROW_RETURN_NOT_OK(TakeArchive(&publication));
  }
  for (const Commit& commit : publication.commits)
    ARROW_RETURN_NOT_OK(TakeCommit(commit, &publication));
  std::ranges::sort(publication.new_partitions);
  if (const auto& plan = publication.clean) {
    latest_time_ = plan->instant;
    timeline_.Put({plan->instant, Action::kClean});
  }
  if (plans)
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

Status TableServices::TakeCommit(const Commit& commit, Publication* publication) {
  const bool is_expected =
      commit.action == Action::kCompaction
          ? compactions_.erase(commit.instant) > 0
          : !timeline_.Find(commit.instant) && !timeline_.IsArchived(commit.instant);
  if (!is_expected) {
    return Error("{} {} does not follow from the timeline of '{}'", ActionName(commit.action),
                 commit.instant, table_.uri);
  }
  std::set<std::string> partitions;
  for (const WriteStat& stat : commit.metadata.stats) {
    if (view_.partitions().contains(stat.partition)) continue;
    if (partitions.empty()) {
      for (const auto& [known, groups] : view_.partitions()) partitions.insert(known);
    }
    ARROW_RETURN_NOT_OK(CheckPartitionPath(stat.partition));
    ARROW_RETURN_NOT_OK(CheckNotNested(partitions, stat.partition));
    partitions.insert(stat.partition);
    publication->new_partitions.push_back(stat.partition);
    view_.AddCommit(commit.instant, {.stats = {stat}});
  }
  timeline_.Put(commit.completed());
  view_.AddCommit(commit.instant, commit.metadata);
  return Status::OK();
}

Status TableServices::TakeArchive(Publication* publication) {
  const std::vector<Instant> leaving = PlanArchive(timeline_, view_, policies_);
  if (leaving.empty()) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(publication->archive, StageArchive(table_, leaving, ++last_archive_number_,
                                                           publication->staging_uri));
  for (const Instant& instant : leaving) timeline_.Remove(instant.time);
  archived_through_ = leaving.back().time;
  return Status::OK();
}

}  // namespace inlet::hudi
