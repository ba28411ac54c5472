#include "connectors/kafka/partition_queue.h"

#include <algorithm>

namespace inlet::kafka {
// Half is for the queued records' overhead and a quarter for their bytes. A fetch gets much less
// than the rest, because small or compressed records grow many times as they are queued.
FetchLimits FetchLimits::Share(const ReadContext& context, size_t partition_count) {
  const int64_t share = context.max_buffer_bytes() / std::max<int64_t>(partition_count, 1);
  return {
      .queue_records =
          std::clamp<int64_t>(share / 2 / kRecordOverhead, 1,
                              4 * std::clamp<int64_t>(context.batch_rows, 8'192, 1 << 20)),
      .queue_bytes = std::clamp<int64_t>(share / 4, 1 << 10, 8 << 20),
      .fetch_bytes = std::clamp<int64_t>(share / 32, 16 << 10, 1 << 20),
  };
}

NativeSettings FetchSettings(const ClientSettings& client, const ReadContext& context,
                             const FetchLimits& limits) {
  // The broker gathers a trickle into few fetches, but must not wait for more than fits in one.
  int64_t min_bytes = std::min<int64_t>(limits.fetch_bytes, 64 << 10);
  for (const char* limit : {"max.partition.fetch.bytes", "fetch.max.bytes"}) {
    min_bytes = std::min(min_bytes, client.NumberOr(limit, min_bytes));
  }
  return {
      {"isolation.level", client.read_committed ? "read_committed" : "read_uncommitted"},
      {"check.crcs", "true"},
      {"auto.offset.reset", "error"},
      {"enable.partition.eof", "true"},
      {"enable.auto.commit", "false"},
      {"enable.auto.offset.store", "false"},
      {"queued.min.messages", std::to_string(limits.queue_records)},
      {"queued.max.messages.kbytes", std::to_string(limits.queue_bytes >> 10)},
      {"max.partition.fetch.bytes", std::to_string(limits.fetch_bytes)},
      {"fetch.max.bytes",
       std::to_string(std::clamp<int64_t>(context.max_buffer_bytes() / 8, 1 << 20, 64 << 20))},
      {"fetch.min.bytes", std::to_string(std::max<int64_t>(min_bytes, 1))},
      {"fetch.wait.max.ms", "100"},
      {"fetch.queue.backoff.ms", "5"},
  };
}

void Wakeup::Watch(rd_kafka_queue_t* queue) {
  const auto signal = [](rd_kafka_t*, void* argument) {
    Wakeup& self = *static_cast<Wakeup*>(argument);
    const MutexLock lock(self.mutex_);
    self.is_signaled_ = true;
    self.changed_.notify_one();
  };
  rd_kafka_queue_cb_event_enable(queue, signal, this);
}

void Wakeup::Wait(Duration timeout) {
  MutexLock lock(mutex_);
  changed_.wait_for(lock, timeout, [this]() REQUIRES(mutex_) { return is_signaled_; });
  is_signaled_ = false;
}

PartitionQueue::PartitionQueue(const Client& client, const TopicPartition& topic_partition,
                               Wakeup& wakeup)
    : client_(client),
      topic_partition_(topic_partition),
      topic_(rd_kafka_topic_new(client.handle(), topic_partition.topic.c_str(), nullptr)),
      queue_(rd_kafka_queue_get_partition(client.handle(), topic_partition.topic.c_str(),
                                          topic_partition.partition)) {
  wakeup.Watch(queue_.get());
}

Status PartitionQueue::Start(int64_t offset) {
  running_ = rd_kafka_consume_start(topic_.get(), topic_partition_.partition, offset) == 0;
  if (running_) return Status::OK();
  return client_.Explain(rd_kafka_last_error(), "read " + topic_partition_.ToString());
}

void PartitionQueue::Stop() {
  if (running_) rd_kafka_consume_stop(topic_.get(), topic_partition_.partition);
  running_ = false;
}

// By callback, the queue is locked once for the batch and not once for each record. Without a
// limit of records it is also taken whole, and not walked; the handler interrupts.
void PartitionQueue::Drain(Handler handler, void* argument) {
  rd_kafka_consume_callback(topic_.get(), topic_partition_.partition, /*timeout_ms=*/0, handler,
                            argument);
}

int64_t PartitionQueue::fetched_end() const {
  int64_t start = -1;
  int64_t end = -1;
  rd_kafka_get_watermark_offsets(client_.handle(), topic_partition_.topic.c_str(),
                                 topic_partition_.partition, &start, &end);
  return end;
}

}  // namespace inlet::kafka
