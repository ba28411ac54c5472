#pragma once

#include <librdkafka/rdkafka.h>

#include <chrono>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "base/mutex.h"
#include "connectors/kafka/client_settings.h"

namespace inlet::kafka {

using Clock = std::chrono::steady_clock;

/// What librdkafka allocates for a record, beside its bytes.
inline constexpr int64_t kRecordOverhead = 320;

/// Never negative.
Duration TimeUntil(Clock::time_point deadline);

template <auto Destroy>
struct Destroyer {
  void operator()(auto* object) const { Destroy(object); }
};

/// Owns an object of a C library.
template <typename T, auto Destroy>
using Owned = std::unique_ptr<T, Destroyer<Destroy>>;

/// A Client is a librdkafka handle, whose log goes to ours and whose failures are put into plain
/// words. It joins no consumer group. One thread.
class Client {
 public:
  static Result<std::unique_ptr<Client>> Make(const ClientSettings& settings,
                                              NativeSettings defaults = {});

  rd_kafka_t* handle() const { return handle_.get(); }
  const ClientSettings& settings() const { return settings_; }

  /// Undelivered is the first record that could not be delivered.
  struct Undelivered {
    rd_kafka_resp_err_t code = RD_KAFKA_RESP_ERR_NO_ERROR;
    std::string topic;
  };
  const Undelivered& undelivered() const { return undelivered_; }

  /// Runs waiting callbacks. Fails if a broker has refused the login or TLS since the last call.
  Status Serve(Duration timeout = Duration(0));

  /// Returns the error for a call that failed with `code`, transient if it may pass by itself.
  /// `doing` completes "cannot ...". If a broker did not answer, the error names it.
  Status Explain(rd_kafka_resp_err_t code, std::string_view doing,
                 std::string_view detail = {}) const;

 private:
  explicit Client(ClientSettings settings) : settings_(std::move(settings)) {}

  static void OnLog(const rd_kafka_t* handle, int level, const char* facility, const char* line);
  static void OnError(rd_kafka_t* handle, int code, const char* reason, void* client);
  static void OnDelivery(rd_kafka_t* handle, const rd_kafka_message_t* record, void* client);
  static rd_kafka_resp_err_t OnThreadStart(rd_kafka_t* handle, rd_kafka_thread_type_t type,
                                           const char* name, void* client);
  Status LogIn(rd_kafka_conf_t* configuration);
  std::string DescribeOutage() const;

  const ClientSettings settings_;
  std::shared_ptr<KerberosLogin> login_;
  Status refusal_;
  Undelivered undelivered_;

  /// librdkafka's threads write what this guards.
  mutable Mutex mutex_;
  std::string last_connection_error_ GUARDED_BY(mutex_);
  std::map<std::string, Clock::time_point> quiet_until_ GUARDED_BY(mutex_);

  /// Last, so that its threads end before the rest goes.
  Owned<rd_kafka_t, rd_kafka_destroy> handle_;
};

/// Returns whether librdkafka would take the setting.
Status CheckNativeSetting(const std::string& name, const std::string& value);

}  // namespace inlet::kafka
