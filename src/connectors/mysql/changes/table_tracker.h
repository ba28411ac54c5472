#pragma once

#include <optional>
#include <string>
#include <variant>

#include "connectors/mysql/changes/definition_audit.h"
#include "mysql/binlog/table_map.h"
#include "mysql/client/server.h"
#include "mysql/client/statement_reader.h"
#include "runtime/api/abilities/schema_evolution.h"

namespace inlet::mysql {

/// A TableTracker keeps the state's definitions in step with the binlog, and decides what each
/// statement means for the job. One thread. All that it is given must outlive it.
class TableTracker {
 public:
  TableTracker(const SourceSpec& spec, SourceState& state, Server& server)
      : spec_(spec), state_(state), server_(server), audit_(spec, state, server) {}

  /// Returns whether the statement is about a table that matters.
  bool Concerns(const Statement& statement) const;
  /// Takes in such a statement, which starts at `position`. At a stop nothing has changed, and the
  /// statement must not count as passed.
  Result<std::optional<SourceStop>> Apply(const LoggedStatement& statement,
                                          const Position& position);
  /// Sets stop_for_added_columns if the state has added columns that the plan lacks, as it can
  /// after Apply and at the start of a resnapshot.
  void NoteUnplannedColumns();
  /// Returns a stop if the job needs a new plan once the statement is passed.
  const std::optional<SourceStop>& stop_for_added_columns() const {
    return stop_for_added_columns_;
  }

  /// Returns the stop for rows that changed without being logged, as `what` says, or nothing if the
  /// options ignore that.
  std::optional<SourceStop> OnUnlogged(const std::string& what, const Position& position);
  /// Returns the stop for rows that cannot be decoded, which only a resnapshot gets past.
  SourceStop OnUnreadable(const std::string& what);

  /// Returns the definition by which to read the rows that follow a table map.
  Result<std::variant<Definition, SourceStop>> DefinitionOf(const TableId& table,
                                                            const TableMap& map,
                                                            StatementReader& statements,
                                                            const Position& position);
  /// Makes the doubtful labels that the job reads of a table exact, where some row has them.
  Status ConfirmLabels(const TableId& table);

 private:
  /// A table once the statement has run.
  struct Outcome {
    bool exists = true;
    /// Its name before.
    TableId origin;
    std::optional<Definition> definition;
  };
  using Outcomes = std::map<TableId, Outcome>;

  bool Tracks(const TableId& table) const;
  std::vector<TableId> Subjects(const Statement& statement) const;
  Result<Outcomes> Predict(const Statement& statement);
  Status FindUnknown(Outcomes& outcomes, const Position& position);
  /// Returns the definition that the capture's rows of a table had, or null if they are new.
  const Definition* Predecessor(const Capture& capture, const TableId& table,
                                const Outcome& outcome) const;
  bool HidesChanges(const Capture& capture, const Statement& statement,
                    const Outcomes& outcomes) const;
  /// Returns whether stored rows have other values after the statement.
  Result<bool> ConvertsValues(const Capture& capture, const Statement& statement,
                              const Outcomes& outcomes);
  /// Notes whether a statement makes the copy that an online schema change will swap in differ from
  /// its table.
  void JudgeCopy(const Statement& statement, Outcomes& outcomes) const;
  /// Fills in the state's definition of a table that it lacks.
  Status Learn(const TableId& table, const TableMap& map, const Collations& collations,
               const Position& position);
  /// Returns the definition to go on with, for a table that was altered without being logged.
  Result<std::optional<Definition>> ChooseDefinition(const TableId& table, const TableMap& map,
                                                     const Collations& collations,
                                                     const Position& position);
  SourceStop Stop(const std::string& event, bool may_ignore);
  void Commit(const Statement& statement, const Outcomes& outcomes);

  const SourceSpec& spec_;
  SourceState& state_;
  Server& server_;
  DefinitionAudit audit_;
  std::optional<SourceStop> stop_for_added_columns_;
};

}  // namespace inlet::mysql
