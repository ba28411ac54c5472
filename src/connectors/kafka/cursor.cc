#include "connectors/kafka/cursor.h"

#include <limits>

namespace inlet::kafka {
namespace {

constexpr int64_t kNoLimit = std::numeric_limits<int64_t>::max();

Status CheckPositions(Client& client, bool skips_gaps, std::vector<Cursor>& cursors) {
  std::vector<Position> positions;
  for (const Cursor& cursor : cursors) {
    if (!cursor.drained()) positions.push_back(cursor.position);
  }
  ARROW_ASSIGN_OR_RAISE(const LogRanges ranges, AwaitLogRanges(client, positions));
  ARROW_RETURN_NOT_OK(CloseGaps(positions, ranges, skips_gaps));
  auto checked = positions.begin();
  for (Cursor& cursor : cursors) {
    if (cursor.drained()) continue;
    const auto range = ranges.find(cursor.position.topic_partition);
    cursor.deleted = range == ranges.end();
    cursor.end = cursor.deleted ? 0 : range->second.end;
    if (cursor.deleted || checked->offset < cursor.position.offset ||
        cursor.position.IsFromOtherTopic(checked->topic_id)) {
      cursor.limit.reset();
    }
    cursor.position = *checked++;
  }
  return Status::OK();
}

// A position has no stop if the table was made bounded after its checkpoint.
Status FindStops(Client& client, const Boundary& stop, std::vector<Cursor>& cursors) {
  std::vector<TopicPartition> topic_partitions;
  for (const Cursor& cursor : cursors) {
    if (!cursor.position.stop && !cursor.deleted)
      topic_partitions.push_back(cursor.position.topic_partition);
  }
  ARROW_ASSIGN_OR_RAISE(Offsets stops, ResolveStop(client, stop, topic_partitions));
  for (Cursor& cursor : cursors) {
    Position& position = cursor.position;
    if (cursor.deleted) position.stop = position.offset;
    if (!position.stop) position.stop = stops[position.topic_partition];
  }
  return Status::OK();
}

Status FindLimits(Client& client, bool catch_up, std::vector<Cursor>& cursors) {
  std::vector<TopicPartition> topic_partitions;
  for (const Cursor& cursor : cursors) {
    if (catch_up && !cursor.limit && !cursor.deleted)
      topic_partitions.push_back(cursor.position.topic_partition);
  }
  ARROW_ASSIGN_OR_RAISE(Offsets ends, AwaitOffsets(client, topic_partitions, kLogEnd,
                                                   client.settings().read_committed));
  for (Cursor& cursor : cursors) {
    if (cursor.limit) continue;
    cursor.limit = std::min(cursor.position.stop.value_or(kNoLimit),
                            catch_up ? ends[cursor.position.topic_partition] : kNoLimit);
  }
  return Status::OK();
}

}  // namespace

Status PrepareCursors(Client& client, const Scan& scan, bool catch_up,
                      std::vector<Cursor>& cursors) {
  ARROW_RETURN_NOT_OK(CheckPositions(client, scan.skips_gaps, cursors));
  if (scan.stop) ARROW_RETURN_NOT_OK(FindStops(client, *scan.stop, cursors));
  return FindLimits(client, catch_up, cursors);
}

}  // namespace inlet::kafka
