#include "planner/job_sources.h"

#include <algorithm>
#include <utility>

#include "planner/scanned_table.h"
#include "runtime/api/abilities/merging.h"
#include "runtime/api/abilities/snapshots.h"
#include "runtime/job_spec.h"

namespace inlet::planner {
namespace {

bool NeedsWatermark(const SourcePlan& source, const JobPlan& job) {
  return source.watermark && std::ranges::any_of(source.branches, [&](const Branch& branch) {
           return !job.sinks[branch.sink_index].sink->traits().upserts;
         });
}

Result<SourcePlan> JoinGroup(std::vector<SourcePlan> group) {
  if (group.size() == 1) return std::move(group[0]);
  SourcePlan joined{.idle_timeout = group[0].idle_timeout};
  std::vector<std::shared_ptr<const Source>> tables;
  for (SourcePlan& member : group) {
    joined.table += (tables.empty() ? "" : ", ") + member.table;
    for (Branch& branch : member.branches) {
      branch.operators.insert(branch.operators.begin(), member.prelude.begin(),
                              member.prelude.end());
      branch.table = tables.size();
      joined.branches.push_back(std::move(branch));
    }
    tables.push_back(member.source);
    joined.joined.push_back({member.table, member.source});
  }
  ARROW_ASSIGN_OR_RAISE(joined.source,
                        FindAbility<SupportsMerging>(tables[0])->Merge(tables, /*is_extra=*/false));
  return joined;
}

}  // namespace

void JobSources::Add(Flow flow, const Branch& branch) {
  std::map<size_t, size_t> ordinals;
  for (Pipeline& pipeline : flow.pipelines) {
    size_t source = sources_.size();
    if (pipeline.scan) {
      source = source_of_table_.emplace(pipeline.scan->table.get(), source).first->second;
    }
    if (source == sources_.size()) sources_.emplace_back();
    const size_t ordinal = ordinals.emplace(source, ordinals.size()).first->second;
    Reader& reader = sources_[source].emplace_back(Reader{std::move(pipeline), branch});
    reader.branch.query = Digest(fmt::format("{} {}", ordinal, branch.query));
  }
}

Result<std::vector<SourcePlan>> JobSources::Open(const Planning& planning,
                                                 bool with_watermarks) const {
  std::vector<SourcePlan> plans;
  for (const std::vector<Reader>& readers : sources_) {
    const Pipeline& first = readers.front().pipeline;
    if (first.scan) {
      std::vector<const Scan*> scans;
      for (const Reader& reader : readers) scans.push_back(&*reader.pipeline.scan);
      ARROW_ASSIGN_OR_RAISE(plans.emplace_back(), OpenScans(planning, scans, with_watermarks));
    } else {
      plans.push_back({.table = "query",
                       .source = MakeQuerySource(first.query, first.inputs),
                       .branches = {Branch()}});
    }
    for (size_t index = 0; index < readers.size(); ++index) {
      Branch& branch = plans.back().branches[index];
      TransformChain operators = std::exchange(branch, readers[index].branch).operators;
      std::ranges::copy(readers[index].pipeline.operators, std::back_inserter(operators));
      branch.operators = std::move(operators);
    }
  }
  return plans;
}

Status JoinSources(JobPlan& job) {
  std::vector<std::vector<SourcePlan>> groups;
  std::map<std::string, size_t> group_of_key;
  for (SourcePlan& source : std::exchange(job.sources, {})) {
    const auto* merging = FindAbility<SupportsMerging>(source.source);
    size_t group = groups.size();
    if (merging != nullptr && !NeedsWatermark(source, job)) {
      group = group_of_key.emplace(merging->merge_key(), group).first->second;
    }
    if (group == groups.size()) groups.emplace_back();
    groups[group].push_back(std::move(source));
  }
  for (std::vector<SourcePlan>& group : groups) {
    ARROW_ASSIGN_OR_RAISE(job.sources.emplace_back(), JoinGroup(std::move(group)));
  }
  return Status::OK();
}

Status CheckReloads(const JobPlan& job) {
  for (const SourcePlan& source : job.sources) {
    const std::string option = SnapshotTraitsOf(*source.source).resnapshot_option;
    if (option.empty()) continue;
    for (const Branch& branch : source.branches) {
      const SinkPlan& sink = job.sinks[branch.sink_index];
      if (CanSweep(*sink.sink)) continue;
      return Error(
          "with {}, table {} may be read again, and {} would have to drop the rows that are gone. "
          "Only a Hudi table that takes upserts can do that; remove the option",
          option, source.table, sink.table);
    }
  }
  return Status::OK();
}

}  // namespace inlet::planner
