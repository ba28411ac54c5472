#include "connectors/kafka/client_settings.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/log.h"
#include "base/text.h"
#include "connectors/kafka/client.h"
#include "connectors/kafka/security_settings.h"
#include "connectors/kafka/table_options.h"
#include "formats/format.h"

namespace inlet::kafka {
namespace {

constexpr std::string_view kPrefix = "properties.";

const Option<std::string> kIsolationLevel({
    .name = "properties.isolation.level",
    .default_value = "read_committed",
    .choices = {"read_committed", "read_uncommitted"},
});
const Option<std::string> kOffsetReset({
    .name = "properties.auto.offset.reset",
    .default_value = "none",
    .choices = {"earliest", "latest", "none", "smallest", "largest"},
});
const Option<bool> kCommitOffsets({
    .name = "properties.commit.offsets.on.checkpoint",
    .default_value = "true",
});
const Option<int64_t> kApiTimeout({.name = "properties.default.api.timeout.ms"});

struct ForwardedKey {
  std::string_view name;
  /// Nothing for both. A table is often read and written, so the other role's keys are left out.
  std::optional<Role> role;
  /// Empty if it is the same.
  std::string_view native_name;
  /// Java takes a wider range of numbers than librdkafka, so one outside these becomes the nearest.
  int64_t least = 0;
  int64_t most = INT32_MAX;
};

constexpr int64_t kFiveMinutes = 300'000;

// clang-format off
constexpr ForwardedKey kForwardedKeys[] = {
    {.name = "client.id"},
    {.name = "client.id.prefix", .native_name = "client.id"},
    {.name = "client.rack"},
    {.name = "client.dns.lookup"},
    {.name = "connections.max.idle.ms"},
    // With an hour, which is in librdkafka's range, its requests get no answer.
    {.name = "metadata.max.age.ms", .native_name = "topic.metadata.refresh.interval.ms",
     .least = 1'000, .most = kFiveMinutes},
    {.name = "receive.buffer.bytes", .native_name = "socket.receive.buffer.bytes",
     .most = 100'000'000},
    {.name = "send.buffer.bytes", .native_name = "socket.send.buffer.bytes", .most = 100'000'000},
    // The wait must end well within the time for which a question to the cluster is retried.
    {.name = "reconnect.backoff.ms", .most = 1'000},
    {.name = "reconnect.backoff.max.ms", .most = kFiveMinutes},
    {.name = "retry.backoff.ms", .least = 1, .most = kFiveMinutes},
    {.name = "retry.backoff.max.ms", .least = 1, .most = kFiveMinutes},
    {.name = "request.timeout.ms", .native_name = "socket.timeout.ms", .least = 10,
     .most = kFiveMinutes},
    {.name = "socket.connection.setup.timeout.ms", .least = 1'000, .most = kFiveMinutes},
    {.name = "check.crcs", .role = Role::kConsumer},
    // A fetch brings at least one batch, however large, so these limits never hold a record back.
    {.name = "fetch.max.bytes", .role = Role::kConsumer, .least = kMinFetchBytes, .most = kMaxRecordBytes},
    {.name = "fetch.min.bytes", .role = Role::kConsumer, .least = 1, .most = kMaxRecordBytes},
    {.name = "max.partition.fetch.bytes", .role = Role::kConsumer, .least = 1,
     .most = kMaxRecordBytes},
    {.name = "fetch.max.wait.ms", .role = Role::kConsumer, .native_name = "fetch.wait.max.ms",
     .most = kFiveMinutes},
    {.name = "acks", .role = Role::kProducer, .least = -1},
    {.name = "batch.size", .role = Role::kProducer, .least = 1},
    {.name = "compression.type", .role = Role::kProducer},
    {.name = "delivery.timeout.ms", .role = Role::kProducer},
    {.name = "enable.idempotence", .role = Role::kProducer},
    // The wait must end well within the default of 'delivery.timeout.ms'.
    {.name = "linger.ms", .role = Role::kProducer, .most = 10'000},
    {.name = "max.in.flight.requests.per.connection", .role = Role::kProducer, .least = 1,
     .most = 1'000'000},
    {.name = "max.request.size", .role = Role::kProducer, .native_name = "message.max.bytes",
     .least = 1'000, .most = 1'000'000'000},
    {.name = "transaction.timeout.ms", .role = Role::kProducer, .least = 1'000},
    // librdkafka's own.
    {.name = "broker.address.family"},
    {.name = "debug"},
};
// clang-format on

// About group membership, which assigning by hand does without; about the JVM client's insides;
// or decided by the job's memory limit and its retries. A final dot stands for any suffix.
constexpr std::string_view kKeysWithoutEffect[] = {
    "allow.auto.create.topics",
    "auto.commit.interval.ms",
    "auto.include.jmx.reporter",
    "buffer.memory",
    "compression.gzip.level",
    "compression.lz4.level",
    "compression.zstd.level",
    "confluent.monitoring.",
    "enable.auto.commit",
    "enable.metrics.push",
    "exclude.internal.topics",
    "flink.",
    "group.instance.id",
    "group.protocol",
    "group.remote.assignor",
    "heartbeat.interval.ms",
    "key.deserializer",
    "key.serializer",
    "max.block.ms",
    "max.poll.interval.ms",
    "max.poll.records",
    "metadata.max.idle.ms",
    "metadata.recovery.",
    "metric.reporters",
    "metrics.",
    "partition.assignment.strategy",
    "partition.discovery.interval.ms",
    "partitioner.adaptive.partitioning.enable",
    "partitioner.availability.timeout.ms",
    "register.consumer.metrics",
    "register.producer.metrics",
    "retries",
    "sasl.kerberos.",
    "sasl.login.refresh.",
    "session.timeout.ms",
    "socket.connection.setup.timeout.max.ms",
    "ssl.keymanager.algorithm",
    "ssl.protocol",
    "ssl.provider",
    "ssl.secure.random.implementation",
    "ssl.trustmanager.algorithm",
    "transactional.id",
    "value.deserializer",
    "value.serializer",
    "zookeeper.connect",
};

// Each names Java code that could change what is read or written, or who logs in.
constexpr std::string_view kJavaClassKeys[] = {
    "config.providers",
    "interceptor.classes",
    "partitioner.class",
    "sasl.client.callback.handler.class",
    "sasl.login.callback.handler.class",
    "sasl.login.class",
    "security.providers",
    "ssl.engine.factory.class",
};

bool HasNoEffect(std::string_view key) {
  return std::ranges::any_of(kKeysWithoutEffect, [&](std::string_view name) {
    return name.ends_with('.') ? key.starts_with(name) : key == name;
  });
}

// The keys that are read by name, and not forwarded.
std::vector<std::string> InterpretedKeys() {
  std::vector<std::string> keys = SecurityKeys();
  for (const OptionSpec* option : OptionList{&kBootstrapServers, &kGroupId, &kIsolationLevel,
                                             &kOffsetReset, &kCommitOffsets, &kApiTimeout}) {
    keys.push_back(option->name.substr(kPrefix.size()));
  }
  return keys;
}

void WarnOfUnknownKey(const std::string& key, const Span& span) {
  std::vector<std::string> known = InterpretedKeys();
  for (const ForwardedKey& forwarded : kForwardedKeys) known.emplace_back(forwarded.name);
  known.insert(known.end(), std::begin(kKeysWithoutEffect), std::end(kKeysWithoutEffect));
  const Status warning = ErrorAt(span, "unknown Kafka client setting '{}' is ignored{}",
                                 Excerpt(key), DidYouMean(key, known));
  Log(LogLevel::kWarning, warning.message());
}

std::string NativeValue(const ForwardedKey& key, std::string_view text) {
  text = Trim(text);
  if (key.name == "client.dns.lookup" && text == "default") return "use_all_dns_ips";
  const std::optional<int64_t> number = ParseInteger(text);
  if (!number || key.name.starts_with("client.")) return std::string(text);
  return std::to_string(std::clamp(*number, key.least, key.most));
}

// librdkafka refuses these pairs of values, which Java takes.
void ReconcileLimits(ClientSettings& settings) {
  const auto keep_within = [&](const std::string& key, int64_t limit) {
    if (settings.NumberOr(key, 0) > limit) settings.native[key] = std::to_string(limit);
  };
  if (settings.native.contains("reconnect.backoff.max.ms")) {
    settings.native.emplace("reconnect.backoff.ms", "100");
  }
  keep_within("reconnect.backoff.ms", settings.NumberOr("reconnect.backoff.max.ms", 10'000));
  const int64_t transaction_timeout = settings.NumberOr("transaction.timeout.ms", 3 * kFiveMinutes);
  keep_within("delivery.timeout.ms", transaction_timeout);
  keep_within("socket.timeout.ms", transaction_timeout);
  keep_within("linger.ms", transaction_timeout / 2);
}

// A class is harmless if it only reports metrics, does what Inlet does, or serves the other role.
bool IsHarmlessClass(std::string_view key, std::string_view name, Role role) {
  name = Trim(name);
  if (key == "partitioner.class") {
    return name.empty() || role == Role::kConsumer ||
           name.ends_with("org.apache.kafka.clients.producer.internals.DefaultPartitioner");
  }
  return name.empty() || (key == "interceptor.classes" &&
                          name.starts_with("io.confluent.monitoring.clients.interceptor."));
}

Status Forward(const ForwardedKey& key, const Properties::Entry& entry, ClientSettings& settings) {
  if (key.role && key.role != settings.role) return Status::OK();
  const std::string name(key.native_name.empty() ? key.name : key.native_name);
  const std::string value = NativeValue(key, entry.value);
  const Status valid = CheckNativeSetting(name, value);
  if (!valid.ok()) {
    return ErrorAt(entry.value_span, "option '{}{}': {}", kPrefix, key.name, valid.message());
  }
  settings.native[name] = value;
  return Status::OK();
}

Status SortKeys(const Properties& properties, ClientSettings& settings) {
  const std::vector<std::string> interpreted = InterpretedKeys();
  std::vector<std::string> without_effect;
  for (const auto& [key, entry] : properties.entries()) {
    const auto* forwarded = std::ranges::find(kForwardedKeys, key, &ForwardedKey::name);
    if (forwarded != std::end(kForwardedKeys)) {
      ARROW_RETURN_NOT_OK(Forward(*forwarded, entry, settings));
    } else if (std::ranges::count(kJavaClassKeys, key) > 0) {
      const auto is_harmless = [&](const std::string& name) {
        return IsHarmlessClass(key, name, settings.role);
      };
      if (std::ranges::all_of(SplitText(entry.value, ','), is_harmless)) {
        without_effect.push_back(key);
        continue;
      }
      return ErrorAt(entry.key_span,
                     "option '{}{}' is not supported: Inlet cannot run Java classes", kPrefix, key);
    } else if (std::ranges::count(interpreted, key) > 0) {
      continue;
    } else if (HasNoEffect(key)) {
      without_effect.push_back(Excerpt(key));
    } else {
      WarnOfUnknownKey(key, entry.key_span);
    }
  }
  if (!without_effect.empty()) {
    LogNotice("these Kafka client settings have no effect in Inlet: {}",
              fmt::join(without_effect, ", "));
  }
  return Status::OK();
}

// Java takes `PLAINTEXT://host:port` and ignores the scheme, and has no default port.
Result<std::string> ReadServers(const Properties& options) {
  ARROW_ASSIGN_OR_RAISE(const std::string text, options.Get(kBootstrapServers));
  if (text.find('@') != std::string::npos) {
    return ErrorAt(options.SpanOf(kBootstrapServers),
                   "option '{}' cannot hold a user or a password; give them in "
                   "'properties.sasl.jaas.config'",
                   kBootstrapServers.name);
  }
  std::vector<std::string> servers;
  for (const std::string& piece : SplitText(text, ',')) {
    std::string_view server = Trim(piece);
    if (server.empty()) continue;
    if (const size_t scheme = server.find("://"); scheme != server.npos) {
      server.remove_prefix(scheme + 3);
    }
    const size_t colon = server.find_last_of(':');
    const int64_t port = ParseInteger(server.substr(colon + 1)).value_or(0);
    if (colon == 0 || colon == server.npos || port < 1 || port > 65'535 ||
        server.find_first_of("; \t\r\n") != server.npos) {
      servers.clear();
      break;
    }
    servers.emplace_back(server);
  }
  if (servers.empty()) {
    return ErrorAt(options.SpanOf(kBootstrapServers),
                   "option '{}': '{}' is not a list of host:port with commas between them",
                   kBootstrapServers.name, Excerpt(text));
  }
  return fmt::to_string(fmt::join(servers, ","));
}

}  // namespace

int64_t ClientSettings::NumberOr(const std::string& key, int64_t fallback) const {
  const auto found = native.find(key);
  return found == native.end() ? fallback : ParseInteger(found->second).value_or(fallback);
}

bool ClientSettings::AllowsIdempotence() const {
  const auto chosen = native.find("enable.idempotence");
  if (chosen != native.end() && EqualsIgnoreCase(chosen->second, "false")) return false;
  return NumberOr("acks", -1) == -1 && NumberOr("max.in.flight.requests.per.connection", 5) <= 5;
}

Result<ClientSettings> TranslateClientSettings(const Properties& options, Role role) {
  ClientSettings settings{.role = role};
  ARROW_ASSIGN_OR_RAISE(settings.servers, ReadServers(options));
  const Properties properties = options.WithoutPrefix(kPrefix);
  ARROW_RETURN_NOT_OK(TranslateSecuritySettings(properties, settings));
  ARROW_RETURN_NOT_OK(SortKeys(properties, settings));
  ReconcileLimits(settings);

  ARROW_ASSIGN_OR_RAISE(settings.group_id, options.Find(kGroupId));
  if (settings.group_id == "") settings.group_id.reset();
  ARROW_ASSIGN_OR_RAISE(settings.commits_offsets, options.Get(kCommitOffsets));
  ARROW_ASSIGN_OR_RAISE(settings.offset_reset, options.Get(kOffsetReset));
  // Scripts keep the names of Kafka 0.8, since Flink overrides the value in most startup modes.
  if (settings.offset_reset == "smallest") settings.offset_reset = "earliest";
  if (settings.offset_reset == "largest") settings.offset_reset = "latest";
  ARROW_ASSIGN_OR_RAISE(const std::string isolation, options.Get(kIsolationLevel));
  settings.read_committed = isolation == "read_committed";
  // It may shorten the wait, but a broker that is down is still named within half a minute.
  ARROW_ASSIGN_OR_RAISE(const auto timeout, options.Find(kApiTimeout));
  if (timeout) settings.retry_timeout = Duration(std::clamp<int64_t>(*timeout, 100, 25'000));
  return settings;
}

}  // namespace inlet::kafka
