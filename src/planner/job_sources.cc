#include "planner/job_sources.h"

#include <algorithm>
#include <utility>

#include "planner/scanned_table.h"
#include "runtime/api/abilities/merging.h"
#include "runtime/api/abilities/snapshots.h"
#include "runtime/job_spec.h"

namespace inlet::planner {
namespace {

bool KeepsStateOf(const JobGraph& graph, const Branch& branch) {
  return branch.via &&
         std::ranges::any_of(graph.OperatorsFrom(*branch.via), [&](const auto& reached) {
           return graph.operators[reached.first].state.has_value();
         });
}

bool NeedsWatermark(const SourcePlan& source, const JobPlan& job) {
  return source.node.watermark && std::ranges::any_of(source.branches, [&](const Branch& branch) {
           if (branch.via)
             return job.stateful.AwaitsWatermarks() || source.node.alignment.has_value();
           return !job.sinks[branch.sink_index].sink->traits().upserts;
         });
}

Result<SourcePlan> MergeGroup(std::vector<SourcePlan> group) {
  if (group.size() == 1) return std::move(group[0]);
  SourcePlan merged{.node = {.idle_timeout = group[0].node.idle_timeout}};
  std::vector<std::shared_ptr<const Source>> tables;
  for (SourcePlan& member : group) {
    const SourceNode& node = member.node;
    merged.node.table += (tables.empty() ? "" : ", ") + node.table;
    for (Branch& branch : member.branches) {
      branch.transforms.insert(branch.transforms.begin(), node.prelude.begin(), node.prelude.end());
      branch.table = tables.size();
      merged.branches.push_back(std::move(branch));
    }
    tables.push_back(node.source);
    merged.merged.push_back({node.table, node.source, member.traits()});
  }
  ARROW_ASSIGN_OR_RAISE(merged.node.source,
                        FindAbility<SupportsMerging>(tables[0])->Merge(tables, /*is_extra=*/false));
  return merged;
}

BoundedQuery DescribeQuery(const Chain& chain) {
  BoundedQuery query{.result = chain.result, .scan_order = chain.scan_order};
  std::set<std::string> identities;
  std::map<const ScannedTable*, size_t> tables;
  for (const auto& [source, table] : chain.scans) {
    identities.insert(table->traits.identity);
    const auto [entry, is_new] = tables.emplace(table, tables.size());
    if (is_new) query.scans.emplace_back();
    query.scans[entry->second].push_back(source);
  }
  query.identity = QueryIdentity(identities);
  return query;
}

}  // namespace

void JobSources::Add(std::vector<Chain> chains, const Branch& branch) {
  std::map<size_t, size_t> ordinals;
  for (Chain& chain : chains) {
    size_t source = sources_.size();
    if (chain.scan) {
      source = source_of_table_.emplace(chain.scan->table.get(), source).first->second;
    }
    if (source == sources_.size()) sources_.emplace_back();
    const size_t ordinal = ordinals.emplace(source, ordinals.size()).first->second;
    Use& use = sources_[source].emplace_back(Use{std::move(chain), branch});
    use.branch.via = use.chain.via;
    use.branch.query = Digest(fmt::format("{} {}", ordinal, branch.query));
  }
}

Result<std::vector<SourcePlan>> JobSources::Open(const Planning& planning, const JobGraph& graph,
                                                 bool sinks_need_watermarks) const {
  std::vector<SourcePlan> plans;
  for (const std::vector<Use>& uses : sources_) {
    const Chain& first = uses.front().chain;
    if (first.scan) {
      std::vector<const Scan*> scans;
      WatermarkUse watermarks =
          sinks_need_watermarks ? WatermarkUse::kForSinks : WatermarkUse::kNone;
      for (const Use& use : uses) {
        scans.push_back(&*use.chain.scan);
        if (KeepsStateOf(graph, use.branch) || (use.branch.via && graph.AwaitsWatermarks()))
          watermarks = WatermarkUse::kForOperators;
      }
      ARROW_ASSIGN_OR_RAISE(plans.emplace_back(), OpenScans(planning, scans, watermarks));
    } else {
      plans.push_back(
          {.node = {.table = "query"}, .branches = {Branch()}, .query = DescribeQuery(first)});
    }
    for (size_t index = 0; index < uses.size(); ++index) {
      Branch& branch = plans.back().branches[index];
      TransformChain transforms = std::exchange(branch, uses[index].branch).transforms;
      std::ranges::copy(uses[index].chain.transforms, std::back_inserter(transforms));
      branch.transforms = std::move(transforms);
    }
  }
  return plans;
}

Status MergeSources(JobPlan& job) {
  std::vector<std::vector<SourcePlan>> groups;
  std::map<std::string, size_t> group_of_key;
  for (SourcePlan& source : std::exchange(job.sources, {})) {
    const auto* merging = FindAbility<SupportsMerging>(source.node.source);
    size_t group = groups.size();
    if (merging != nullptr && !NeedsWatermark(source, job)) {
      group = group_of_key.emplace(merging->merge_key(), group).first->second;
    }
    if (group == groups.size()) groups.emplace_back();
    groups[group].push_back(std::move(source));
  }
  for (std::vector<SourcePlan>& group : groups) {
    ARROW_ASSIGN_OR_RAISE(job.sources.emplace_back(), MergeGroup(std::move(group)));
  }
  return Status::OK();
}

Status CheckResnapshots(const JobPlan& job) {
  for (const SourcePlan& source : job.sources) {
    if (source.query) continue;
    const std::string option = SnapshotTraitsOf(*source.node.source).resnapshot_option;
    if (option.empty()) continue;
    for (const Branch& branch : source.branches) {
      const SinkPlan& sink = job.sinks[branch.sink_index];
      if (branch.via) {
        return Error(
            "with {}, table {} may be read again, and the state of the query into {} would count "
            "its rows twice; remove the option. If EXPLAIN shows no state but UpsertMaterialize, "
            "and the sink's key is always unique, SET 'table.exec.sink.upsert-materialize' = "
            "'NONE' instead",
            option, source.node.table, sink.table);
      }
      if (CanSweep(*sink.sink)) continue;
      return Error(
          "with {}, table {} may be read again, and {} would have to drop the rows that are gone. "
          "Only a Hudi table that takes upserts can do that; remove the option",
          option, source.node.table, sink.table);
    }
  }
  return Status::OK();
}

}  // namespace inlet::planner
