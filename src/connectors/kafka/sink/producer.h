#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>

#include "connectors/kafka/client.h"
#include "connectors/kafka/sink/record_columns.h"

namespace inlet::kafka {

/// A Producer sends records in order. One thread. After an error it is only destroyed.
class Producer {
 public:
  struct Sizes {
    /// Send waits while about this much is on its way.
    int64_t memory_bytes = 0;
    /// From RecordCheck::batch_bytes.
    int64_t batch_bytes = 1;
  };

  /// `target` must outlive the producer.
  static Result<std::unique_ptr<Producer>> Make(const Target& target, const Sizes& sizes,
                                                NativeSettings defaults = {});
  ~Producer();

  Client& client() { return *client_; }
  void set_memory_bytes(int64_t bytes) { memory_bytes_ = bytes; }
  /// Returns the memory of the records that were sent since the last Flush.
  int64_t unflushed_bytes() const { return unflushed_bytes_; }

  /// Waits until the topic exists. The broker may create it, as it would for Flink.
  Status OpenTopic(std::string_view name) { return Open(name).status(); }
  /// Returns the topics that the table lists, each opened, or those that match its pattern now.
  Result<std::set<std::string>> OpenTopics();
  /// `records` are from a RecordEncoder, in the task with this index.
  Status Send(const arrow::RecordBatch& records, int task_index);
  /// Returns once Kafka has acknowledged every record.
  Status Flush();
  /// Returns whether a failure came from a record that could not be delivered.
  bool was_refused() const { return client_->undelivered().code != RD_KAFKA_RESP_ERR_NO_ERROR; }

 private:
  struct Topic {
    Owned<rd_kafka_topic_t, rd_kafka_topic_destroy> handle;
    int32_t partition_count = 0;
  };

  Producer(const Target& target, int64_t memory_bytes, std::unique_ptr<Client> client)
      : target_(target), memory_bytes_(memory_bytes), client_(std::move(client)) {}

  Result<const Topic*> Open(std::string_view name);
  Result<int32_t> AwaitPartitionCount(rd_kafka_topic_t* topic);
  /// Fails if a record could not be delivered.
  Status Serve();
  Status Explain(rd_kafka_resp_err_t code, std::string_view topic) const;

  const Target& target_;
  int64_t memory_bytes_;
  int64_t unflushed_bytes_ = 0;
  const std::unique_ptr<Client> client_;
  std::map<std::string, Topic, std::less<>> topics_;
};

/// How long a record may wait for a broker before the job goes back to its checkpoint.
inline constexpr Duration kDeliveryTimeout{30'000};

}  // namespace inlet::kafka
