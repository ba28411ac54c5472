#include "connectors/mysql/start/survey.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "connectors/mysql/source_state.h"
#include "connectors/mysql/start/first_state.h"
#include "mysql/client/dictionary.h"
#include "mysql/client/search.h"
#include "mysql/client/server.h"

namespace inlet::mysql {
namespace {

constexpr std::string_view kSelectorStart = "mysql-tables:";

std::string StreamOf(const TableId& table) { return table.database + "." + table.table; }

std::vector<Split> ToSplits(const SourceState& state, bool finished = false) {
  return {{kSplitId, state.ToJson(), finished}};
}

/// The changes given of a transaction are counted over all the captures that read it.
Status InsideTransaction() {
  return Error(
      "the job stopped inside a large MySQL transaction, and its tables cannot change until that "
      "is loaded. Run its script once as it was, with --catch-up, and then edit it");
}

class TableSurvey : public SourceSurvey {
 public:
  TableSurvey(std::shared_ptr<const SourceSpec> spec, Position head, std::vector<TableId> tables)
      : SourceSurvey(std::string(kSelectorStart) + spec->captures[0].regex_text),
        spec_(std::move(spec)),
        capture_(spec_->captures[0]),
        head_(std::move(head)),
        tables_(std::move(tables)) {
    const auto rest = std::ranges::stable_partition(
        tables_, [&](auto& table) { return capture_.Matches(table); });
    others_.assign(rest.begin(), rest.end());
    tables_.erase(rest.begin(), rest.end());
  }

  std::string server() const override { return head_.server; }
  std::string stream_noun() const override { return "MySQL table"; }

  std::set<std::string> streams() const override {
    std::set<std::string> names;
    for (const TableId& table : tables_) names.insert(StreamOf(table));
    return names;
  }

  bool Selects(const std::string& selector, const std::string& stream) const override {
    if (selector.starts_with(kSelectorStart)) {
      return Finds(selector.substr(kSelectorStart.size()), stream);
    }
    if (!selector.starts_with(kIdentityStart)) return false;
    return std::ranges::any_of(SplitText(selector.substr(kIdentityStart.size()), ';'),
                               [&](const std::string& text) { return PatternTakes(text, stream); });
  }

  bool LeavesOut(const SavedPosition& saved) const override {
    // Version 1 has one selector for all the captures of a reader, and the others are as they were.
    const std::vector<std::string> patterns =
        SplitText(saved.selector.substr(kIdentityStart.size()), ';');
    if (saved.selector == selector() || std::ranges::count(patterns, capture_.pattern_text) > 0) {
      return false;
    }
    return std::ranges::any_of(
        others_, [&](auto& table) { return Selects(saved.selector, StreamOf(table)); });
  }

  // A server that took over in a failover has the old one's transactions.
  bool IsSameServer(const SavedPosition& saved) const override {
    const Result<SourceState> state = Parse(saved.splits);
    if (!state.ok()) return SourceSurvey::IsSameServer(saved);
    const Position& position = state->position;
    if (position.server == head_.server) return true;
    if (!position.gtids || !head_.gtids) return false;
    const std::string passed = position.gtids->ToString();
    if (head_.gtids->ToString().find(position.server) != std::string::npos) return true;
    return !passed.empty() && (head_.gtids->Contains(*position.gtids) ||
                               passed.find(head_.server) != std::string::npos);
  }

  Result<std::vector<Split>> Resume(const std::vector<ResumedStreams>& parts,
                                    const std::set<std::string>& added) const override {
    ARROW_ASSIGN_OR_RAISE(SourceState state, Extract(parts[0]));
    for (const ResumedStreams& part : parts | std::views::drop(1)) {
      if (SharingKey(part.position->splits) != SharingKey(parts[0].position->splits)) {
        return Error(
            "table {} now takes in MySQL tables that were loaded to different places in the "
            "binlog, such as {} and {}. Declare them as separate tables, each with its INSERT",
            capture_.display_name, Excerpt(*parts[0].streams.begin()),
            Excerpt(*part.streams.begin()));
      }
      ARROW_ASSIGN_OR_RAISE(SourceState more, Extract(part));
      state.definitions.merge(more.definitions);
      state.cascades.merge(more.cascades);
      state.captures[capture_.key].snapshots.merge(more.captures[capture_.key].snapshots);
    }
    if (!added.empty()) {
      ARROW_ASSIGN_OR_RAISE(const std::set<std::string> older, WithoutLaterTables(added, state));
      if (!older.empty()) ARROW_RETURN_NOT_OK(AddTables(older, state));
    }
    return ToSplits(state, parts[0].position->splits[0].finished && added.empty());
  }

