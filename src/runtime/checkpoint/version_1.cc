#include "runtime/checkpoint/version_1.h"

#include <algorithm>

#include "base/text.h"
#include "runtime/checkpoint/split_json.h"
#include "runtime/job_spec.h"
#include "storage/uri.h"

namespace inlet {
namespace {

constexpr std::string_view kMigrated = "version-1";

struct SinkVersion1 {
  Json state;
  std::optional<int64_t> watermark;
  bool has_rows = false;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SinkVersion1, state, watermark, has_rows)

struct CheckpointVersion1 {
  int64_t number = 0;
  int64_t series = 0;
  int64_t epoch = 0;
  int64_t time = 0;
  std::string statement_digest;
  bool finished = false;
  bool published = false;
  std::map<std::string, std::vector<SavedSplit>> sources;
  std::map<std::string, SinkVersion1> sinks;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CheckpointVersion1, number, series, epoch, time,
                                   statement_digest, finished, published, sources, sinks)

/// Takes the `#2` off the key of an identity's second source or sink.
template <typename T>
std::string IdentityOfKey(const std::string& key, const std::map<std::string, T>& all) {
  const std::string stem = key.substr(0, key.rfind('#'));
  return stem != key && all.contains(stem) && ParseInteger(key.substr(stem.size() + 1)) ? stem
                                                                                        : key;
}

bool WasSweeping(const Json& state) {
  const Json::json_pointer stage("/sweep/stage");
  return state.is_object() && state.contains(stage) && state.at(stage) != "done";
}

/// Version 1 told the rows of a new MySQL snapshot by their commit, and not by a tag. One that was
/// under way begins again.
void RestartSnapshots(Checkpoint& checkpoint) {
  for (auto& [key, splits] : checkpoint.sources) {
    for (SavedSplit& saved : splits) {
      Json& position = saved.split.position;
      if (position.contains("reload") && position.at("reload") != 0)
        position["wants_reload"] = true;
    }
  }
}

}  // namespace

Result<Checkpoint> MigrateVersion1(std::string_view body, const std::string& job_id) {
  ARROW_ASSIGN_OR_RAISE(const auto old, FromJsonText<CheckpointVersion1>(body));
  Checkpoint checkpoint{old.number,   old.series,  old.epoch, old.time, old.statement_digest,
                        old.finished, old.sources, {},        {}};
  std::vector<Load> loads;
  for (const auto& [key, splits] : old.sources) {
    loads.push_back(
        {.key = {.query = fmt::format("{} {} {} {}", kMigrated, job_id, old.statement_digest, key)},
         .run = old.time,
         .selector = IdentityOfKey(key, old.sources),
         .source = key});
  }
  for (const auto& [key, sink] : old.sinks) {
    const std::string identity = IdentityOfKey(key, old.sinks);
    checkpoint.sinks[key] = {.id = identity == key ? job_id : Digest(job_id + key),
                             .location = SplitUri(identity).path.starts_with('/') ? identity : "",
                             .state = sink.state,
                             .published = old.published,
                             .watermark = sink.watermark,
                             .has_rows = sink.has_rows,
                             .loads = loads};
  }
  if (std::ranges::any_of(old.sinks, [](auto& sink) { return WasSweeping(sink.second.state); })) {
    RestartSnapshots(checkpoint);
  }
  return checkpoint;
}

std::optional<Version1Origin> FindVersion1Origin(const Load& load) {
  const std::vector<std::string> words = SplitText(load.key.query, ' ');
  if (words.size() < 4 || words[0] != kMigrated) return std::nullopt;
  return Version1Origin{words[1], words[2]};
}

}  // namespace inlet
