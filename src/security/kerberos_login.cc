#include "security/kerberos_login.h"

#include <gssapi/gssapi_krb5.h>

#include <cstdlib>
#include <map>

#include "base/log.h"
#include "base/mutex.h"
#include "base/sleep.h"
#include "security/ticket_cache.h"

namespace inlet {
namespace {

const Option<std::string> kKeytab{
    {.name = "security.kerberos.login.keytab",
     .old_names = {"security.keytab"},
     .help = "The keytab with which to log in to the metastore, HDFS and Kafka."}};
const Option<std::string> kPrincipal{{.name = "security.kerberos.login.principal",
                                      .old_names = {"security.principal"},
                                      .help = "The principal of that keytab."}};
const Option<bool> kUseTicketCache{{.name = "security.kerberos.login.use-ticket-cache",
                                    .default_value = "true",
                                    .help = "Without a keytab, use the ticket from `kinit`."}};
const Option<std::string> kKrb5Conf{{.name = "security.kerberos.krb5-conf.path",
                                     .help = "In place of KRB5_CONFIG and /etc/krb5.conf."}};

Mutex logins_mutex;
std::map<KerberosIdentity, std::weak_ptr<KerberosLogin>> logins GUARDED_BY(logins_mutex);

Mutex process_settings_mutex;
Properties process_settings GUARDED_BY(process_settings_mutex);

Result<KerberosIdentity> ProcessIdentity() {
  const MutexLock lock(process_settings_mutex);
  const KerberosIdentity identity{
      .principal = process_settings.GetText(kPrincipal.name).value_or(""),
      .keytab = process_settings.GetText(kKeytab.name).value_or("")};
  if (identity.keytab.empty() != identity.principal.empty()) {
    return Error("settings '{}' and '{}' need each other", kKeytab.name, kPrincipal.name);
  }
  ARROW_ASSIGN_OR_RAISE(const bool may_use_cache, process_settings.Get(kUseTicketCache));
  if (identity.keytab.empty() && !may_use_cache) {
    return Error("a Kerberos login is needed, and '{}' is off; set '{}' and '{}'",
                 kUseTicketCache.name, kKeytab.name, kPrincipal.name);
  }
  return identity;
}

}  // namespace

Result<std::shared_ptr<KerberosLogin>> KerberosLogin::Of(const KerberosIdentity& identity) {
  const MutexLock lock(logins_mutex);
  if (auto login = logins[identity].lock()) return login;
  ARROW_ASSIGN_OR_RAISE(auto cache, TicketCache::Open(identity));
  ARROW_ASSIGN_OR_RAISE(const Duration wait, cache->Refresh());
  auto login = std::make_shared<KerberosLogin>(std::move(cache), wait);
  logins[identity] = login;
  return login;
}

Result<std::shared_ptr<KerberosLogin>> KerberosLogin::OfProcess() {
  ARROW_ASSIGN_OR_RAISE(const KerberosIdentity identity, ProcessIdentity());
  return Of(identity);
}

KerberosLogin::KerberosLogin(std::unique_ptr<TicketCache> cache, Duration first_wait)
    : cache_(std::move(cache)),
      cache_name_(cache_->name()),
      renewer_([this, first_wait](const std::stop_token& stop) { KeepValid(first_wait, stop); }) {}

KerberosLogin::~KerberosLogin() = default;

void KerberosLogin::UseOnThisThread() const {
  OM_uint32 ignored = 0;
  gss_krb5_ccache_name(&ignored, cache_name_.c_str(), nullptr);
}

void KerberosLogin::KeepValid(Duration wait, const std::stop_token& stop) {
  constexpr Duration kRetry{5000};
  bool is_failing = false;
  while (SleepFor(wait, stop)) {
    const Result<Duration> next = cache_->Refresh();
    if (!next.ok() && !is_failing) LogWarning("{}; trying on", next.status().message());
    if (next.ok() && is_failing) LogInfo("the Kerberos login works again");
    is_failing = !next.ok();
    wait = next.ValueOr(kRetry);
  }
}

void ConfigureKerberos(const Properties& settings) {
  const MutexLock lock(process_settings_mutex);
  for (const OptionSpec* option : KerberosSettings()) {
    const Properties::Entry* entry = settings.FindEntry(*option);
    if (entry == nullptr || process_settings.GetText(option->name) == entry->value) continue;
    process_settings.Set(option->name, entry->value, entry->key_span, entry->value_span);
    // GSSAPI has no other way to be told.
    if (option == &kKrb5Conf) setenv("KRB5_CONFIG", entry->value.c_str(), /*overwrite=*/1);
  }
}

OptionList KerberosSettings() { return {&kKeytab, &kPrincipal, &kUseTicketCache, &kKrb5Conf}; }

}  // namespace inlet