  std::string SharingKey(const std::vector<Split>& splits) const override {
    Json position = splits[0].position;
    for (const char* own : {"definitions", "captures", "cascades", "reload"}) position.erase(own);
    return position.dump();
  }

  Result<std::optional<std::vector<Split>>> StartBeside(
      const std::vector<Split>& splits) const override {
    ARROW_ASSIGN_OR_RAISE(SourceState state, Parse(splits));
    if (!capture_.takes_snapshot || tables_.empty() || !state.partial.changes.empty() ||
        !state.prepared.empty() || state.wants_resnapshot) {
      return std::nullopt;
    }
    state.definitions.clear();
    state.captures = {{capture_.key, {}}};
    // A table that was not there yet at that position, for one, begins at the binlog's head.
    if (!AddTables(streams(), state).ok()) return std::nullopt;
    return ToSplits(state);
  }

 private:
  static Result<SourceState> Parse(const std::vector<Split>& splits) {
    return SourceState::Parse(splits.empty() ? Json() : splits[0].position);
  }

  bool Finds(const std::string& regex, const std::string& name) const {
    const auto entry = regexes_.find(regex);
    const Result<Regex>& compiled =
        (entry != regexes_.end() ? entry : regexes_.emplace(regex, Regex::Compile(regex)).first)
            ->second;
    return compiled.ok() && compiled->Find(name).ValueOr(std::nullopt).has_value();
  }

  /// A Capture::pattern_text does not mark where its database ends, so the first dot is taken.
  bool PatternTakes(std::string text, const std::string& stream) const {
    if (text == capture_.pattern_text) return true;
    if (const size_t dot = text.find('.'); dot != std::string::npos) text.insert(dot, "\\");
    return Finds(fmt::format("(?i)\\A(?:{})\\z", text), stream);
  }

  /// Returns the part of a saved position that is about this capture.
  Result<SourceState> Extract(const ResumedStreams& part) const {
    ARROW_ASSIGN_OR_RAISE(SourceState state, Parse(part.position->splits));
    auto saved = state.captures.find(part.position->slot.substr(kIdentityStart.size()));
    if (saved == state.captures.end()) {
      saved = std::ranges::find_if(state.captures, [&](const auto& entry) {
        return PatternTakes(entry.first, *part.streams.begin());
      });
    }
    CaptureState capture = saved == state.captures.end() ? CaptureState() : saved->second;
    if (!state.partial.changes.empty()) {
      if (saved == state.captures.end() || !saved->first.starts_with(capture_.key)) {
        return InsideTransaction();
      }
      for (const auto& [key, other] : state.captures) state.partial.counted.insert(key);
    }
    const std::set<std::string> existing = streams();
    const auto is_anothers = [&](const TableId& table) {
      return existing.contains(StreamOf(table)) && !part.streams.contains(StreamOf(table));
    };
    std::erase_if(state.definitions, [&](const auto& entry) {
      const TableId& table = entry.first;
      return is_anothers(table) ||
             !(capture_.Matches(table) || capture_.Matches(OriginalOf(table).value_or(table)));
    });
    std::erase_if(capture.snapshots, [&](const auto& entry) {
      return is_anothers(entry.first) || !capture_.Matches(entry.first);
    });
    state.captures = {{capture_.key, std::move(capture)}};
    return state;
  }

  std::vector<TableId> TablesNamed(const std::set<std::string>& names) const {
    std::vector<TableId> tables = tables_;
    std::erase_if(tables, [&](const TableId& table) { return !names.contains(StreamOf(table)); });
    return tables;
  }

  /// The binlog has every row of a table that was created after the position.
  Result<std::set<std::string>> WithoutLaterTables(std::set<std::string> names,
                                                   const SourceState& state) const {
    ARROW_ASSIGN_OR_RAISE(Server server, Server::Connect(spec_->endpoint));
    const auto found = FindDefinitions(server, TablesNamed(names), state.position);
    if (IsTransient(found.status())) return found.status();
    if (!found.ok()) return names;
    for (const auto& [table, definition] : *found) {
      if (definition.status().IsKeyError()) names.erase(StreamOf(table));
    }
    return names;
  }

