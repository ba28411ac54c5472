// A position says where reading goes on in a partition. A gap is a range of offsets after it that
// Kafka no longer has.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "connectors/kafka/requests.h"
#include "runtime/api/source.h"

namespace inlet::kafka {

struct Position {
  TopicPartition topic_partition;
  /// The next offset to read.
  int64_t offset = 0;
  /// Of the topic that the offset belongs to; empty if the broker has none.
  std::string topic_id;
  /// Where a bounded scan ends.
  std::optional<int64_t> stop;

  static Result<Position> FromSplit(const Split& split);
  Split ToSplit() const;

  bool finished() const { return stop && offset >= *stop; }
  /// Returns whether the topic that now has this id is another than the one that was read.
  bool IsFromOtherTopic(const std::string& current_id) const {
    return !topic_id.empty() && !current_id.empty() && topic_id != current_id;
  }
};

/// A LogRange holds what Kafka holds of a partition.
struct LogRange {
  std::string topic_id;
  int64_t start = 0;
  int64_t end = 0;
};

using LogRanges = std::map<TopicPartition, LogRange>;

/// Returns the range of each partition. One that does not exist is left out.
Result<LogRanges> AwaitLogRanges(Client& client, const std::vector<Position>& positions);

/// Fails, with the size of the gap, if reading cannot go on at each unfinished position.
/// If `skip`, warns instead, and moves such positions to where it can.
Status CloseGaps(std::vector<Position>& positions, const LogRanges& ranges, bool skip);

/// Returns the error for a gap, or if `skip` a warning.
Status ReportGap(std::string_view description, bool skip);

}  // namespace inlet::kafka
