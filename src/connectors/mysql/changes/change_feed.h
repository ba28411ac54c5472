#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "connectors/mysql/changes/indirect_writes.h"
#include "connectors/mysql/changes/table_decoder.h"
#include "connectors/mysql/changes/table_tracker.h"
#include "connectors/mysql/changes/xa_events.h"
#include "mysql/binlog/log_cursor.h"
#include "runtime/api/abilities/schema_evolution.h"

namespace inlet::mysql {

/// A change feed turns the binlog's events into each capture's changes, each exactly once. One
/// thread. Its arguments must outlive it.
class ChangeFeed {
 public:
  /// `before_statement` is called before a statement changes the state's tables.
  ChangeFeed(const SourceSpec& spec, SourceState& state, Server& server, const LogCursor& cursor,
             StatementReader statements, const ZoneOffsets& server_zone,
             std::function<Status()> before_statement);

  /// Asks the server what must be known before the first event.
  Status Start();
  /// Takes the event that the cursor has just given. After a stop, the cursor must stay there.
  Result<std::optional<SourceStop>> Take(const Event& event);
  /// Saves the cursor's position in the state. REQUIRES: the pending changes have been emitted.
  void SavePosition();
  /// Returns a stop once a column has been added, for the reader to make at the end of this
  /// transaction.
  const std::optional<SourceStop>& stop_for_added_columns() const {
    return tracker_.stop_for_added_columns();
  }

  std::vector<PendingChanges>& pending() { return pending_; }
  /// These count the pending changes since the last ResetPendingCounts.
  int64_t pending_rows() const { return pending_rows_; }
  int64_t pending_bytes() const { return pending_bytes_; }
  void ResetPendingCounts() { pending_rows_ = pending_bytes_ = 0; }

 private:
  /// A Transaction holds what is known of the open transaction.
  struct Transaction {
    int64_t number = 0;
    std::string name;
    /// These count its changes to the captured tables so far, and how many an earlier run emitted.
    int64_t changes = 0;
    int64_t emitted = 0;
    std::map<std::string, int64_t> savepoints;
    /// An XA transaction's events, which count only if it is committed.
    std::string xid;
    std::string xa_events;
  };
  struct MappedTable {
    std::string map_bytes;
    /// Null for a table that is not captured.
    std::unique_ptr<TableDecoder> decoder;
    /// Set for a table whose changes may cascade.
    std::optional<std::pair<Cascade, TableMap>> parent;

    bool matters() const { return decoder || parent; }
  };

  void FollowTransaction();
  Status CheckNames(const TableId& table, const Definition& definition);
  Result<std::optional<SourceStop>> TakeTableMap(const Event& event);
  Result<std::optional<SourceStop>> TakeRows(const Event& event, bool may_buffer);
  Result<std::optional<SourceStop>> DecodeRows(const Event& event, TableDecoder& decoder);
  Result<std::optional<SourceStop>> ConfirmLabels(TableDecoder& decoder, const RowImage& row);
  Result<std::optional<SourceStop>> TakeStatement(const Event& event);
  Result<std::optional<SourceStop>> TakeXaPrepare(const Event& event);
  Result<std::optional<SourceStop>> TakeXaStatement(const XaStatement& statement);
  Result<std::optional<SourceStop>> CommitPrepared(const std::string& xid);
  Result<std::optional<SourceStop>> Replay(std::string_view events);
  std::optional<SourceStop> OnUnlogged(const std::string& what);

  const SourceSpec& spec_;
  SourceState& state_;
  Server& server_;
  const LogCursor& cursor_;
  const bool is_mariadb_;
  const JsonStyle json_style_;
  const std::function<Status()> before_statement_;
  StatementReader statements_;
  TableTracker tracker_;
  CascadeWatch cascades_;
  IndirectWrites indirect_writes_;

  std::vector<PendingChanges> pending_;
  int64_t pending_rows_ = 0;
  int64_t pending_bytes_ = 0;
  /// Rows point to these names, so they are never erased.
  std::set<TableId> names_;
  std::unordered_map<uint64_t, MappedTable> tables_;
  Transaction transaction_;
  RowImage first_;
  RowImage second_;
};

}  // namespace inlet::mysql