  Status AddTables(const std::set<std::string>& names, SourceState& state) const {
    if (!state.partial.changes.empty()) return InsideTransaction();
    const std::vector<TableId> tables = TablesNamed(names);
    Status added = Error("its startup mode is in the past");
    if (spec_->startup.mode == Startup::Mode::kHead) {
      ARROW_ASSIGN_OR_RAISE(Server server, Server::Connect(spec_->endpoint));
      added = AddToState(server, *spec_, tables, state);
    }
    if (added.ok() || IsTransient(added)) return added;
    return Error(
        "table {} now takes in {}, which cannot begin where its other tables have got to: {}. "
        "Declare the new ones as a separate table, with an INSERT of its own",
        capture_.display_name, tables[0].ToString(), added.message());
  }

  const std::shared_ptr<const SourceSpec> spec_;
  const Capture& capture_;
  const Position head_;
  /// The server's tables that the capture matches, and the rest.
  std::vector<TableId> tables_;
  std::vector<TableId> others_;
  mutable std::map<std::string, Result<Regex>> regexes_;
};

}  // namespace

Result<std::unique_ptr<SourceSurvey>> SurveyTables(std::shared_ptr<const SourceSpec> spec) {
  ARROW_ASSIGN_OR_RAISE(Server server, Server::Connect(spec->endpoint));
  ARROW_ASSIGN_OR_RAISE(std::vector<TableId> tables, ListTables(server.connection()));
  Result<Position> head = server.Head();
  if (IsTransient(head.status())) return head.status();
  // The enumerator says all that is wrong with a server that is not ready.
  return std::make_unique<TableSurvey>(
      std::move(spec), head.ValueOr(Position{.server = server.identity()}), std::move(tables));
}

// It works on the JSON, since it runs for each table at each commit.
Json SelectCaptures(const SourceSpec& spec, const Json& position,
                    const std::vector<size_t>& captures) {
  Json part = {{"captures", Json::object()}, {"definitions", Json::array()}};
  for (const auto& [key, value] : position.items()) {
    if (!part.contains(key)) part[key] = value;
  }
  for (const size_t index : captures) {
    const std::string& key = spec.captures.at(index).key;
    if (position.at("captures").contains(key))
      part["captures"][key] = position.at("captures").at(key);
  }
  if (!position.at("changes_given").empty()) {
    for (const Capture& capture : spec.captures) part["counted"].push_back(capture.key);
  }
  const auto is_wanted = [&](const Json& name) {
    const TableId table = name;
    return std::ranges::any_of(captures, [&](size_t index) {
      const Capture& capture = spec.captures[index];
      const std::optional<TableId> original = OriginalOf(table);
      return capture.Matches(table) || (original && capture.Matches(*original));
    });
  };
  for (const Json& definition : position.at("definitions")) {
    Json tables = Json::array();
    for (const Json& table : definition.at("tables")) {
      if (is_wanted(table)) tables.push_back(table);
    }
    if (tables.empty()) continue;
    Json& kept = part["definitions"].emplace_back(Json::object());
    for (const auto& [key, value] : definition.items())
      kept[key] = key == "tables" ? tables : value;
  }
  return part;
}

Result<std::vector<Split>> MergeCapturePositions(const SourceSpec& spec,
                                                 const std::vector<std::vector<Split>>& captures) {
  SourceState merged;
  std::set<std::string> keys;
  bool finished = true;
  for (size_t i = 0; i < captures.size(); ++i) {
    ARROW_ASSIGN_OR_RAISE(SourceState state, SourceState::Parse(captures[i][0].position));
    CaptureState capture = std::move(state.captures.begin()->second);
    state.captures.clear();
    if (i == 0) merged = state;
    merged.resnapshot_time = std::max(merged.resnapshot_time, state.resnapshot_time);
    merged.definitions.merge(state.definitions);
    merged.cascades.merge(state.cascades);
    merged.captures[spec.captures[i].key] = std::move(capture);
    keys.insert(spec.captures[i].key);
    finished = finished && captures[i][0].finished;
  }
  const std::set<std::string> counted = std::exchange(merged.partial.counted, {});
  if (!counted.empty() && counted != keys) return InsideTransaction();
  return ToSplits(merged, finished);
}

}  // namespace inlet::mysql
