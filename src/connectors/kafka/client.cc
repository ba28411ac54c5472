#include "connectors/kafka/client.h"

#include <re2/re2.h>
#include <syslog.h>

#include <algorithm>
#include <utility>

#include "base/log.h"
#include "base/text.h"

namespace inlet::kafka {
namespace {

using Configuration = Owned<rd_kafka_conf_t, rd_kafka_conf_destroy>;

constexpr size_t kMaxMessageLength = 512;
constexpr auto kLogRepeatInterval = std::chrono::minutes(1);

constexpr rd_kafka_resp_err_t kOutageErrors[] = {
    RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN, RD_KAFKA_RESP_ERR__DESTROY_BROKER,
    RD_KAFKA_RESP_ERR__MSG_TIMED_OUT,    RD_KAFKA_RESP_ERR__RESOLVE,
    RD_KAFKA_RESP_ERR__TIMED_OUT,        RD_KAFKA_RESP_ERR__TIMED_OUT_QUEUE,
    RD_KAFKA_RESP_ERR__TRANSPORT,        RD_KAFKA_RESP_ERR__WAIT_COORD,
};

constexpr rd_kafka_resp_err_t kPassingErrors[] = {
    RD_KAFKA_RESP_ERR__FATAL,
    RD_KAFKA_RESP_ERR__FENCED,
    RD_KAFKA_RESP_ERR__NOENT,
    RD_KAFKA_RESP_ERR__PURGE_INFLIGHT,
    RD_KAFKA_RESP_ERR__PURGE_QUEUE,
    RD_KAFKA_RESP_ERR__STATE,
    RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION,
    RD_KAFKA_RESP_ERR_BROKER_NOT_AVAILABLE,
    RD_KAFKA_RESP_ERR_CONCURRENT_TRANSACTIONS,
    RD_KAFKA_RESP_ERR_COORDINATOR_LOAD_IN_PROGRESS,
    RD_KAFKA_RESP_ERR_COORDINATOR_NOT_AVAILABLE,
    RD_KAFKA_RESP_ERR_FENCED_LEADER_EPOCH,
    RD_KAFKA_RESP_ERR_INVALID_PRODUCER_EPOCH,
    RD_KAFKA_RESP_ERR_INVALID_PRODUCER_ID_MAPPING,
    RD_KAFKA_RESP_ERR_INVALID_TXN_STATE,
    RD_KAFKA_RESP_ERR_KAFKA_STORAGE_ERROR,
    RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE,
    RD_KAFKA_RESP_ERR_NETWORK_EXCEPTION,
    RD_KAFKA_RESP_ERR_NOT_CONTROLLER,
    RD_KAFKA_RESP_ERR_NOT_COORDINATOR,
    RD_KAFKA_RESP_ERR_NOT_ENOUGH_REPLICAS,
    RD_KAFKA_RESP_ERR_NOT_ENOUGH_REPLICAS_AFTER_APPEND,
    RD_KAFKA_RESP_ERR_NOT_LEADER_FOR_PARTITION,
    RD_KAFKA_RESP_ERR_OFFSET_NOT_AVAILABLE,
    RD_KAFKA_RESP_ERR_OUT_OF_ORDER_SEQUENCE_NUMBER,
    RD_KAFKA_RESP_ERR_PRODUCER_FENCED,
    RD_KAFKA_RESP_ERR_REPLICA_NOT_AVAILABLE,
    RD_KAFKA_RESP_ERR_REQUEST_TIMED_OUT,
    RD_KAFKA_RESP_ERR_UNKNOWN_LEADER_EPOCH,
    RD_KAFKA_RESP_ERR_UNKNOWN_PRODUCER_ID,
    RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_ID,
    RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART,
    RD_KAFKA_RESP_ERR_UNSTABLE_OFFSET_COMMIT,
};

Status Configure(rd_kafka_conf_t* configuration, const std::string& name,
                 const std::string& value) {
  char reason[kMaxMessageLength];
  if (rd_kafka_conf_set(configuration, name.c_str(), value.c_str(), reason, sizeof reason) ==
      RD_KAFKA_CONF_OK) {
    return Status::OK();
  }
  return Error("{}", Excerpt(Trim(reason), sizeof reason));
}

// librdkafka gives a connection that breaks during a login or a TLS handshake the code of a
// refusal.
bool IsBrokenConnection(std::string_view reason) {
  static const RE2 broken(
      "Local: (?:Broker transport failure|Timed out|SSL error)|Disconnected|SSL transport error|"
      "unexpected eof");
  return RE2::PartialMatch(reason, broken);
}

Status OpenStores(const ClientSettings& settings, NativeSettings& native) {
  if (settings.trust_store) {
    ARROW_RETURN_NOT_OK(
        WithContext(ReadCertificates(*settings.trust_store).Value(&native["ssl.ca.pem"]),
                    "option 'properties.ssl.truststore.location'"));
  }
  if (!settings.key_store) return Status::OK();
  native["ssl.keystore.location"] = settings.key_store->path;
  native["ssl.keystore.password"] = settings.key_store->password;
  return WithContext(CheckKeyStore(*settings.key_store),
                     "option 'properties.ssl.keystore.location'");
}

NativeSettings Combine(const ClientSettings& settings, NativeSettings defaults) {
  NativeSettings all = settings.native;
  all.merge(defaults);
  all.insert({
      {"bootstrap.servers", settings.servers},
      {"client.id", settings.group_id.value_or("inlet")},
      {"enable.metrics.push", "false"},
      {"log.thread.name", "false"},
      {"receive.message.max.bytes", std::to_string(256 << 20)},
      {"socket.keepalive.enable", "true"},
      // Shorter than the retry timeout, so that an address that swallows packets is named too.
      {"socket.connection.setup.timeout.ms", "10000"},
  });
  // librdkafka refuses a consumer whose `fetch.max.bytes` is below this limit of producers.
  if (settings.role == Role::kConsumer) all["message.max.bytes"] = std::to_string(kMinFetchBytes);
  return all;
}

}  // namespace

Duration TimeUntil(Clock::time_point deadline) {
  return std::max(Duration(0), std::chrono::ceil<Duration>(deadline - Clock::now()));
}

Result<std::unique_ptr<Client>> Client::Make(const ClientSettings& settings,
                                             NativeSettings defaults) {
  std::unique_ptr<Client> client(new Client(settings));
  Configuration configuration(rd_kafka_conf_new());
  ARROW_RETURN_NOT_OK(OpenStores(settings, defaults));
  for (const auto& [name, value] : Combine(settings, std::move(defaults))) {
    ARROW_RETURN_NOT_OK(
        WithContext(Configure(configuration.get(), name, value), "Kafka client settings"));
  }
  rd_kafka_conf_set_opaque(configuration.get(), client.get());
  rd_kafka_conf_set_log_cb(configuration.get(), OnLog);
  rd_kafka_conf_set_error_cb(configuration.get(), OnError);
  if (settings.kerberos) ARROW_RETURN_NOT_OK(client->LogIn(configuration.get()));
  const bool produces = settings.role == Role::kProducer;
  if (produces) rd_kafka_conf_set_dr_msg_cb(configuration.get(), OnDelivery);

  char reason[kMaxMessageLength];
  client->handle_.reset(rd_kafka_new(produces ? RD_KAFKA_PRODUCER : RD_KAFKA_CONSUMER,
                                     configuration.get(), reason, sizeof reason));
  if (!client->handle_) return Error("Kafka client settings: {}", Excerpt(reason, sizeof reason));
  std::ignore = configuration.release();  // The handle owns it now.
  return client;
}

// Each of librdkafka's threads is told the login, so that tables may have different ones.
Status Client::LogIn(rd_kafka_conf_t* configuration) {
  const KerberosIdentity& identity = *settings_.kerberos;
  auto login =
      identity == KerberosIdentity() ? KerberosLogin::OfProcess() : KerberosLogin::Of(identity);
  ARROW_RETURN_NOT_OK(WithContext(std::move(login).Value(&login_), "Kafka needs Kerberos"));
  const auto on_new = [](rd_kafka_t* handle, const rd_kafka_conf_t*, void* client, char*, size_t) {
    return rd_kafka_interceptor_add_on_thread_start(handle, "login", OnThreadStart, client);
  };
  return Explain(rd_kafka_conf_interceptor_add_on_new(configuration, "login", on_new, this),
                 "log in");
}

rd_kafka_resp_err_t Client::OnThreadStart(rd_kafka_t*, rd_kafka_thread_type_t, const char*,
                                          void* client) {
  static_cast<Client*>(client)->login_->UseOnThisThread();
  return RD_KAFKA_RESP_ERR_NO_ERROR;
}

Status Client::Serve(Duration timeout) {
  rd_kafka_poll(handle(), static_cast<int>(timeout.count()));
  return std::exchange(refusal_, Status::OK());
}

Status Client::Explain(rd_kafka_resp_err_t code, std::string_view doing,
                       std::string_view detail) const {
  if (code == RD_KAFKA_RESP_ERR_NO_ERROR) return Status::OK();
  if (std::ranges::count(kOutageErrors, code) > 0) return TransientError("{}", DescribeOutage());
  const Status error = Error("cannot {} on Kafka at {}: {}", doing, settings_.servers,
                             detail.empty() ? rd_kafka_err2str(code) : detail);
  return std::ranges::count(kPassingErrors, code) > 0 ? MarkTransient(error) : error;
}

std::string Client::DescribeOutage() const {
  // librdkafka writes `[protocol://]address/node: what happened (after 3ms in state CONNECT)`.
  static const RE2 pattern(
      R"((?:\w+://)?(\S+)/(\w+): (.*?)(?: \(after \d+ms[^()]*(?:\(s\))?[^()]*\))?)");
  const MutexLock lock(mutex_);
  std::string address;
  std::string node;
  std::string reason = last_connection_error_.empty() ? "no answer" : last_connection_error_;
  if (RE2::FullMatch(last_connection_error_, pattern, &address, &node, &reason) &&
      node != "bootstrap" && std::ranges::count(SplitText(settings_.servers, ','), address) == 0) {
    return fmt::format(
        "cannot reach Kafka broker {} at {}, the address that the cluster at {} advertises for it "
        "({}); check that this host can reach it, or change the broker's advertised.listeners",
        node, address, settings_.servers, reason);
  }
  return fmt::format(
      "cannot reach Kafka at {} ({}); check that it is running, and 'properties.bootstrap.servers'",
      settings_.servers, reason);
}

void Client::OnLog(const rd_kafka_t* handle, int level, const char* facility, const char* line) {
  Client& client = *static_cast<Client*>(rd_kafka_opaque(handle));
  const std::string text = Excerpt(line, kMaxMessageLength);
  if (level == LOG_DEBUG) return LogInfo("Kafka client: {}: {}", facility, text);
  const std::string_view kind = facility;
  {
    const MutexLock lock(client.mutex_);
    // A failed connection is reported by whatever it holds up, if anything.
    if (kind == "FAIL") client.last_connection_error_ = text;
    if (kind == "FAIL" || kind == "CONFWARN" || level > LOG_WARNING) return;
    Clock::time_point& quiet_until = client.quiet_until_[facility];
    if (Clock::now() < quiet_until) return;
    quiet_until = Clock::now() + kLogRepeatInterval;
  }
  LogWarning("Kafka client: {}", text);
}

void Client::OnError(rd_kafka_t*, int code, const char* reason, void* client) {
  // In TLS 1.3, a client's certificate is refused only after the handshake.
  const std::string_view text = reason;
  if (text.find("alert") != text.npos && text.find("certificate") != text.npos) {
    code = RD_KAFKA_RESP_ERR__SSL;
  } else if (IsBrokenConnection(text)) {
    return;
  }
  if (code != RD_KAFKA_RESP_ERR__AUTHENTICATION && code != RD_KAFKA_RESP_ERR__SSL) return;
  Client& self = *static_cast<Client*>(client);
  self.refusal_ = Error("cannot connect to Kafka at {} ({}); check the 'properties.{}.*' options",
                        self.settings_.servers, Excerpt(reason, kMaxMessageLength),
                        code == RD_KAFKA_RESP_ERR__SSL ? "ssl" : "sasl");
  // Unlike a wrong password, a KDC that is down or a ticket that has expired may pass.
  if (self.login_ && code != RD_KAFKA_RESP_ERR__SSL) self.refusal_ = MarkTransient(self.refusal_);
}

void Client::OnDelivery(rd_kafka_t*, const rd_kafka_message_t* record, void* client) {
  Undelivered& first = static_cast<Client*>(client)->undelivered_;
  // A transaction that fails purges its other records before it reports the one to blame.
  if (first.code != RD_KAFKA_RESP_ERR_NO_ERROR && first.code != RD_KAFKA_RESP_ERR__PURGE_QUEUE)
    return;
  first = {record->err, rd_kafka_topic_name(record->rkt)};
}

Status CheckNativeSetting(const std::string& name, const std::string& value) {
  return Configure(Configuration(rd_kafka_conf_new()).get(), name, value);
}

}  // namespace inlet::kafka
