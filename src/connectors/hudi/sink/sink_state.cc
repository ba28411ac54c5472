#include "connectors/hudi/sink/sink_state.h"

#include <ranges>

#include "connectors/hudi/table/hudi_table.h"

namespace inlet::hudi {
namespace {

constexpr int kSinkStateVersion = 1;

}  // namespace

Result<SinkState> SinkState::Parse(const Json& json) {
  if (json.is_null()) return SinkState();
  try {
    if (json.at("version") != kSinkStateVersion) {
      return Error("the Hudi table's state in the checkpoint is of version {}; use a newer Inlet",
                   json.at("version").get<int>());
    }
    return SinkState{.publication = json.at("hudi").get<Publication>(),
                     .rows = json.at("rows").get<int64_t>(),
                     .files = json.at("files").get<int64_t>(),
                     .sweep = SweepOf(json)};
  } catch (const Json::exception& error) {
    return Error("the job's checkpoint is not that of a Hudi table ({}); run with --fresh",
                 error.what());
  }
}

Json SinkState::ToJson() const {
  Json json = {{"version", kSinkStateVersion},
               {"hudi", publication.empty() ? Json() : Json(publication)},
               {"rows", rows},
               {"files", files}};
  if (sweep) json["sweep"] = *sweep;
  return json;
}

std::optional<SweepState> SinkState::SweepOf(const Json& json) {
  if (!json.contains("sweep")) return std::nullopt;
  return json["sweep"].get<SweepState>();
}

bool SinkState::HasWork(const Json& json) {
  return json.contains("hudi") && !json["hudi"].is_null();
}

SinkCommit DescribePublication(const Publication& publication) {
  SinkCommit described;
  for (const Commit& commit : publication.commits) {
    const std::vector<WriteStat>& stats = commit.metadata.stats;
    described.timeline.push_back(
        {commit.instant, std::string(ActionName(commit.action)), std::ssize(stats)});
    for (const WriteStat& stat : stats) {
      described.files.push_back({stat.path, stat.writes, stat.file_bytes});
    }
  }
  if (const auto& plan = publication.compaction) {
    described.timeline.push_back(
        {plan->instant, "compaction-requested", std::ssize(plan->operations)});
  }
  if (const auto& plan = publication.clean) {
    TimelineEvent& clean = described.timeline.emplace_back(plan->instant, "clean");
    for (const auto& [partition, names] : plan->files) clean.files += std::ssize(names);
  }
  return described;
}

Result<std::set<std::string>> ReadJobsOfTable(const Table& table, const Timeline& timeline) {
  const std::vector<Instant> writes = timeline.CompletedWrites();
  for (const Instant& instant : writes | std::views::reverse) {
    ARROW_ASSIGN_OR_RAISE(const CommitMetadata commit, ReadCommit(table, instant));
    if (const auto found = commit.extra.find(kJobsKey); found != commit.extra.end()) {
      const std::vector<std::string> jobs = SplitFieldList(found->second);
      return std::set<std::string>(jobs.begin(), jobs.end());
    }
    if (commit.operation == "INSERT_OVERWRITE_TABLE") break;
  }
  return std::set<std::string>();
}

}  // namespace inlet::hudi
