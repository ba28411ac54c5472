#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/options.h"
#include "base/units.h"
#include "storage/storage.h"

namespace inlet {

/// A HiveSite is what hive-site.xml says about the metastore.
struct HiveSite {
  struct Address {
    std::string host;
    int port = 0;

    std::string ToString() const;
  };

  /// There is at least one address. They are tried in this order.
  std::vector<Address> addresses;
  /// This says where the user wrote the addresses, for errors.
  std::string addresses_origin = "'hive.metastore.uris' in hive-site.xml";
  bool is_framed = false;
  bool is_compact = false;
  bool sends_user = true;
  /// This is the metastore's principal, where `_HOST` stands for its host, or "" without Kerberos.
  std::string kerberos_principal;
  std::optional<Duration> socket_timeout;
  size_t batch_size = 300;
  std::string default_partition_name = "__HIVE_DEFAULT_PARTITION__";
  /// The warehouse is as written, or empty if the file does not say.
  std::string warehouse;
};

/// Reads hive-site.xml in `directory`, or if that is empty, in HIVE_CONF_DIR or HIVE_HOME/conf.
/// TLS is refused. `overrides` replace the file's settings.
Result<HiveSite> ReadHiveSite(Storage& storage, const std::string& directory,
                              const Properties& overrides = {});
/// Returns the site that the settings alone describe.
Result<HiveSite> MakeHiveSite(const Properties& settings);
/// Returns whether HIVE_CONF_DIR or HIVE_HOME is set.
bool EnvironmentNamesHiveSite();

}  // namespace inlet
