#pragma once

#include <map>
#include <optional>
#include <string>

#include "connectors/mysql/source_state.h"
#include "mysql/client/search.h"

namespace inlet::mysql {

/// Returns whether the columns that the job reads have the same types in both definitions and, with
/// `compares_order`, the same indices too.
bool ReadsAlike(const SourceSpec& spec, const TableId& table, const Definition& left,
                const Definition& right, bool compares_order);

/// A definition audit compares the state's table definitions with the server's. The binlog gives a
/// row's values by index, so an ALTER TABLE that was not logged would put them under other names.
/// One thread. Its arguments must outlive it.
class DefinitionAudit {
 public:
  DefinitionAudit(const SourceSpec& spec, SourceState& state, Server& server)
      : spec_(spec), state_(state), server_(server) {}

  /// Returns whether the server's table differs, in its number of columns or in those that the job
  /// reads, from what the binlog makes of the state's. Also notes there the columns that the server
  /// hides.
  Result<bool> HasDrifted(const TableId& table, const Position& position);
  /// Forgets the verdict on a name that another table has taken.
  void Forget(const TableId& table) { verdicts_.erase(table); }

 private:
  struct Verdict {
    /// The verdict holds for the rows before this position.
    FilePosition head;
    bool has_drifted = false;
  };

  bool Differs(const TableId& table, const Forecast& forecast);

  const SourceSpec& spec_;
  SourceState& state_;
  Server& server_;
  std::map<TableId, Verdict> verdicts_;
};

}  // namespace inlet::mysql
