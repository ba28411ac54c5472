#include "connectors/kafka/record_metadata.h"

#include <arrow/builder.h>

#include <algorithm>
#include <limits>
#include <tuple>

#include "base/utf8.h"

namespace inlet::kafka {
namespace {

Status AppendTopic(const rd_kafka_message_t& record, arrow::ArrayBuilder& builder) {
  return static_cast<arrow::StringBuilder&>(builder).Append(rd_kafka_topic_name(record.rkt));
}

Status AppendPartition(const rd_kafka_message_t& record, arrow::ArrayBuilder& builder) {
  return static_cast<arrow::Int32Builder&>(builder).Append(record.partition);
}

Status AppendOffset(const rd_kafka_message_t& record, arrow::ArrayBuilder& builder) {
  return static_cast<arrow::Int64Builder&>(builder).Append(record.offset);
}

Status AppendLeaderEpoch(const rd_kafka_message_t& record, arrow::ArrayBuilder& builder) {
  const int32_t epoch = rd_kafka_message_leader_epoch(&record);
  if (epoch < 0) return builder.AppendNull();
  return static_cast<arrow::Int32Builder&>(builder).Append(epoch);
}

Status AppendTimestamp(const rd_kafka_message_t& record, arrow::ArrayBuilder& builder) {
  // A producer that counts in nanoseconds gives times that microseconds cannot hold.
  constexpr int64_t kLimit = std::numeric_limits<int64_t>::max() / 1'000;
  const int64_t millis = std::clamp(rd_kafka_message_timestamp(&record, nullptr), -kLimit, kLimit);
  return static_cast<arrow::TimestampBuilder&>(builder).Append(millis * 1'000);
}

Status AppendTimestampType(const rd_kafka_message_t& record, arrow::ArrayBuilder& builder) {
  constexpr std::string_view kNames[] = {"NoTimestampType", "CreateTime", "LogAppendTime"};
  rd_kafka_timestamp_type_t type{};
  rd_kafka_message_timestamp(&record, &type);
  return static_cast<arrow::StringBuilder&>(builder).Append(kNames[type]);
}

Status AppendHeaders(const rd_kafka_message_t& record, arrow::ArrayBuilder& builder) {
  auto& map = static_cast<arrow::MapBuilder&>(builder);
  auto& names = static_cast<arrow::StringBuilder&>(*map.key_builder());
  auto& values = static_cast<arrow::BinaryBuilder&>(*map.item_builder());
  ARROW_RETURN_NOT_OK(map.Append());
  rd_kafka_headers_t* headers = nullptr;
  if (rd_kafka_message_headers(&record, &headers) != RD_KAFKA_RESP_ERR_NO_ERROR) return {};

  // Sorted, so that the last header of each name is found without a search.
  thread_local std::vector<std::tuple<std::string_view, size_t, std::string_view>> entries;
  thread_local std::string text;
  entries.clear();
  for (size_t index = 0; index < rd_kafka_header_cnt(headers); ++index) {
    const char* name = nullptr;
    const void* value = nullptr;
    size_t size = 0;
    rd_kafka_header_get_all(headers, index, &name, &value, &size);
    entries.emplace_back(name, index, std::string_view(static_cast<const char*>(value), size));
  }
  std::ranges::sort(entries);
  for (size_t next = 1; next <= entries.size(); ++next) {
    const auto& [name, index, value] = entries[next - 1];
    if (next < entries.size() && name == std::get<0>(entries[next])) continue;
    text.clear();
    AppendValidUtf8(name, &text);
    ARROW_RETURN_NOT_OK(names.Append(text));
    ARROW_RETURN_NOT_OK(value.data() == nullptr ? values.AppendNull() : values.Append(value));
  }
  return Status::OK();
}

}  // namespace

const std::vector<RecordMetadata>& AllRecordMetadata() {
  const auto required = [](const Type& type) { return type.WithNullable(false); };
  static const std::vector<RecordMetadata> all = {
      {{"topic", required(Type::String()), /*writable=*/true}, AppendTopic},
      {{"partition", required(Type::Of(TypeId::kInt))}, AppendPartition},
      {{"offset", required(Type::Of(TypeId::kBigInt))}, AppendOffset},
      {{"leader-epoch", Type::Of(TypeId::kInt)}, AppendLeaderEpoch},
      {{"timestamp", Type::TimestampLtz(3), /*writable=*/true}, AppendTimestamp},
      {{"timestamp-type", required(Type::String())}, AppendTimestampType},
      {{"headers", Type::Map(Type::String(), Type::Bytes()), /*writable=*/true}, AppendHeaders},
  };
  return all;
}

const RecordMetadata* FindRecordMetadata(std::string_view key) {
  for (const RecordMetadata& metadata : AllRecordMetadata()) {
    if (metadata.key.key == key) return &metadata;
  }
  return nullptr;
}

}  // namespace inlet::kafka
