#include "connectors/kafka/sink/producer.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include "base/text.h"
#include "connectors/kafka/requests.h"
#include "connectors/kafka/sink/record_encoder.h"

namespace inlet::kafka {
namespace {

using Headers = Owned<rd_kafka_headers_t, rd_kafka_headers_destroy>;

template <typename Array>
const Array* ColumnAs(const arrow::RecordBatch& records, const std::string& name) {
  return static_cast<const Array*>(records.GetColumnByName(name).get());
}

// librdkafka tells NULL from empty by the pointer.
std::string_view BytesAt(const arrow::BinaryArray* column, int64_t row) {
  if (column == nullptr || column->IsNull(row)) return {};
  const std::string_view bytes = column->GetView(row);
  return bytes.empty() ? "" : bytes;
}

// Adds the headers' size to `bytes`.
Headers HeadersAt(const arrow::MapArray* column, int64_t row, int64_t& bytes) {
  if (column == nullptr || column->IsNull(row)) return nullptr;
  Headers headers(rd_kafka_headers_new(column->value_length(row)));
  for (int64_t entry = column->value_offset(row); entry < column->value_offset(row + 1); ++entry) {
    const auto name = BytesAt(static_cast<const arrow::BinaryArray*>(column->keys().get()), entry);
    const auto value =
        BytesAt(static_cast<const arrow::BinaryArray*>(column->items().get()), entry);
    if (name.data() == nullptr) continue;
    rd_kafka_header_add(headers.get(), name.data(), std::ssize(name), value.data(),
                        std::ssize(value));
    bytes += std::ssize(name) + std::ssize(value);
  }
  return headers;
}

}  // namespace

Result<std::unique_ptr<Producer>> Producer::Make(const Target& target, int64_t memory_bytes,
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
  ARROW_ASSIGN_OR_RAISE(auto client, Client::Make(target.client, std::move(defaults)));
  return std::unique_ptr<Producer>(new Producer(target, memory_bytes, std::move(client)));
}

Producer::~Producer() {
  rd_kafka_purge(client_->handle(), RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT);
  std::ignore = client_->Serve();
}

Status Producer::OpenListedTopics() {
  for (const std::string& name : target_.topics.names()) ARROW_RETURN_NOT_OK(Open(name));
  if (!target_.topics.is_pattern()) return Status::OK();
  return AwaitTopicNames(*client_, client_->settings().patience).status();
}

Status Producer::Send(const arrow::RecordBatch& records, int task_index) {
  const auto* keys = ColumnAs<arrow::BinaryArray>(records, kKeyColumn);
  const auto* values = ColumnAs<arrow::BinaryArray>(records, kValueColumn);
  const auto* names = ColumnAs<arrow::StringArray>(records, kTopicColumn);
  const auto* times = ColumnAs<arrow::TimestampArray>(records, kTimestampColumn);
  const auto* header_maps = ColumnAs<arrow::MapArray>(records, kHeadersColumn);
  const Topic* topic = nullptr;
  for (int64_t row = 0; row < records.num_rows(); ++row) {
    const std::string_view name = names != nullptr ? names->GetView(row) : target_.topics.text();
    if (topic == nullptr || names != nullptr) {
      ARROW_ASSIGN_OR_RAISE(topic, Open(name));
    }
    const int32_t partition =
        target_.fixed_partitions ? task_index % topic->partition_count : RD_KAFKA_PARTITION_UA;
    const std::string_view key = BytesAt(keys, row);
    const std::string_view value = BytesAt(values, row);
    const int64_t millis = times != nullptr && times->IsValid(row) ? times->Value(row) / 1'000 : 0;
    Headers headers = HeadersAt(header_maps, row, unflushed_bytes_);
    const rd_kafka_resp_err_t code = rd_kafka_producev(
        client_->handle(), RD_KAFKA_V_RKT(topic->handle.get()), RD_KAFKA_V_PARTITION(partition),
        RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY), RD_KAFKA_V_KEY(key.data(), key.size()),
        RD_KAFKA_V_VALUE(const_cast<char*>(value.data()), value.size()),
        RD_KAFKA_V_TIMESTAMP(millis), RD_KAFKA_V_HEADERS(headers.get()), RD_KAFKA_V_END);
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
  ARROW_RETURN_NOT_OK(Retry(*client_, client_->settings().patience, [&](Duration timeout) {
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
    detail = fmt::format(
        "a record is larger than the topic's max.message.bytes, or than "
        "'properties.max.request.size' ({}); raise that limit. If records are small, lower "
        "'properties.batch.size'",
        FormatBytes(client_->settings().NumberOr("message.max.bytes", kMaxRecordBytes)));
  } else if (code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART) {
    detail = "it does not exist, and the broker did not create it";
  }
  return client_->Explain(code, fmt::format("write to topic '{}'", topic), detail);
}

}  // namespace inlet::kafka
