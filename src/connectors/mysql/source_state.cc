#include "connectors/mysql/source_state.h"

#include <arrow/util/base64.h>

#include <algorithm>
#include <stdexcept>

#include "connectors/mysql/rows/converter.h"

namespace inlet::mysql {
namespace {

constexpr int kStateVersion = 1;

std::string DecodeBytes(const Json& json) {
  Result<std::string> bytes = arrow::util::base64_decode(json.get<std::string>());
  if (!bytes.ok()) throw std::invalid_argument("bytes that are not in base 64");
  return bytes.MoveValueUnsafe();
}

Json ProgressToJson(const TableId& table, const TableProgress& progress) {
  const auto end = [](const std::optional<Key>& key) {
    return key ? Json(arrow::util::base64_encode(*key)) : Json();
  };
  Json ranges = Json::array();
  for (const KeyRange& range : progress.ranges)
    ranges.push_back(Json::array({end(range.after), end(range.last)}));
  return {{"table", table},
          {"key", progress.key},
          {"is_unique", progress.is_unique},
          {"ranges", ranges},
          {"rows", progress.size.rows},
          {"row_bytes", progress.size.row_bytes},
          {"rows_read", progress.rows_read}};
}

TableProgress ProgressFromJson(const Json& json) {
  TableProgress progress{.key = json.at("key"),
                         .is_unique = json.at("is_unique"),
                         .ranges = {},
                         .size = {json.at("rows"), json.at("row_bytes")},
                         .rows_read = json.at("rows_read")};
  const KeyOrder order(progress.key);
  const auto end = [&](const Json& text) -> std::optional<Key> {
    if (text.is_null()) return std::nullopt;
    Key key = DecodeBytes(text);
    if (!order.IsWellFormed(key)) throw std::invalid_argument("a key that is not of its columns");
    return key;
  };
  for (const Json& range : json.at("ranges"))
    progress.ranges.push_back({end(range.at(0)), end(range.at(1))});
  if (progress.ranges.empty()) throw std::invalid_argument("an empty snapshot");
  return progress;
}

/// The shards of a table have one definition, which is written once.
Json DefinitionsToJson(const std::map<TableId, Definition>& definitions) {
  std::vector<const Definition*> distinct;
  Json list = Json::array();
  for (const auto& [table, definition] : definitions) {
    const size_t index =
        std::ranges::find_if(distinct, [&](const auto* other) { return *other == definition; }) -
        distinct.begin();
    if (index == distinct.size()) {
      distinct.push_back(&definition);
      list.push_back(definition);
    }
    list[index]["tables"].push_back(table);
  }
  return list;
}

SourceState StateFromJson(const Json& json) {
  SourceState state{
      .position = json.at("position"),
      .partial = {json.at("changes_given"), json.at("skip_events"), json.at("skip_rows")},
      .resnapshot_time = json.at("reload"),
      .wants_resnapshot = json.at("wants_reload")};
  if (json.contains("counted")) json.at("counted").get_to(state.partial.counted);
  for (const Json& entry : json.at("definitions")) {
    for (const Json& table : entry.at("tables")) state.definitions[table] = entry;
  }
  for (const auto& [key, entry] : json.at("captures").items()) {
    CaptureState& capture = state.captures[key];
    capture.added = entry.at("added");
    if (!std::ranges::all_of(capture.added,
                             [](auto& added) { return NaturalType(added).has_value(); })) {
      throw std::invalid_argument("an added column of an unknown type");
    }
    for (const Json& table : entry.at("snapshots")) {
      capture.snapshots[table.at("table")] = ProgressFromJson(table);
    }
  }
  for (const auto& [xid, events] : json.at("prepared").items())
    state.prepared[xid] = DecodeBytes(events);
  state.cascades = json.value("cascades", Cascades());
  return state;
}

}  // namespace

bool SourceState::is_in_snapshot() const {
  return std::ranges::any_of(captures, [](auto& entry) { return !entry.second.snapshots.empty(); });
}

Result<SourceState> SourceState::Parse(const Json& json) {
  try {
    if (json.at("version") == kStateVersion) return StateFromJson(json);
    return Error("the MySQL position in the checkpoint is of version {}; use a newer Inlet",
                 json.at("version").get<int>());
  } catch (const std::exception& error) {
    return Error("the job's checkpoint holds no MySQL position ({}); run with --fresh",
                 error.what());
  }
}

Json SourceState::ToJson() const {
  Json json = {{"version", kStateVersion},         {"position", position},
               {"changes_given", partial.changes}, {"skip_events", partial.skip_events},
               {"skip_rows", partial.skip_rows},   {"definitions", DefinitionsToJson(definitions)},
               {"captures", Json::object()},       {"prepared", Json::object()},
               {"reload", resnapshot_time},        {"wants_reload", wants_resnapshot}};
  if (!partial.counted.empty()) json["counted"] = partial.counted;
  for (const auto& [key, capture] : captures) {
    Json snapshots = Json::array();
    for (const auto& [table, progress] : capture.snapshots) {
      snapshots.push_back(ProgressToJson(table, progress));
    }
    json["captures"][key] = {{"added", capture.added}, {"snapshots", std::move(snapshots)}};
  }
  for (const auto& [xid, events] : prepared)
    json["prepared"][xid] = arrow::util::base64_encode(events);
  if (!cascades.empty()) json["cascades"] = cascades;
  return json;
}

SnapshotState SourceState::SnapshotOf(const Json& json, const std::string& capture) {
  const Json& captures = json.at("captures");
  return {json.at("reload"),
          !captures.contains(capture) || captures.at(capture).at("snapshots").empty()};
}

}  // namespace inlet::mysql
