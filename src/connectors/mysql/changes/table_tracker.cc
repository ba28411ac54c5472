#include "connectors/mysql/changes/table_tracker.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/log.h"
#include "connectors/mysql/changes/column_changes.h"
#include "connectors/mysql/changes/converted_values.h"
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

/// Only the two tools are trusted to have copied every row. A name alone says nothing.
bool IsFaithfulCopy(const std::optional<Definition>& copy, const Statement& swap) {
  return copy && !copy->copy_differs && (swap.is_from_gh_ost || copy->has_copy_triggers);
}

}  // namespace

bool TableTracker::Tracks(const TableId& table) const {
  return spec_.Captures(table) || spec_.Captures(OriginalOf(table).value_or(table));
}

std::vector<TableId> TableTracker::Subjects(const Statement& statement) const {
  if (statement.copy) return {*statement.copy};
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
    if (OriginalOf(outcome.origin) == table && !IsFaithfulCopy(outcome.definition, statement))
      return true;
    if (before == nullptr) continue;
    if (!outcome.definition || statement.replaces ||
        (statement.verb == Verb::kCreate && outcome.definition != *before) ||
        ReplacesValues(capture, statement.changes, *outcome.definition))
      return true;
    const auto progress = snapshots.find(capture.Matches(outcome.origin) ? outcome.origin : table);
    if (progress == snapshots.end()) continue;
    // Which rows are left to read is known only in the order of the old key.
    if (!SameOrder(progress->second.key, SnapshotKey(capture, *outcome.definition))) return true;
  }
  return std::ranges::any_of(outcomes, [&](const auto& entry) {
    const auto before = state_.definitions.find(entry.first);
    return capture.Matches(entry.first) && before != state_.definitions.end() &&
           !continued.contains(&before->second);
  });
}

Result<bool> TableTracker::ConvertsValues(const Capture& capture, const Statement& statement,
                                          const Outcomes& outcomes) {
  for (const auto& [table, outcome] : outcomes) {
    const Definition* before = Predecessor(capture, table, outcome);
    if (!capture.Matches(table) || !outcome.definition || before == nullptr) continue;
    Traces traces = TracesOfConversions(capture, *before, *outcome.definition, statement);
    std::ranges::move(
        TracesOfFilling(capture, state_.captures[capture.key].added, *before, statement),
        std::back_inserter(traces));
    if (traces.empty()) continue;
    // The query may read the whole table, which takes longer than this connection waits.
    ARROW_ASSIGN_OR_RAISE(Server patient, server_.ConnectAgain());
    const Result<bool> has_trace =
        HasRow(patient.connection(), table, fmt::to_string(fmt::join(traces, " OR ")));
    if (IsTransient(has_trace.status())) return has_trace;
    if (has_trace.ValueOr(true)) return true;
  }
  return false;
}

void TableTracker::JudgeCopy(const Statement& statement, Outcomes& outcomes) const {
  for (auto& [table, outcome] : outcomes) {
    const std::optional<TableId> original = OriginalOf(table);
    const auto before = state_.definitions.find(table);
    if (!original || !outcome.definition || before == state_.definitions.end()) continue;
    Definition& copy = *outcome.definition;
    copy.has_copy_triggers |= statement.copy.has_value();
    // The tools drop the rows that a new unique key refuses.
    copy.copy_differs |= statement.verb == Verb::kChangeRows || !statement.refilled.empty() ||
                         (statement.verb == Verb::kAlter && statement.adds_unique_key);
    for (const Capture& capture : spec_.captures) {
      if (statement.verb != Verb::kAlter || !capture.Matches(*original)) continue;
      const std::vector<Column>& added = state_.captures[capture.key].added;
      copy.copy_differs |= ReplacesValues(capture, statement.changes, copy) ||
                           !TracesOfFilling(capture, added, before->second, statement).empty();
    }
  }
}

Result<std::optional<SourceStop>> TableTracker::Apply(const LoggedStatement& statement,
                                                      const Position& position) {
  if (statement.meaning.adds_versioning) {
    return OnUnreadable("a system-versioned table cannot be read: " + statement.Quote());
  }
  ARROW_ASSIGN_OR_RAISE(Outcomes outcomes, Predict(statement.meaning));
  JudgeCopy(statement.meaning, outcomes);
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
                table.ToString(), position.file_position.ToString(), statement.Quote(),
                verdict.message())};
    }
    hides_changes = hides_changes || HidesChanges(capture, statement.meaning, outcomes);
    if (!hides_changes) {
      ARROW_ASSIGN_OR_RAISE(hides_changes, ConvertsValues(capture, statement.meaning, outcomes));
    }
  }
  if (hides_changes) {
    if (auto stop = OnUnlogged(statement.Quote(), position)) return stop;
  }
  Commit(statement.meaning, outcomes);
  return std::nullopt;
}

void TableTracker::NoteUnplannedColumns() {
  for (const Capture& capture : spec_.captures) {
    for (const Column& column : state_.captures[capture.key].added) {
      if (!capture.takes_added_columns || capture.Declares(column.name)) continue;
      stop_for_added_columns_ = {Status::Cancelled(fmt::format("table {} gains column '{}'",
                                                               capture.display_name, column.name)),
                                 /*reopens=*/true};
    }
  }
}

