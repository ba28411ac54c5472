#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string_view>

#include "catalog/metastore/hive_site.h"

namespace inlet {

class KerberosLogin;

namespace hms {
class MetastoreClient;
}

/// One connection to whichever of a site's metastores answers, made again when it breaks.
/// Thread-safe: calls take turns.
class MetastoreConnection {
 public:
  using Call = std::function<void(hms::MetastoreClient&)>;

  explicit MetastoreConnection(HiveSite site);
  ~MetastoreConnection();

  /// For a call that may be made twice: it is, if the connection turns out to be dead.
  /// `action` completes "cannot ...". A missing object gives a KeyError, one that exists gives
  /// AlreadyExists, and a call that the server lacks gives NotImplemented.
  Status Repeatable(std::string_view action, const Call& call);
  /// As Repeatable, but makes the call once, on a new connection, and waits longer.
  Status Once(std::string_view action, const Call& call);

 private:
  struct Link;

  Status Connect();
  Status ConnectTo(const HiveSite::Address& address, Duration timeout);
  Status Invoke(const Call& call, Duration timeout);

  const HiveSite site_;
  std::mutex mutex_;
  size_t current_ = 0;
  /// Null without Kerberos.
  std::shared_ptr<KerberosLogin> login_;
  std::unique_ptr<Link> link_;
};

}  // namespace inlet
