#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <vector>

#include "connectors/kafka/kafka_source.h"
#include "connectors/kafka/partition_queue.h"
#include "connectors/kafka/position.h"

namespace inlet::kafka {

/// A cursor is a reader's position in one partition, with what it knows of that partition's log.
struct Cursor {
  Position position;
  /// The first offset that this run does not read; set by PrepareCursors.
  std::optional<int64_t> limit;
  /// The end of the log when it was last asked for, open transactions included.
  int64_t end = 0;
  /// Nothing more could be read at the last fetch.
  bool caught_up = false;
  /// The partition was deleted, and the user accepts gaps.
  bool deleted = false;
  /// Its watermark is too far ahead of the others', so its records stay in the queue.
  bool is_held = false;
  /// Null if drained or deleted.
  std::unique_ptr<PartitionQueue> queue;
  /// When the queue last started or gave records, and their memory since it started.
  Clock::time_point active_at;
  int64_t bytes_since_start = 0;

  bool drained() const { return limit && position.offset >= *limit; }
  int64_t LatestEnd() const { return queue ? std::max(end, queue->fetched_end()) : end; }
};

/// Checks that reading can go on at each cursor, or skips the gap if the scan allows it, and
/// gives a limit to those that have none.
Status PrepareCursors(Client& client, const Scan& scan, bool catch_up,
                      std::vector<Cursor>& cursors);

}  // namespace inlet::kafka
