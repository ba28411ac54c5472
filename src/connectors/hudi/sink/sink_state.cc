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
                     .files = json.at("files").get<int64_t>()};
  } catch (const Json::exception& error) {
    return Error("the job's checkpoint is not that of a Hudi table ({}); run with --fresh",
                 error.what());
  }
}

Json SinkState::ToJson() const {
  return {{"version", kSinkStateVersion},
          {"hudi", publication.empty() ? Json() : Json(publication)},
          {"rows", rows},
          {"files", files}};
}

bool SinkState::HasWork(const Json& json) {
  return json.contains("hudi") && !json["hudi"].is_null();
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
