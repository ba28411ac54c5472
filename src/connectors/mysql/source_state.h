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
  /// The columns that its tables have had added, for `inlet.schema-evolution`.
  std::vector<Column> added;
};

/// How much of the transactions after the position has been given already.
struct PartialTransactions {
  /// The changes of each that was left in the middle, by GTID. Without one, "" is the next.
  std::map<std::string, int64_t> changes;
  /// From the startup options, for the next one.
  int64_t skip_events = 0;
  int64_t skip_rows = 0;
  /// While a position is taken apart: the keys of the captures whose changes were counted.
  std::set<std::string> counted = {};
};

/// The rows given so far are the tables as they were at `position`, without the ranges that their
/// snapshots have left.
struct SourceState {
  Position position;
  PartialTransactions partial;
  /// At the position, as far as they are known.
  std::map<TableId, Definition> definitions;
  /// By Capture::key.
  std::map<std::string, CaptureState> captures;
  /// The events of the XA transactions that are prepared, by their XID.
  std::map<std::string, std::string> prepared;
  /// Those that may be in force between the position and the end of the binlog.
  Cascades cascades;

  /// When the source last began to read its tables again, or 0.
  int64_t resnapshot_time = 0;
  /// The next attempt is to begin one.
  bool wants_resnapshot = false;

  bool is_in_snapshot() const;

  static Result<SourceState> Parse(const Json& json);
  Json ToJson() const;
  /// Returns the state of one capture's snapshot, without the cost of parsing the rest.
  static SnapshotState SnapshotOf(const Json& json, const std::string& capture);
};

}  // namespace inlet::mysql
