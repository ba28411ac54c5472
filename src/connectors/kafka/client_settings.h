// A table's `properties.*`, which are written for Kafka's Java client, in librdkafka's terms.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/options.h"
#include "security/kerberos_login.h"
#include "security/key_store.h"

namespace inlet::kafka {

/// librdkafka takes no lower `message.max.bytes`, and so no lower `fetch.max.bytes`.
inline constexpr int64_t kMinFetchBytes = 1'000;

enum class Role { kConsumer, kProducer };

/// librdkafka's own keys and values.
using NativeSettings = std::map<std::string, std::string>;

struct ClientSettings {
  Role role = Role::kConsumer;
  std::string servers;
  /// What the user set. It overrides the defaults of whoever makes a client.
  NativeSettings native;
  /// These are opened with the client. An identity with nothing set is the process's login.
  std::optional<KerberosIdentity> kerberos;
  std::optional<KeyStore> trust_store;
  std::optional<KeyStore> key_store;
  /// A request to the cluster is retried for this long.
  Duration retry_timeout{15'000};

  std::optional<std::string> group_id;
  bool commits_offsets = true;
  bool read_committed = true;
  /// `earliest`, `latest` or `none`: where a group without offsets starts.
  std::string offset_reset = "none";

  /// Returns the number that the user set under librdkafka's key, if any.
  int64_t NumberOr(const std::string& key, int64_t fallback) const;
  /// Returns whether the user's settings let a producer retry without doubling or reordering
  /// records.
  bool AllowsIdempotence() const;
};

/// Logs the keys that have no effect or are unknown, and refuses those that cannot be honoured.
Result<ClientSettings> TranslateClientSettings(const Properties& options, Role role);

}  // namespace inlet::kafka
