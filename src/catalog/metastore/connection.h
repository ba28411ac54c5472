#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "base/mutex.h"
#include "catalog/metastore/hive_site.h"

namespace inlet {

class KerberosLogin;

namespace hms {
class MetastoreClient;
}

/// A MetastoreConnection reaches whichever of a site's metastores answers, and reconnects when it
/// breaks. It is thread-safe: calls take turns.
class MetastoreConnection {
 public:
  using Call = std::function<void(hms::MetastoreClient&)>;

  explicit MetastoreConnection(HiveSite site);
  ~MetastoreConnection();

  /// Makes an idempotent call, and repeats it if the connection turns out to be dead. `action`
  /// completes "cannot ...". A missing object gives a KeyError, one that exists gives
  /// AlreadyExists, and a call that the server lacks gives NotImplemented.
  Status Repeatable(std::string_view action, const Call& call);
  /// Acts as Repeatable, but makes the call only once, on a new connection, and waits longer.
  Status Once(std::string_view action, const Call& call);

 private:
  struct Link;

  Status Connect() REQUIRES(mutex_);
  Status ConnectTo(const HiveSite::Address& address, Duration timeout) REQUIRES(mutex_);
  Status Invoke(const Call& call, Duration timeout) REQUIRES(mutex_);

  const HiveSite site_;
  Mutex mutex_;
  size_t current_ GUARDED_BY(mutex_) = 0;
  /// The login is null without Kerberos.
  std::shared_ptr<KerberosLogin> login_ GUARDED_BY(mutex_);
  std::unique_ptr<Link> link_ GUARDED_BY(mutex_);
};

}  // namespace inlet
