#pragma once

#include <compare>
#include <memory>
#include <string>
#include <thread>

#include "base/options.h"

namespace inlet {

/// A KerberosIdentity says who logs in: a principal with its keytab or, without a keytab, whoever a
/// ticket cache holds.
struct KerberosIdentity {
  std::string principal;
  std::string keytab;
  /// An empty name means the cache that `kinit` fills.
  std::string ticket_cache;

  auto operator<=>(const KerberosIdentity&) const = default;
};

class TicketCache;

/// A KerberosLogin keeps an identity's ticket valid for as long as it lives. It is thread-safe.
class KerberosLogin {
 public:
  /// Logs in, or shares the identity's login. A KDC that does not answer is a transient error.
  static Result<std::shared_ptr<KerberosLogin>> Of(const KerberosIdentity& identity);
  /// Returns the login for the metastore and HDFS, and for Kafka tables that name none.
  static Result<std::shared_ptr<KerberosLogin>> OfProcess();

  /// Makes GSSAPI use this login on the calling thread, also inside libcurl and Cyrus SASL.
  void UseOnThisThread() const;

  explicit KerberosLogin(std::unique_ptr<TicketCache> cache, Duration first_wait);
  ~KerberosLogin();

 private:
  void KeepValid(Duration wait, const std::stop_token& stop);

  const std::unique_ptr<TicketCache> cache_;
  const std::string cache_name_;
  std::jthread renewer_;
};

/// Sets the `security.kerberos.*` settings that OfProcess uses. As in Flink, a process has one such
/// login, so settings that name none leave it as it is.
void ConfigureKerberos(const Properties& settings);
OptionList KerberosSettings();

}  // namespace inlet
