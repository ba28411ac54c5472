#pragma once

#include <memory>
#include <optional>
#include <string>

#include "connectors/kafka/requests.h"
#include "connectors/kafka/sink/producer.h"

namespace inlet::kafka {

/// A transactor sends numbered Kafka transactions. Each also commits its number as an offset of a
/// consumer group named like the transactional id, so Kafka itself records which have been
/// committed. One thread. After an error it is only destroyed, which aborts what is open.
class Transactor {
 public:
  /// Fences every earlier producer with this id, and settles the transaction that it left.
  static Result<std::unique_ptr<Transactor>> Make(const Target& target, const std::string& id,
                                                  int64_t batch_bytes);
  ~Transactor();

  const std::string& id() const { return id_; }
  Producer& producer() { return *producer_; }

  /// Returns the last number committed with this topic; nothing if Kafka has none, or has forgotten
  /// it.
  Result<std::optional<int64_t>> LastCommitted(const std::string& topic);
  /// Returns how long Kafka is sure to remember a number.
  Result<Duration> MarkerLifetime();
  Status Begin();
  Status Commit(const std::string& topic, int64_t number);
  /// Adds the fix to a failure that the open transaction's age may have caused.
  Status Explain(const Status& failure) const;

 private:
  Transactor(std::string id, Duration timeout, std::unique_ptr<Producer> producer)
      : id_(std::move(id)), timeout_(timeout), producer_(std::move(producer)) {}

  rd_kafka_t* handle() const { return producer_->client().handle(); }
  int timeout_millis() const;
  /// Takes over `error`, which is null for success.
  Status Check(rd_kafka_error_t* error, std::string_view doing) const;

  const std::string id_;
  const Duration timeout_;
  const std::unique_ptr<Producer> producer_;
  std::unique_ptr<Client> group_client_;
  /// When the open transaction began.
  std::optional<Clock::time_point> began_;
};

}  // namespace inlet::kafka
