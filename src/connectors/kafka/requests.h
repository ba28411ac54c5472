// These functions make admin requests to the cluster. Each is sent at once and answered later;
// Await waits and retries.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "connectors/kafka/client.h"

namespace inlet::kafka {

struct TopicPartition {
  std::string topic;
  int32_t partition = 0;

  /// `orders-3`
  std::string ToString() const { return fmt::format("{}-{}", topic, partition); }
  auto operator<=>(const TopicPartition&) const = default;
};

using Offsets = std::map<TopicPartition, int64_t>;

struct TopicInfo {
  /// Changes when the topic is deleted and made again. Empty before Kafka 2.8.
  std::string id;
  int32_t partition_count = 0;
};

using Topics = std::map<std::string, TopicInfo>;

using Queue = Owned<rd_kafka_queue_t, rd_kafka_queue_destroy>;
using Metadata = Owned<const rd_kafka_metadata_t, rd_kafka_metadata_destroy>;
using PartitionList = Owned<rd_kafka_topic_partition_list_t, rd_kafka_topic_partition_list_destroy>;

PartitionList ToPartitionList(const Offsets& offsets);

/// An answer that is on its way. It must not outlive its client.
template <typename T>
class Reply {
 public:
  using Parser = Result<T> (*)(const Client& client, rd_kafka_event_t* event);

  /// An answer that nobody has taken is awaited for `grace` before the reply is given up.
  Reply(const Client& client, Parser parse, Duration grace = Duration(0))
      : client_(&client),
        parse_(parse),
        grace_(grace),
        queue_(rd_kafka_queue_new(client.handle())) {}
  Reply(Reply&&) = default;
  Reply& operator=(Reply&&) = default;
  ~Reply() {
    if (queue_ && grace_ > Duration(0)) Poll(grace_);
  }

  /// Returns the answer, once; nothing if it does not come within `timeout`.
  std::optional<Result<T>> Take(Duration timeout = Duration(0)) {
    const Event event = Poll(timeout);
    if (!event) return std::nullopt;
    grace_ = Duration(0);
    return parse_(*client_, event.get());
  }

  rd_kafka_queue_t* queue() const { return queue_.get(); }

 private:
  using Event = Owned<rd_kafka_event_t, rd_kafka_event_destroy>;

  Event Poll(Duration timeout) const {
    return Event(rd_kafka_queue_poll(queue(), static_cast<int>(timeout.count())));
  }

  const Client* client_;
  Parser parse_;
  Duration grace_;
  Queue queue_;
};

/// Describes the topics. One that does not exist is left out.
Reply<Topics> DescribeTopics(const Client& client, const std::set<std::string>& names,
                             Duration timeout);

inline constexpr int64_t kLogStart = RD_KAFKA_OFFSET_SPEC_EARLIEST;
inline constexpr int64_t kLogEnd = RD_KAFKA_OFFSET_SPEC_LATEST;

/// Asks for the first offset at or after `time`, which may be kLogStart or kLogEnd. A partition
/// without one is left out. If `committed`, a log ends at its first open transaction.
Reply<Offsets> ListOffsets(const Client& client, const std::vector<TopicPartition>& partitions,
                           int64_t time, bool committed, Duration timeout);

/// Makes a client that can ask for this group's offsets. On any other, librdkafka crashes if the
/// group's coordinator is moving. It does not join the group.
Result<std::unique_ptr<Client>> MakeGroupClient(ClientSettings settings, const std::string& group);

/// Lists a group's committed offsets, once its open transactions have ended. A partition without
/// one is left out. With `only_foreign`, so is one whose offset Inlet committed. `client` is from
/// MakeGroupClient.
Reply<Offsets> ListGroupOffsets(const Client& client, const std::string& group,
                                const std::vector<TopicPartition>& partitions, Duration timeout,
                                bool only_foreign = false);

Reply<Offsets> SetGroupOffsets(const Client& client, const std::string& group,
                               const Offsets& offsets, Duration timeout);

/// Calls `attempt` with the time left, until it gives no transient error or no time is left.
Status Retry(Client& client, Duration retry_timeout,
             const std::function<Status(Duration)>& attempt);

/// Asks until there is an answer, for at most the client's retry timeout unless another is given.
template <typename T>
Result<T> Await(Client& client, const std::function<Reply<T>(Duration)>& ask,
                std::optional<Duration> retry_timeout = std::nullopt) {
  std::optional<Result<T>> answer;
  const auto attempt = [&](Duration timeout) {
    Reply<T> reply = ask(timeout);
    while (!(answer = reply.Take(Duration(100)))) ARROW_RETURN_NOT_OK(client.Serve());
    return answer->status();
  };
  ARROW_RETURN_NOT_OK(
      Retry(client, retry_timeout.value_or(client.settings().retry_timeout), attempt));
  return std::move(*answer);
}

/// Returns the id that tells the cluster from any other, or "" if it has none.
Result<std::string> AwaitClusterId(Client& client);

/// Returns the names of all topics but Kafka's own.
Result<std::vector<std::string>> AwaitTopicNames(Client& client, Duration retry_timeout);

/// Calls DescribeTopics, and waits for the answer.
Result<Topics> AwaitTopics(Client& client, const std::set<std::string>& names,
                           Duration retry_timeout);

/// Calls ListOffsets, and waits for the answer.
Result<Offsets> AwaitOffsets(Client& client, const std::vector<TopicPartition>& partitions,
                             int64_t time, bool committed);

using ServerSettings = std::map<std::string, std::string>;
using Configurations = std::map<std::string, ServerSettings>;

/// Returns the settings of topics or of a broker, by name. They are empty for one that this
/// user may not describe.
Result<Configurations> AwaitConfigurations(Client& client, rd_kafka_ResourceType_t type,
                                           const std::set<std::string>& names);

}  // namespace inlet::kafka
