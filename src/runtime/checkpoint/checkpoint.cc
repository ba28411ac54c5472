#include "runtime/checkpoint/checkpoint.h"

#include <zlib.h>

#include <algorithm>

#include "base/text.h"
#include "runtime/checkpoint/split_json.h"
#include "runtime/checkpoint/version_1.h"

namespace inlet {

NLOHMANN_JSON_SERIALIZE_ENUM(Load::State, {{Load::State::kRunning, "running"},
                                           {Load::State::kIdle, "idle"},
                                           {Load::State::kFinished, "finished"},
                                           {Load::State::kReplaced, "replaced"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LoadKey, query, partition, job, target, bounded)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LoadTags, current, families, shared, sweeps)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Load, key, state, generation, script, name, run,
                                                selector, only, server, startup, source, slot, tags,
                                                operators, saved_state)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(WriteMark, time, counts)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SavedSink, id, location, is_local, is_dead_letters, state,
                                   published, watermark, has_rows, mark, seen, loads)

void to_json(Json& json, const Checkpoint& checkpoint) {
  json = {{"number", checkpoint.number},
          {"series", checkpoint.series},
          {"epoch", checkpoint.epoch},
          {"time", checkpoint.time},
          {"statement_digest", checkpoint.statement_digest},
          {"finished", checkpoint.finished},
          {"sources", checkpoint.sources},
          {"sinks", checkpoint.sinks}};
  if (!checkpoint.states.empty()) json["operators"] = checkpoint.states;
}

void from_json(const Json& json, Checkpoint& checkpoint) {
  checkpoint = {json.at("number"),
                json.at("series"),
                json.at("epoch"),
                json.at("time"),
                json.at("statement_digest"),
                json.at("finished"),
                json.at("sources"),
                json.at("sinks"),
                json.value("operators", SavedStates())};
}

namespace {

constexpr std::string_view kMagic = "inlet-checkpoint";
constexpr int64_t kVersion = 2;

std::string Checksum(std::string_view body) {
  return fmt::format("{:08x}",
                     crc32_z(0, reinterpret_cast<const Bytef*>(body.data()), body.size()));
}

Result<Checkpoint> ParseBody(std::string_view body) {
  ARROW_ASSIGN_OR_RAISE(auto checkpoint, FromJsonText<Checkpoint>(body));
  for (const auto& [key, sink] : checkpoint.sinks) {
    for (const Load& load : sink.loads) {
      const bool may_lack = load.state == Load::State::kReplaced && load.source.empty();
      if (!may_lack && !checkpoint.sources.contains(load.source)) {
        return Error("a load of {} has no position", Excerpt(key));
      }
      if (!load.saved_state.empty() && !checkpoint.states.contains(load.saved_state)) {
        return Error("a load of {} has no state", Excerpt(key));
      }
    }
  }
  return checkpoint;
}

}  // namespace

std::vector<Split> PositionsOf(const std::vector<SavedSplit>& splits) {
  std::vector<Split> positions;
  for (const SavedSplit& saved : splits) positions.push_back(saved.split);
  return positions;
}

bool Checkpoint::HasRows() const {
  return std::ranges::any_of(sinks, [](const auto& sink) { return sink.second.has_rows; });
}

bool Checkpoint::IsPublished() const {
  return std::ranges::all_of(sinks, [](const auto& sink) { return sink.second.published; });
}

void Checkpoint::SetPublished() {
  for (auto& [key, sink] : sinks) sink.published = true;
}

SavedStates Checkpoint::StatesOf(const SavedSink& sink) const {
  SavedStates used;
  for (const Load& load : sink.loads) {
    if (!load.saved_state.empty()) used.try_emplace(load.saved_state, states.at(load.saved_state));
  }
  return used;
}

Checkpoint Checkpoint::Select(
    const std::function<bool(const SavedSink&)>& keeps,
    const std::function<Json(const std::string&, const Json&)>& narrow) const {
  Checkpoint part{number, series, epoch, time, statement_digest, finished, {}, {}, {}};
  for (const auto& [key, sink] : sinks) {
    if (!keeps(sink)) continue;
    part.sinks.emplace(key, sink);
    part.states.merge(StatesOf(sink));
    for (const Load& load : sink.loads) {
      const auto source = sources.find(load.source);
      if (source == sources.end() || part.sources.contains(load.source)) continue;
      std::vector<SavedSplit>& splits = part.sources[load.source];
      for (const auto& [split, watermark, quiet_since] : source->second) {
        Json position = narrow ? narrow(load.source, split.position) : split.position;
        splits.push_back({{split.id, std::move(position), split.finished}, watermark, quiet_since});
      }
    }
  }
  return part;
}

bool Checkpoint::SameProgress(const Checkpoint& other) const {
  return finished == other.finished && Json(sources) == Json(other.sources) &&
         Json(sinks) == Json(other.sinks) && Json(states) == Json(other.states);
}

Result<std::string> EncodeCheckpoint(const Checkpoint& checkpoint) {
  ARROW_ASSIGN_OR_RAISE(const std::string body, ToJsonText(checkpoint));
  return fmt::format("{} {} {}\n{}", kMagic, kVersion, Checksum(body), body);
}

Result<Checkpoint> DecodeCheckpoint(std::string_view bytes, const std::string& job_id) {
  const size_t line_end = bytes.substr(0, 64).find('\n');
  if (line_end == std::string_view::npos) return Error("it has no header");
  const std::vector<std::string> header = SplitText(bytes.substr(0, line_end), ' ');
  if (header.size() < 2 || header[0] != kMagic) return Error("it has no header");
  const int64_t version = ParseInteger(header[1]).value_or(0);
  if (version < 1 || version > kVersion) {
    return Error(
        "its format has version {}, and this release reads up to {}; a newer Inlet may read it",
        Excerpt(header[1]), kVersion);
  }
  const std::string_view body = bytes.substr(line_end + 1);
  if (header.size() != 3 || header[2] != Checksum(body)) return Error("its checksum is wrong");
  return version == 1 ? MigrateVersion1(body, job_id) : ParseBody(body);
}

}  // namespace inlet
