// InnoDB does not log the rows that a foreign key's CASCADE or SET NULL changes. It does log the
// change of the parent that sets them off.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "connectors/mysql/source_spec.h"
#include "mysql/binlog/log_cursor.h"
#include "mysql/binlog/rows_event.h"
#include "mysql/client/statement_reader.h"

namespace inlet::mysql {

/// A cascade says which changes of a parent table can reach a captured table, through any number of
/// foreign keys.
struct Cascade {
  /// One of the captured tables that they reach.
  TableId child;
  bool on_delete = false;
  /// An update of a column at one of these indices cascades.
  std::set<size_t> on_update = {};

  Result<bool> IsSetOffBy(const Event& event, const TableMap& map) const;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Cascade, child, on_delete, on_update)

/// By the parent.
using Cascades = std::map<TableId, Cascade>;

/// Returns the cascades that the server has now, or none if the job need not watch them.
Result<Cascades> FindCascades(Connection& connection, const SourceSpec& spec);

/// A CascadeWatch keeps a state's cascades up to date. The server shows only today's foreign keys,
/// so a dropped one stays in the state until the binlog has been read that far. Its arguments must
/// outlive it.
class CascadeWatch {
 public:
  CascadeWatch(const SourceSpec& spec, Cascades& cascades, Server& server, const LogCursor& cursor)
      : spec_(spec), cascades_(cascades), server_(server), cursor_(cursor) {}

  Status Refresh();
  /// These two say whether the cascades may have changed.
  Result<bool> Follow(const LoggedStatement& statement);
  bool DropOutdated();

 private:
  const SourceSpec& spec_;
  Cascades& cascades_;
  Server& server_;
  const LogCursor& cursor_;
  /// What the server had when its binlog ended at `head_`, until the cursor is there.
  std::optional<Cascades> latest_;
  FilePosition head_;
};

}  // namespace inlet::mysql
