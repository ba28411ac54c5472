#include "connectors/files/sink/commit_state.h"

#include "base/text.h"

namespace inlet::files {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StagedFile, name, rows, bytes, merged)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FlushedPartition, values, files)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Publication, values, location, files, replaces, commit, rows,
                                   late)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CommitTotals, rows, files, partition_commits, late_rows)

// The stored format calls the staged files `held`.
void to_json(Json& json, const PendingPartition& pending) {
  json = {{"values", pending.values},
          {"rows", pending.rows},
          {"first_seen", pending.first_seen},
          {"held", pending.staged}};
}

void from_json(const Json& json, PendingPartition& pending) {
  json.at("values").get_to(pending.values);
  json.at("rows").get_to(pending.rows);
  json.at("first_seen").get_to(pending.first_seen);
  json.at("held").get_to(pending.staged);
}

namespace {

constexpr int kVersion = 1;

}  // namespace

Result<CommitState> CommitState::Parse(const Json& json) {
  CommitState state;
  if (json.is_null()) return state;
  try {
    if (json.at("version") != kVersion) {
      return Error("the checkpoint holds a file sink's state of version {}; use a newer Inlet",
                   json.at("version").dump());
    }
    json.at("totals").get_to(state.totals);
    if (json.contains("watermark")) state.watermark = json.at("watermark").get<int64_t>();
    json.at("waiting").get_to(state.waiting);
    json.at("publish").get_to(state.publish);
    json.at("discard").get_to(state.discard);
  } catch (const Json::exception& error) {
    return Error("the file sink's state in the checkpoint is damaged: {}", Excerpt(error.what()));
  }
  return state;
}

bool CommitState::HasWork(const Json& json) {
  const auto has = [&](const char* key) { return json.contains(key) && !json.at(key).empty(); };
  return has("publish") || has("discard");
}

Json CommitState::ToJson() const {
  Json json = {{"version", kVersion},
               {"totals", totals},
               {"waiting", waiting},
               {"publish", publish},
               {"discard", discard}};
  if (watermark) json["watermark"] = *watermark;
  return json;
}

Json FlushedToJson(const std::vector<FlushedPartition>& partitions) {
  return partitions.empty() ? Json() : Json(partitions);
}

Result<std::vector<FlushedPartition>> ParseFlushed(const Json& json) {
  try {
    return json.is_null() ? std::vector<FlushedPartition>()
                          : json.get<std::vector<FlushedPartition>>();
  } catch (const Json::exception& error) {
    return Error("a writer's report is damaged: {}", Excerpt(error.what()));
  }
}

}  // namespace inlet::files
