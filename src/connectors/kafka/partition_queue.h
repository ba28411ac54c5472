// A reader fetches each partition into a queue of its own. So a batch is full and of one partition,
// and a partition with a long backlog cannot starve the others.
#pragma once

#include "base/mutex.h"
#include "connectors/kafka/requests.h"
#include "runtime/api/source.h"

namespace inlet::kafka {

/// Fetch limits divide a reader's memory among its partitions.
struct FetchLimits {
  /// A partition is not fetched while its queue holds this much.
  int64_t queue_records = 0;
  int64_t queue_bytes = 0;
  /// The most that one fetch brings for a partition, but for a single larger batch.
  int64_t fetch_bytes = 0;

  static FetchLimits Share(const ReadContext& context, size_t partition_count);
};

/// Returns the settings of a client whose partitions are read through queues.
NativeSettings FetchSettings(const ClientSettings& client, const ReadContext& context,
                             const FetchLimits& limits);

/// A wakeup ends a reader's wait when one of its queues gets something. It must outlive their
/// client.
class Wakeup {
 public:
  void Watch(rd_kafka_queue_t* queue);
  /// Returns at once if it was signaled since the last call.
  void Wait(Duration timeout);

 private:
  Mutex mutex_;
  ConditionVariable changed_;
  bool is_signaled_ GUARDED_BY(mutex_) = false;
};

/// A partition queue holds the records that librdkafka has fetched ahead for one partition. It must
/// not outlive its client.
class PartitionQueue {
 public:
  using Handler = void (*)(rd_kafka_message_t* record, void* argument);

  PartitionQueue(const Client& client, const TopicPartition& topic_partition, Wakeup& wakeup);
  ~PartitionQueue() { Stop(); }

  Status Start(int64_t offset);
  /// Drops what was fetched. Stopping and starting stand in for librdkafka's pause, which would
  /// choose by itself where to go on.
  void Stop();
  bool running() const { return running_; }

  int64_t waiting() const {
    return running_ ? static_cast<int64_t>(rd_kafka_queue_length(queue_.get())) : 0;
  }
  /// Hands over what waits: records, and errors such as the partition's end.
  void Drain(Handler handler, void* argument);
  /// Called from a handler: leaves the rest for the next Drain.
  void Interrupt() { rd_kafka_yield(client_.handle()); }

  /// Returns the end of the log at the last fetch; negative before the first.
  int64_t fetched_end() const;

 private:
  const Client& client_;
  const TopicPartition topic_partition_;
  const Owned<rd_kafka_topic_t, rd_kafka_topic_destroy> topic_;
  const Queue queue_;
  bool running_ = false;
};

}  // namespace inlet::kafka
