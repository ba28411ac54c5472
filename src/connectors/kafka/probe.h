#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "connectors/kafka/partition_queue.h"
#include "connectors/kafka/requests.h"

namespace inlet::kafka {

/// A Probe asks about some partitions every second, without waiting. Fetching alone cannot tell a
/// quiet partition from a broker that hangs, nor a topic from a new one of the same name.
class Probe {
 public:
  static constexpr Duration kInterval{1'000};

  /// Answers holds what came back since the last call.
  struct Answers {
    std::optional<Result<Topics>> topics;
    std::optional<Result<Offsets>> ends;
  };

  Probe(const Client& client, Wakeup& wakeup) : client_(client), wakeup_(wakeup) {}

  /// Returns whether it is time to call Ask.
  bool due() const { return !topics_ && !ends_ && Clock::now() >= asked_at_ + kInterval; }
  void Ask(const std::set<std::string>& topics, const std::vector<TopicPartition>& partitions);
  Answers Collect();

  /// Returns whether the last ends that came back are recent enough to call a partition empty.
  bool fresh() const;

 private:
  const Client& client_;
  Wakeup& wakeup_;
  std::optional<Reply<Topics>> topics_;
  std::optional<Reply<Offsets>> ends_;
  Clock::time_point asked_at_;
  Clock::time_point fresh_until_;
};

}  // namespace inlet::kafka
