#include "connectors/kafka/sink/producer.h"

#include <arrow/record_batch.h>

#include "base/text.h"
#include "connectors/kafka/requests.h"

namespace inlet::kafka {
namespace {

using Headers = Owned<rd_kafka_headers_t, rd_kafka_headers_destroy>;

// Adds the headers' size to `bytes`.
Headers HeadersOf(const RecordView& record, int64_t& bytes) {
  if (record.headers.empty()) return nullptr;
  Headers headers(rd_kafka_headers_new(record.headers.size()));
  for (const auto& [name, value] : record.headers) {
    rd_kafka_header_add(headers.get(), name.data(), std::ssize(name), value.data(),
                        std::ssize(value));
    bytes += std::ssize(name) + std::ssize(value);
  }
  return headers;
}

}  // namespace

Result<std::unique_ptr<Producer>> Producer::Make(const Target& target, const Sizes& sizes,
                                                 NativeSettings defaults) {
  defaults.insert({
      {"partitioner", "murmur2_random"},
      {"enable.idempotence", target.client.AllowsIdempotence() ? "true" : "false"},
      {"delivery.timeout.ms", std::to_string(kDeliveryTimeout.count())},
      {"delivery.report.only.error", "true"},
      {"message.max.bytes", std::to_string(kMaxRecordBytes)},
      // Send keeps count itself, since librdkafka never takes a record larger than its queue.
      {"queue.buffering.max.messages", "0"},
      {"queue.buffering.max.kbytes", "2147483647"},
  });
  // Unlike Java's client, librdkafka does not split a batch that a topic finds too large.
  ClientSettings settings = target.client;
  settings.native["batch.size"] = std::to_string(sizes.batch_bytes);
  ARROW_ASSIGN_OR_RAISE(auto client, Client::Make(settings, std::move(defaults)));
  return std::unique_ptr<Producer>(new Producer(target, sizes.memory_bytes, std::move(client)));
}

Producer::~Producer() {
  rd_kafka_purge(client_->handle(), RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT);
  std::ignore = client_->Serve();
}

Result<std::set<std::string>> Producer::OpenTopics() {
  std::set<std::string> names = target_.topics.names();
  for (const std::string& name : names) ARROW_RETURN_NOT_OK(Open(name));
  if (!target_.topics.is_pattern()) return names;
  ARROW_ASSIGN_OR_RAISE(const auto all,
                        AwaitTopicNames(*client_, client_->settings().retry_timeout));
  for (const std::string& name : all) {
    if (target_.topics.Matches(name)) names.insert(name);
  }
  return names;
}

Status Producer::Send(const arrow::RecordBatch& records, int task_index) {
  RecordColumns columns(target_, records);
  const Topic* topic = nullptr;
  for (int64_t row = 0; row < records.num_rows(); ++row) {
    const RecordView& record = columns.At(row);
    const std::string_view name = record.topic;
    const std::string_view key = record.key;
    const std::string_view value = record.value;
    if (topic == nullptr || columns.names_topics()) {
      ARROW_ASSIGN_OR_RAISE(topic, Open(name));
    }
    const int32_t partition =
        target_.fixed_partitions ? task_index % topic->partition_count : RD_KAFKA_PARTITION_UA;
    Headers headers = HeadersOf(record, unflushed_bytes_);
    const rd_kafka_resp_err_t code = rd_kafka_producev(
        client_->handle(), RD_KAFKA_V_RKT(topic->handle.get()), RD_KAFKA_V_PARTITION(partition),
        RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY), RD_KAFKA_V_KEY(key.data(), key.size()),
        RD_KAFKA_V_VALUE(const_cast<char*>(value.data()), value.size()),
        RD_KAFKA_V_TIMESTAMP(record.millis), RD_KAFKA_V_HEADERS(headers.get()), RD_KAFKA_V_END);
    if (code != RD_KAFKA_RESP_ERR_NO_ERROR) {
      ARROW_RETURN_NOT_OK(Serve());  // An earlier failure is the cause, if there was one.
      return Explain(code, name);
    }
    std::ignore = headers.release();  // The record owns them now.
    unflushed_bytes_ += kRecordOverhead + std::ssize(key) + std::ssize(value);
    if (unflushed_bytes_ > memory_bytes_) ARROW_RETURN_NOT_OK(Flush());
  }
  return Serve();
}

Status Producer::Flush() {
  // Each record is acknowledged or fails within the delivery timeout.
  while (rd_kafka_flush(client_->handle(), /*timeout_ms=*/100) != RD_KAFKA_RESP_ERR_NO_ERROR) {
    ARROW_RETURN_NOT_OK(Serve());
  }
  unflushed_bytes_ = 0;
  return Serve();
}

Result<const Producer::Topic*> Producer::Open(std::string_view name) {
  if (const auto found = topics_.find(name); found != topics_.end()) return &found->second;
  Topic topic;
  topic.handle.reset(rd_kafka_topic_new(client_->handle(), std::string(name).c_str(), nullptr));
  if (!topic.handle) return Explain(rd_kafka_last_error(), name);
  ARROW_ASSIGN_OR_RAISE(topic.partition_count, AwaitPartitionCount(topic.handle.get()));
  return &topics_.emplace(name, std::move(topic)).first->second;
}

Result<int32_t> Producer::AwaitPartitionCount(rd_kafka_topic_t* topic) {
  const std::string_view name = rd_kafka_topic_name(topic);
  int32_t count = 0;
  ARROW_RETURN_NOT_OK(Retry(*client_, client_->settings().retry_timeout, [&](Duration timeout) {
    const rd_kafka_metadata_t* answer = nullptr;
    const rd_kafka_resp_err_t code = rd_kafka_metadata(client_->handle(), /*all_topics=*/0, topic,
                                                       &answer, static_cast<int>(timeout.count()));
    const Metadata metadata(answer);
    ARROW_RETURN_NOT_OK(Explain(code, name));
    count = metadata->topic_cnt > 0 ? metadata->topics->partition_cnt : 0;
    if (count > 0) return Status::OK();
    const bool has_error = metadata->topic_cnt > 0 && metadata->topics->err != 0;
    return Explain(has_error ? metadata->topics->err : RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART,
                   name);
  }));
  return count;
}

Status Producer::Serve() {
  ARROW_RETURN_NOT_OK(client_->Serve());
  const Client::Undelivered& failure = client_->undelivered();
  return Explain(failure.code, failure.topic);
}

Status Producer::Explain(rd_kafka_resp_err_t code, std::string_view topic) const {
  if (code == RD_KAFKA_RESP_ERR_NO_ERROR) return Status::OK();
  if (const rd_kafka_resp_err_t fatal = rd_kafka_fatal_error(client_->handle(), nullptr, 0)) {
    code = fatal;
  }
  std::string detail;
  if (code == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE) {
    detail =
        "a record is larger than the topic's max.message.bytes; raise that limit, or set "
        "'properties.max.request.size' to it, so that such records are bad rows";
  } else if (code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART) {
    detail = "it does not exist, and the broker did not create it";
  }
  return client_->Explain(code, fmt::format("write to topic '{}'", topic), detail);
}

}  // namespace inlet::kafka
