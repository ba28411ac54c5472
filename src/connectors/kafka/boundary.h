// A boundary is where a scan of Kafka starts or ends, as the startup and bounded modes say.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "connectors/kafka/requests.h"
#include "connectors/kafka/topic_selection.h"

namespace inlet::kafka {

struct Boundary {
  enum class Kind { kEarliest, kLatest, kGroup, kTimestamp, kSpecific };

  Kind kind = Kind::kEarliest;
  int64_t timestamp_millis = 0;
  std::map<int32_t, int64_t> offsets_by_partition;

  /// Returns the mode with its value, for people.
  std::string ToString() const;
};

Result<Boundary> ParseStart(const Properties& options, const TopicSelection& topics,
                            const ClientSettings& client);
/// Returns where the scan ends, or nothing if it has no end.
Result<std::optional<Boundary>> ParseStop(const Properties& options, const TopicSelection& topics,
                                          const ClientSettings& client);

/// Returns the first offset to read, for each of the partitions.
Result<Offsets> ResolveStart(Client& client, const Boundary& start,
                             const std::vector<TopicPartition>& partitions);
/// Returns the first offset not to read, for each of the partitions.
Result<Offsets> ResolveStop(Client& client, const Boundary& stop,
                            const std::vector<TopicPartition>& partitions);

}  // namespace inlet::kafka
