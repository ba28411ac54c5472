// The position of a MySQL source. docs/internals/checkpoint-format.md has its stored JSON.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "connectors/mysql/changes/cascades.h"
#include "connectors/mysql/snapshot/progress.h"
#include "mysql/binlog/position.h"
#include "runtime/api/abilities/snapshots.h"
#include "runtime/api/source.h"

namespace inlet::mysql {

/// A source has one split, since its snapshot and its binlog are read in step.
inline constexpr const char* kSplitId = "binlog";

struct CaptureState {
  std::map<TableId, TableProgress> snapshots;
  /// These columns were added to its tables on the server; see `inlet.schema-evolution`.
  std::vector<Column> added;
};

/// PartialTransactions says how much of the transactions after the position has been emitted
/// already, since a large transaction can span checkpoints.
struct PartialTransactions {
  /// This counts the emitted changes of each such transaction, by GTID. Without GTIDs, the key ""
  /// stands for the next transaction.
  std::map<std::string, int64_t> changes;
  /// The startup options can skip this many events and rows of the next transaction.
  int64_t skip_events = 0;
  int64_t skip_rows = 0;
  /// These are the keys of the captures whose changes were counted. They are set only while a saved
  /// position is divided among readers.
  std::set<std::string> counted = {};
};

/// A source state is the position of a MySQL source. The rows emitted so far are the tables as they
/// were at `position`, except for the key ranges that their snapshots have yet to read.
struct SourceState {
  Position position;
  PartialTransactions partial;
  /// These are the tables' definitions at the position, as far as they are known.
  std::map<TableId, Definition> definitions;
  /// By Capture::key.
  std::map<std::string, CaptureState> captures;
  /// The events of the XA transactions that are prepared, by their XID.
  std::map<std::string, std::string> prepared;
  /// These cascades may be in force between the position and the end of the binlog.
  Cascades cascades;

  /// The last resnapshot began at this time, or 0 if there has been none.
  int64_t resnapshot_time = 0;
  /// This says that the next attempt is to begin a resnapshot.
  bool wants_resnapshot = false;

  bool is_in_snapshot() const;

  static Result<SourceState> Parse(const Json& json);
  Json ToJson() const;
  /// Returns the state of one capture's snapshot, without the cost of parsing the rest.
  static SnapshotState SnapshotOf(const Json& json, const std::string& capture);
};

}  // namespace inlet::mysql