void TableTracker::Commit(const Statement& statement, const Outcomes& outcomes) {
  for (const Capture& capture : spec_.captures) {
    auto& [snapshots, added] = state_.captures[capture.key];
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
  }
  NoteUnplannedColumns();
  for (const auto& [table, outcome] : outcomes) {
    state_.definitions.erase(table);
    if (statement.verb != Verb::kAlter || outcome.origin != table) audit_.Forget(table);
    if (!outcome.exists || !outcome.definition || !Tracks(table)) continue;
    Definition& definition = state_.definitions[table] = *outcome.definition;
    if (outcome.origin != table) definition.has_copy_triggers = definition.copy_differs = false;
  }
}

std::optional<SourceStop> TableTracker::OnUnlogged(const std::string& what,
                                                   const Position& position) {
  const std::string event = fmt::format("rows changed at {} that the binlog does not give: {}",
                                        position.file_position.ToString(), what);
  if (spec_.on_unlogged != GapPolicy::kIgnore) return Stop(event, /*may_ignore=*/true);
  LogWarning("{}; going on without them, as '{}' says", event, kOnUnloggedChange.name);
  return std::nullopt;
}

SourceStop TableTracker::OnUnreadable(const std::string& what) {
  return Stop(what, /*may_ignore=*/false);
}

SourceStop TableTracker::Stop(const std::string& event, bool may_ignore) {
  if (spec_.on_unlogged == GapPolicy::kSnapshot) {
    state_.wants_resnapshot = true;
    return {Error("{}; this needs a new snapshot", event), /*reopens=*/true};
  }
  std::string advice = "To start over, empty the job's tables and run with --fresh";
  if (!spec_.is_bounded && std::ranges::none_of(spec_.captures, &Capture::skips_deletes)) {
    advice = fmt::format(
        "For Hudi tables that take upserts, set '{}' = 'snapshot' and run again: the job reads the "
        "tables again and deletes the rows that are gone. {}",
        kOnUnloggedChange.name, advice);
  }
  if (may_ignore) {
    advice += fmt::format(". If the tables may differ from MySQL, set '{}' = 'ignore'",
                          kOnUnloggedChange.name);
  }
  return {Error("{}\n{}", event, advice)};
}

Result<std::variant<Definition, SourceStop>> TableTracker::DefinitionOf(const TableId& table,
                                                                        const TableMap& map,
                                                                        StatementReader& statements,
                                                                        const Position& position) {
  const Collations& collations = statements.collations();
  const bool ignores = spec_.on_unlogged == GapPolicy::kIgnore;
  std::optional<Definition> definition;
  if (map.has_names()) {
    ARROW_ASSIGN_OR_RAISE(definition, map.ToDefinition(collations, statements.decoders()));
    const Definition& known = state_.definitions.emplace(table, *definition).first->second;
    if (!ignores && !ReadsAlike(spec_, table, known, *definition, /*compares_order=*/false)) {
      definition.reset();
    }
  } else if (!state_.definitions.contains(table)) {
    ARROW_RETURN_NOT_OK(Learn(table, map, collations, position));
    definition = state_.definitions.at(table);
  } else {
    ARROW_ASSIGN_OR_RAISE(const bool has_drifted, audit_.HasDrifted(table, position));
    if (!has_drifted) definition = map.Refine(state_.definitions.at(table), collations);
    if (!definition && ignores) {
      ARROW_ASSIGN_OR_RAISE(definition, ChooseDefinition(table, map, collations, position));
    }
  }
  if (definition) return std::move(*definition);
  return OnUnreadable(fmt::format(
      "{} was altered by a statement that the binlog lacks, as with sql_log_bin off, so the "
      "columns of its rows at {} are not known",
      table.ToString(), position.file_position.ToString()));
}

Result<std::optional<Definition>> TableTracker::ChooseDefinition(const TableId& table,
                                                                 const TableMap& map,
                                                                 const Collations& collations,
                                                                 const Position& position) {
  ARROW_ASSIGN_OR_RAISE(const FoundDefinitions found, FindDefinitions(server_, {table}, position));
  const Result<Definition>& actual = found.at(table);
  Definition& known = state_.definitions.at(table);
  const std::optional<Definition> as_known = map.Refine(known, collations);
  const auto as_actual = actual.ok() ? map.Refine(*actual, collations) : std::nullopt;
  if (!as_actual) return as_known;
  // Rows that fit both may be from either side of the change.
  if (!ReadsAlike(spec_, table, as_known.value_or(known), *as_actual, as_known.has_value())) {
    return std::nullopt;
  }
  known = *actual;
  audit_.Forget(table);
  return as_actual;
}

Status TableTracker::Learn(const TableId& table, const TableMap& map, const Collations& collations,
                           const Position& position) {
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
        table.ToString(), position.file_position.ToString(),
        own.ok() ? "its rows there do not fit it, so it was altered with sql_log_bin off"
                 : own.status().message());
  }
  for (const auto& [name, definition] : found) {
    if (definition.ok()) state_.definitions[name] = name == table ? *refined : *definition;
  }
  return Status::OK();
}

Status TableTracker::ConfirmLabels(const TableId& table) {
  for (Column& column : state_.definitions.at(table).columns) {
    const auto reads = [&](const Capture& capture) {
      return capture.Matches(table) && capture.Reads(column.name);
    };
    if (!column.has_doubtful_labels() || std::ranges::none_of(spec_.captures, reads)) continue;
    ARROW_ASSIGN_OR_RAISE(Server patient, server_.ConnectAgain());
    // Where the table or the column is gone, the labels stay doubtful.
    const Status outcome = mysql::ConfirmLabels(patient.connection(), table, column);
    if (IsTransient(outcome)) return outcome;
  }
  return Status::OK();
}

}  // namespace inlet::mysql
