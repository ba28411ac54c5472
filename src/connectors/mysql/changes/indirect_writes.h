#pragma once

#include <optional>
#include <set>
#include <string>

#include "connectors/mysql/source_state.h"
#include "mysql/client/dictionary.h"
#include "mysql/client/statement_reader.h"

namespace inlet::mysql {

/// IndirectWrites finds whether a write that was logged as a statement can reach a captured table.
/// A session whose `binlog_format` is not ROW logs nothing of what triggers, views, functions and
/// foreign keys then do. One thread. Its arguments must outlive it.
class IndirectWrites {
 public:
  IndirectWrites(const SourceSpec& spec, const SourceState& state, Server& server)
      : spec_(spec), state_(state), server_(server) {}

  /// Returns how the statement may have reached a captured table, or nothing if it cannot have.
  Result<std::optional<std::string>> Explain(const LoggedStatement& statement,
                                             const Position& position, StatementReader& statements);

 private:
  Status Refresh(const Position& position, StatementReader& statements);
  bool Reaches(const TableId& name, std::set<TableId>& visited) const;

  const SourceSpec& spec_;
  const SourceState& state_;
  Server& server_;
  /// The members below hold for the statements before this position.
  FilePosition head_;
  std::optional<Programs> programs_;
  /// What the server can no longer tell of, in lower case. One without a table is a database.
  std::set<TableId> dropped_;
};

}  // namespace inlet::mysql
