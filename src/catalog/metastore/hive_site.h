#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/options.h"
#include "base/units.h"
#include "storage/storage.h"

namespace inlet {

/// What hive-site.xml says about the metastore.
struct HiveSite {
  struct Address {
    std::string host;
    int port = 0;

    std::string ToString() const;
  };

  /// In the order in which to try them; never empty.
  std::vector<Address> addresses;
  /// Where the user wrote them, for errors.
  std::string addresses_origin = "'hive.metastore.uris' in hive-site.xml";
  bool is_framed = false;
  bool is_compact = false;
  bool sends_user = true;
  /// The metastore's own, where `_HOST` stands for its host. Empty without Kerberos.
  std::string kerberos_principal;
  std::optional<Duration> socket_timeout;
  size_t batch_size = 300;
  std::string default_partition_name = "__HIVE_DEFAULT_PARTITION__";
  /// As written; empty if the file does not say.
  std::string warehouse;
};

/// Reads hive-site.xml in `directory`, or if that is empty, in HIVE_CONF_DIR or HIVE_HOME/conf.
/// TLS is refused. `overrides` replace the file's settings.
Result<HiveSite> ReadHiveSite(Storage& storage, const std::string& directory,
                              const Properties& overrides = {});
/// The same from settings alone.
Result<HiveSite> MakeHiveSite(const Properties& settings);
/// Whether HIVE_CONF_DIR or HIVE_HOME is set.
bool EnvironmentNamesHiveSite();

}  // namespace inlet
