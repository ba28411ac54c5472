#include "connectors/mysql/changes/table_tracker.h"

#include <algorithm>

#include "base/log.h"
#include "connectors/mysql/changes/column_changes.h"
#include "connectors/mysql/table_options.h"
#include "mysql/client/search.h"
#include "mysql/schema/alteration.h"

namespace inlet::mysql {
namespace {

using Verb = Statement::Verb;

/// Whether two keys put rows in the same order.
bool SameOrder(const std::vector<Column>& left, const std::vector<Column>& right) {
  return std::ranges::equal(left, right, [](const Column& one, const Column& other) {
    return one.name == other.name && one.kind() == other.kind() && one.scale == other.scale &&
           one.collation == other.collation && one.labels == other.labels;
  });
}

}  // namespace

bool TableTracker::Tracks(const TableId& table) const {
  return spec_.Captures(table) || spec_.Captures(OriginalOf(table).value_or(table));
}

std::vector<TableId> TableTracker::Subjects(const Statement& statement) const {
  if (statement.verb != Verb::kDropDatabase) return statement.Named();
  std::vector<TableId> tables;
  for (const auto& [table, definition] : state_.definitions) {
    if (table.database == statement.tables[0].database) tables.push_back(table);
  }
  return tables;
}

bool TableTracker::Concerns(const Statement& statement) const {
  return std::ranges::any_of(Subjects(statement), [this](auto& table) { return Tracks(table); });
}

Result<TableTracker::Outcomes> TableTracker::Predict(const Statement& statement) {
  const auto known = [this](const TableId& table) {
    const auto found = state_.definitions.find(table);
    return found != state_.definitions.end() ? std::optional(found->second) : std::nullopt;
  };
  Outcomes outcomes;
  const bool drops = statement.verb == Verb::kDrop || statement.verb == Verb::kDropDatabase;
  for (const TableId& table : Subjects(statement)) outcomes[table] = {!drops, table, known(table)};
  if (statement.verb == Verb::kCreate || statement.verb == Verb::kAlter) {
    const TableId& table = statement.tables[0];
    std::optional<Definition>& definition = outcomes[table].definition;
    ARROW_ASSIGN_OR_RAISE(const std::string charset,
                          DatabaseCharset(server_.connection(), table.database));
    if (statement.verb == Verb::kAlter) {
      if (definition) definition = Alter(*definition, statement, charset);
    } else if (!definition || !statement.if_not_exists) {
      definition = statement.like ? known(*statement.like) : Alter({}, statement, charset);
    }
  }
  for (const auto& [from, to] : statement.renames) {
    outcomes[to] = std::exchange(outcomes[from], {.exists = false, .origin = from});
  }
  return outcomes;
}

Status TableTracker::FindUnknown(Outcomes& outcomes, const Position& position) {
  std::vector<TableId> unknown;
  for (const auto& [table, outcome] : outcomes) {
    const bool was_known =
        state_.definitions.contains(table) || state_.definitions.contains(outcome.origin);
    if (outcome.exists && !outcome.definition && was_known && spec_.Captures(table))
      unknown.push_back(table);
  }
  if (unknown.empty()) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(const FoundDefinitions found,
                        FindDefinitions(server_, unknown, position, /*skips_one=*/true));
  for (const auto& [table, definition] : found) {
    if (definition.ok()) outcomes[table].definition = *definition;
  }
  return Status::OK();
}

const Definition* TableTracker::Predecessor(const Capture& capture, const TableId& table,
                                            const Outcome& outcome) const {
  const bool is_swapped_in = OriginalOf(outcome.origin) == table;
  const auto found = state_.definitions.find(is_swapped_in ? table : outcome.origin);
  return found != state_.definitions.end() && capture.Matches(found->first) ? &found->second
                                                                            : nullptr;
}

bool TableTracker::HidesChanges(const Capture& capture, const Statement& statement,
                                const Outcomes& outcomes) const {
  const auto& snapshots = state_.captures[capture.key].snapshots;
  std::set<const Definition*> continued;
  for (const auto& [table, outcome] : outcomes) {
    if (!capture.Matches(table) || !outcome.exists) continue;
    if (statement.verb == Verb::kChangeRows || std::ranges::count(statement.refilled, table) > 0)
      return true;
    const Definition* before = Predecessor(capture, table, outcome);
    continued.insert(before);
    // A table that is renamed into the capture brings its rows.
    if (!capture.Matches(outcome.origin) && OriginalOf(outcome.origin) != table) return true;
    if (before == nullptr) continue;
    if (statement.verb == Verb::kCreate && outcome.definition != *before) return true;
    if (outcome.definition && ReplacesValues(capture, statement.changes, *outcome.definition))
      return true;
    const auto progress = snapshots.find(capture.Matches(outcome.origin) ? outcome.origin : table);
    if (progress == snapshots.end()) continue;
    // Which rows are left to read is known only in the order of the old key.
    if (!outcome.definition ||
        !SameOrder(progress->second.key, SnapshotKey(capture, *outcome.definition)))
      return true;
  }
  return std::ranges::any_of(outcomes, [&](const auto& entry) {
    const auto before = state_.definitions.find(entry.first);
    return capture.Matches(entry.first) && before != state_.definitions.end() &&
           !continued.contains(&before->second);
  });
}

Result<std::optional<SourceStop>> TableTracker::Apply(const LoggedStatement& statement,
                                                      const Position& position) {
  ARROW_ASSIGN_OR_RAISE(Outcomes outcomes, Predict(statement.meaning));
  ARROW_RETURN_NOT_OK(FindUnknown(outcomes, position));
  bool hides_changes = false;
  for (const Capture& capture : spec_.captures) {
    for (const auto& [table, outcome] : outcomes) {
      const Definition* before = Predecessor(capture, table, outcome);
      if (!capture.Matches(table) || !outcome.exists || !outcome.definition || before == nullptr)
        continue;
      const Status verdict = CheckStillReadable(capture, state_.captures[capture.key].added,
                                                *before, *outcome.definition);
      if (verdict.ok()) continue;
      return SourceStop{
          Error("{} changed at {}: {}\nNow {}. Then run the script again, and the job "
                "goes on from that statement",
                table.ToString(), position.place.ToString(), statement.Quote(), verdict.message())};
    }
    hides_changes = hides_changes || HidesChanges(capture, statement.meaning, outcomes);
  }
  if (hides_changes) {
    if (auto stop = OnUnlogged(statement.Quote(), position)) return stop;
  }
  Commit(statement.meaning, outcomes);
  return std::nullopt;
}

void TableTracker::Commit(const Statement& statement, const Outcomes& outcomes) {
  for (const Capture& capture : spec_.captures) {
    auto& [snapshots, added] = state_.captures[capture.key];
    const size_t added_before = added.size();
    std::map<TableId, TableProgress> continued;
    for (const auto& [table, outcome] : outcomes) {
      const Definition* before = Predecessor(capture, table, outcome);
      if (!capture.Matches(table) || !outcome.exists || !outcome.definition || before == nullptr)
        continue;
      NoteAddedColumns(capture, *before, *outcome.definition, statement.changes, added);
      const auto old = snapshots.find(capture.Matches(outcome.origin) ? outcome.origin : table);
      if (old == snapshots.end()) continue;
      const std::vector<Column> key = SnapshotKey(capture, *outcome.definition);
      if (SameOrder(old->second.key, key)) {
        continued[table] = old->second;
      } else if (!key.empty()) {
        continued[table] = {
            .key = key, .is_unique = !outcome.definition->Key().empty(), .size = old->second.size};
      }
    }
    for (const auto& [table, outcome] : outcomes) snapshots.erase(table);
    snapshots.merge(continued);
    for (const Column& column : added | std::views::drop(added_before)) {
      widening_ = {
          Status::Cancelled(fmt::format(
              "table {} gains column '{}'; rows that are stored have NULL in it until they change",
              capture.display_name, column.name)),
          /*reopens=*/true};
    }
  }
  for (const auto& [table, outcome] : outcomes) {
    state_.definitions.erase(table);
    if (outcome.exists && outcome.definition && Tracks(table))
      state_.definitions[table] = *outcome.definition;
  }
}

std::optional<SourceStop> TableTracker::OnUnlogged(const std::string& what,
                                                   const Position& position) {
  const std::string event = fmt::format("rows changed at {} that the binlog does not give: {}",
                                        position.place.ToString(), what);
  if (spec_.on_unlogged == GapPolicy::kIgnore) {
    LogWarning("{}; going on without them, as '{}' says", event, kOnUnloggedChange.name);
    return std::nullopt;
  }
  if (spec_.on_unlogged == GapPolicy::kSnapshot) {
    state_.wants_reload = true;
    return SourceStop{Error("{}; this needs a new snapshot", event), /*reopens=*/true};
  }
  return SourceStop{Error(
      "{}\nSet '{}' = 'snapshot' to read the tables again and delete from Hudi the rows that are "
      "gone, or 'ignore' to go on and keep them. Then run the script again",
      event, kOnUnloggedChange.name)};
}

Result<Definition> TableTracker::DefinitionOf(const TableId& table, const TableMap& map,
                                              const Collations& collations,
                                              const Position& position) {
  if (map.has_names()) {
    ARROW_ASSIGN_OR_RAISE(const Definition logged, map.ToDefinition(collations));
    state_.definitions.emplace(table, logged);
    return logged;
  }
  if (const auto known = state_.definitions.find(table); known != state_.definitions.end()) {
    if (std::optional<Definition> refined = map.Refine(known->second, collations)) return *refined;
  }
  // One search serves every table that may need it.
  ARROW_ASSIGN_OR_RAISE(std::vector<TableId> unknown, ListTables(server_.connection()));
  std::erase_if(unknown, [&](const TableId& other) {
    return state_.definitions.contains(other) || !spec_.Captures(other);
  });
  unknown.push_back(table);
  ARROW_ASSIGN_OR_RAISE(const FoundDefinitions found, FindDefinitions(server_, unknown, position));
  const Result<Definition>& own = found.at(table);
  const std::optional<Definition> refined = own.ok() ? map.Refine(*own, collations) : std::nullopt;
  if (!refined) {
    return Error(
        "the columns that {} had at {} are not known: {}\nStart after that, or with "
        "'scan.startup.mode' = 'initial' and --fresh. With binlog_row_metadata = FULL, the binlog "
        "names them itself",
        table.ToString(), position.place.ToString(),
        own.ok() ? "its rows there do not fit it, so it was altered with sql_log_bin off"
                 : own.status().message());
  }
  for (const auto& [name, definition] : found) {
    if (definition.ok()) state_.definitions[name] = *definition;
  }
  return *refined;
}

}  // namespace inlet::mysql
