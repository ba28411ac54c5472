#pragma once

#include <krb5.h>

#include <memory>
#include <optional>
#include <string>

#include "security/kerberos_login.h"

namespace inlet {

/// A TicketCache holds an identity's ticket: in memory if a keytab gives it, else in the user's
/// cache. It is not thread-safe.
class TicketCache {
 public:
  static Result<std::unique_ptr<TicketCache>> Open(const KerberosIdentity& identity);
  ~TicketCache();

  /// Returns the cache's name as KRB5CCNAME would give it.
  std::string name() const;
  /// Gets or renews the ticket if half of its life has passed. Returns the time until the next
  /// call.
  Result<Duration> Refresh();

 private:
  explicit TicketCache(KerberosIdentity identity) : identity_(std::move(identity)) {}

  std::optional<krb5_ticket_times> FindTicket() const;
  Status LogInFromKeytab();
  Status Renew();
  krb5_error_code Store(krb5_creds& ticket);
  Status Explain(krb5_error_code code, std::string_view doing, std::string_view fix) const;

  const KerberosIdentity identity_;
  krb5_context context_ = nullptr;
  krb5_ccache cache_ = nullptr;
  /// This is the expiry of the last ticket that could not be renewed, so that it is warned of once.
  krb5_timestamp warned_end_ = 0;
};

}  // namespace inlet
