#pragma once

#include <map>
#include <optional>
#include <string>

#include "connectors/mysql/source_state.h"
#include "mysql/client/search.h"

namespace inlet::mysql {

/// Whether the columns that the job reads of the table have one type in both; and, if
/// `compares_order`, also one place.
bool ReadsAlike(const SourceSpec& spec, const TableId& table, const Definition& left,
                const Definition& right, bool compares_order);

/// The binlog gives a row's values by their places, so an ALTER TABLE that was not logged would put
/// them under other names. This holds the state's definitions against the server's. One thread. All
/// that it is given must outlive it.
class DefinitionAudit {
 public:
  DefinitionAudit(const SourceSpec& spec, SourceState& state, Server& server)
      : spec_(spec), state_(state), server_(server) {}

  /// Whether the server's table differs, in its number of columns or in those that the job reads,
  /// from what the binlog makes of the state's. Also notes there the columns that the server hides.
  Result<bool> HasDrifted(const TableId& table, const Position& position);
  /// For a name that another table has taken.
  void Forget(const TableId& table) { verdicts_.erase(table); }

 private:
  struct Verdict {
    /// It holds for the rows before this place.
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
