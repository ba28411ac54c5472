#include "connectors/kafka/sink/transactor.h"

#include <algorithm>

#include "base/crash_point.h"
#include "base/text.h"

namespace inlet::kafka {
namespace {

// The longest that a broker allows by default.
constexpr Duration kTransactionTimeout = std::chrono::minutes(15);
constexpr int kAbortMillis = 2'000;
constexpr int64_t kMemoryBytes = 16 << 20;

TopicPartition MarkerPlace(const std::string& topic) { return {topic, 0}; }

}  // namespace

Result<std::unique_ptr<Transactor>> Transactor::Make(const Target& target, const std::string& id,
                                                     int64_t batch_bytes) {
  const Duration timeout(
      target.client.NumberOr("transaction.timeout.ms", kTransactionTimeout.count()));
  ARROW_ASSIGN_OR_RAISE(
      auto producer,
      Producer::Make(
          target, {kMemoryBytes, batch_bytes},
          {{"transactional.id", id},
           {"transaction.timeout.ms", std::to_string(timeout.count())},
           {"delivery.timeout.ms", std::to_string(std::min(timeout, kDeliveryTimeout).count())}}));
  ARROW_RETURN_NOT_OK(producer->OpenTopics());
  // Without a live connection, librdkafka waits half a second before it looks for the coordinator.
  ARROW_RETURN_NOT_OK(
      AwaitTopics(producer->client(), target.topics.names(), target.client.retry_timeout));
  std::unique_ptr<Transactor> self(new Transactor(id, timeout, std::move(producer)));
  ARROW_ASSIGN_OR_RAISE(self->group_client_, MakeGroupClient(target.client, id));
  ARROW_RETURN_NOT_OK(
      self->Check(rd_kafka_init_transactions(self->handle(), self->timeout_millis()), "prepare"));
  return self;
}

// An open transaction would hold up the topic's readers until the job is back.
Transactor::~Transactor() {
  if (began_) std::ignore = Check(rd_kafka_abort_transaction(handle(), kAbortMillis), "abort");
}

Result<std::optional<int64_t>> Transactor::LastCommitted(const std::string& topic) {
  Client& client = *group_client_;
  ARROW_ASSIGN_OR_RAISE(const Offsets offsets, Await<Offsets>(client, [&](Duration timeout) {
                          return ListGroupOffsets(client, id_, {MarkerPlace(topic)}, timeout);
                        }));
  return offsets.empty() ? std::nullopt : std::optional(offsets.begin()->second);
}

Result<Duration> Transactor::MarkerLifetime() {
  const int32_t broker = rd_kafka_controllerid(handle(), timeout_millis());
  if (broker < 0) return producer_->client().Explain(RD_KAFKA_RESP_ERR__TIMED_OUT, "find a broker");
  ARROW_ASSIGN_OR_RAISE(
      Configurations settings,
      AwaitConfigurations(producer_->client(), RD_KAFKA_RESOURCE_BROKER, {std::to_string(broker)}));
  // Where the broker does not say, the least that it allows must be assumed.
  const std::string& minutes = settings[std::to_string(broker)]["offsets.retention.minutes"];
  return std::chrono::minutes(ParseInteger(minutes).value_or(1));
}

Status Transactor::Begin() {
  ARROW_RETURN_NOT_OK(Check(rd_kafka_begin_transaction(handle()), "begin"));
  began_ = Clock::now();
  return Status::OK();
}

Status Transactor::Commit(const std::string& topic, int64_t number) {
  ARROW_RETURN_NOT_OK(producer_->Flush());
  CrashPoint("kafka.sent");
  const Owned<rd_kafka_consumer_group_metadata_t, rd_kafka_consumer_group_metadata_destroy> group(
      rd_kafka_consumer_group_metadata_new(id_.c_str()));
  const PartitionList marker = ToPartitionList({{MarkerPlace(topic), number}});
  ARROW_RETURN_NOT_OK(Check(
      rd_kafka_send_offsets_to_transaction(handle(), marker.get(), group.get(), timeout_millis()),
      "number"));
  CrashPoint("kafka.numbered");
  ARROW_RETURN_NOT_OK(Check(rd_kafka_commit_transaction(handle(), timeout_millis()), "commit"));
  began_.reset();
  CrashPoint("kafka.committed");
  return Status::OK();
}

Status Transactor::Explain(const Status& failure) const {
  if (!began_ || Clock::now() - *began_ < timeout_) return failure;
  return WithContext(failure, fmt::format("a checkpoint's records took over {} to send; raise "
                                          "'properties.transaction.timeout.ms'",
                                          FormatDuration(timeout_)));
}

int Transactor::timeout_millis() const {
  return static_cast<int>(producer_->client().settings().retry_timeout.count());
}

Status Transactor::Check(rd_kafka_error_t* error, std::string_view doing) const {
  if (error == nullptr) return Status::OK();
  const Owned<rd_kafka_error_t, rd_kafka_error_destroy> owner(error);
  const rd_kafka_resp_err_t code = rd_kafka_error_code(error);
  return producer_->client().Explain(
      code, fmt::format("{} transaction '{}'", doing, id_),
      code == RD_KAFKA_RESP_ERR_INVALID_TRANSACTION_TIMEOUT
          ? "set 'properties.transaction.timeout.ms' to at most the broker's "
            "transaction.max.timeout.ms"
          : rd_kafka_error_string(error));
}

}  // namespace inlet::kafka
