#pragma once

#include <krb5.h>

#include <memory>
#include <optional>
#include <string>

#include "security/kerberos_login.h"

namespace inlet {

/// Where an identity's ticket is: in memory if a keytab gives it, else in the user's cache.
/// One thread at a time.
class TicketCache {
 public:
  static Result<std::unique_ptr<TicketCache>> Open(const KerberosIdentity& identity);
  ~TicketCache();

  /// As KRB5CCNAME would give it.
  std::string name() const;
  /// Gets or renews the ticket if half of its life has passed. Gives the time until the next call.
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
  /// The end of the last ticket that was found not to be renewable.
  krb5_timestamp warned_end_ = 0;
};

}  // namespace inlet
