#include "security/ticket_cache.h"

#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <ctime>

#include "base/log.h"
#include "base/text.h"

namespace inlet {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view kCacheFix =
    "run `kinit`, or set 'security.kerberos.login.keytab' and 'security.kerberos.login.principal'";

// Kerberos counts seconds in 32 bits without a sign.
std::chrono::seconds TimeTo(krb5_timestamp time) {
  return std::chrono::seconds(static_cast<uint32_t>(time) - std::time(nullptr));
}

std::chrono::seconds TimeToHalfLife(const krb5_ticket_times& ticket) {
  const krb5_timestamp start = ticket.starttime != 0 ? ticket.starttime : ticket.authtime;
  return (TimeTo(start) + TimeTo(ticket.endtime)) / 2;
}

}  // namespace

Result<std::unique_ptr<TicketCache>> TicketCache::Open(const KerberosIdentity& identity) {
  std::unique_ptr<TicketCache> self(new TicketCache(identity));
  ARROW_RETURN_NOT_OK(
      self->Explain(krb5_init_context(&self->context_), "start Kerberos", "check krb5.conf"));
  const std::string& named = identity.ticket_cache;
  const krb5_error_code code =
      !identity.keytab.empty()
          ? krb5_cc_new_unique(self->context_, "MEMORY", nullptr, &self->cache_)
      : !named.empty() ? krb5_cc_resolve(self->context_, named.c_str(), &self->cache_)
                       : krb5_cc_default(self->context_, &self->cache_);
  ARROW_RETURN_NOT_OK(self->Explain(code, "open the Kerberos ticket cache", kCacheFix));
  return self;
}

TicketCache::~TicketCache() {
  if (cache_ != nullptr)
    (identity_.keytab.empty() ? krb5_cc_close : krb5_cc_destroy)(context_, cache_);
  krb5_free_context(context_);
}

std::string TicketCache::name() const {
  return fmt::format("{}:{}", krb5_cc_get_type(context_, cache_),
                     krb5_cc_get_name(context_, cache_));
}

Result<Duration> TicketCache::Refresh() {
  std::optional<krb5_ticket_times> ticket = FindTicket();
  if (!ticket || TimeToHalfLife(*ticket) <= 0s) {
    ARROW_RETURN_NOT_OK(identity_.keytab.empty() ? Renew() : LogInFromKeytab());
    ticket = FindTicket();
  }
  // Another program may replace the user's ticket, and the host may sleep.
  return std::clamp<Duration>(ticket ? TimeToHalfLife(*ticket) : 0s, 1s, 1min);
}

std::optional<krb5_ticket_times> TicketCache::FindTicket() const {
  std::optional<krb5_ticket_times> found;
  krb5_cc_cursor cursor = nullptr;
  if (krb5_cc_start_seq_get(context_, cache_, &cursor) != 0) return found;
  for (krb5_creds ticket{}; !found && krb5_cc_next_cred(context_, cache_, &cursor, &ticket) == 0;) {
    const auto text = [](const krb5_data& data) {
      return std::string_view(data.data, data.length);
    };
    const krb5_principal_data& server = *ticket.server;
    if (server.length == 2 && text(server.data[0]) == KRB5_TGS_NAME &&
        text(server.data[1]) == text(ticket.client->realm)) {
      found = ticket.times;
    }
    krb5_free_cred_contents(context_, &ticket);
  }
  krb5_cc_end_seq_get(context_, cache_, &cursor);
  return found;
}

Status TicketCache::LogInFromKeytab() {
  const std::string doing =
      fmt::format("log in to Kerberos as {} with keytab {}", Excerpt(identity_.principal),
                  Excerpt(identity_.keytab, 400));
  if (access(identity_.keytab.c_str(), R_OK) != 0) {
    return Error("cannot {}: {}", doing, std::strerror(errno));
  }
  krb5_principal principal = nullptr;
  krb5_keytab keytab = nullptr;
  krb5_creds ticket{};
  krb5_error_code code = krb5_parse_name(context_, identity_.principal.c_str(), &principal);
  if (code == 0) code = krb5_kt_resolve(context_, ("FILE:" + identity_.keytab).c_str(), &keytab);
  if (code == 0) {
    code = krb5_get_init_creds_keytab(context_, &ticket, principal, keytab, 0, nullptr, nullptr);
  }
  if (code == 0) code = Store(ticket);
  Status outcome =
      Explain(code, doing, "`klist -k` lists the keytab's principals, and `kinit -kt` tries one");
  krb5_free_cred_contents(context_, &ticket);
  if (keytab != nullptr) krb5_kt_close(context_, keytab);
  krb5_free_principal(context_, principal);
  return outcome;
}

// As `kinit -R` does.
Status TicketCache::Renew() {
  const std::optional<krb5_ticket_times> old = FindTicket();
  if (!old) return Error("there is no Kerberos ticket in {}; {}", name(), kCacheFix);
  if (TimeTo(old->endtime) <= 0s) {
    return TransientError("the Kerberos ticket in {} has expired; {}", name(), kCacheFix);
  }
  if (TimeTo(old->renew_till) <= TimeTo(old->endtime)) {
    if (std::exchange(warned_end_, old->endtime) == old->endtime) return Status::OK();
    LogWarning("the Kerberos ticket in {} ends in {} and cannot be renewed; {}", name(),
               FormatDuration(TimeTo(old->endtime)), kCacheFix);
    return Status::OK();
  }
  krb5_principal principal = nullptr;
  krb5_creds ticket{};
  krb5_error_code code = krb5_cc_get_principal(context_, cache_, &principal);
  if (code == 0) code = krb5_get_renewed_creds(context_, &ticket, principal, cache_, nullptr);
  if (code == 0) code = Store(ticket);
  Status outcome = Explain(code, "renew the Kerberos ticket in " + name(), kCacheFix);
  krb5_free_cred_contents(context_, &ticket);
  krb5_free_principal(context_, principal);
  return outcome;
}

// By a move, so that no other thread or program finds the cache empty.
krb5_error_code TicketCache::Store(krb5_creds& ticket) {
  krb5_ccache draft = nullptr;
  krb5_error_code code = krb5_cc_new_unique(context_, "MEMORY", nullptr, &draft);
  if (code != 0) return code;
  code = krb5_cc_initialize(context_, draft, ticket.client);
  if (code == 0) code = krb5_cc_store_cred(context_, draft, &ticket);
  if (code == 0) code = krb5_cc_move(context_, draft, cache_);
  if (code != 0) krb5_cc_destroy(context_, draft);
  return code;
}

Status TicketCache::Explain(krb5_error_code code, std::string_view doing,
                            std::string_view fix) const {
  if (code == 0) return Status::OK();
  const char* reason = krb5_get_error_message(context_, code);
  if (code == KRB5_KDC_UNREACH || code == KRB5_REALM_UNKNOWN || code == KRB5_CONFIG_NODEFREALM) {
    fix = "check the realm and its KDC in /etc/krb5.conf, or 'security.kerberos.krb5-conf.path'";
  }
  const Status error = Error("cannot {}: {}; {}", doing, Excerpt(reason, 400), fix);
  krb5_free_error_message(context_, reason);
  return code == KRB5_KDC_UNREACH ? MarkTransient(error) : error;
}

}  // namespace inlet
