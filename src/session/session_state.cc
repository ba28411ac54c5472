#include "session/session_state.h"

#include "security/kerberos_login.h"
#include "session/connectors.h"
#include "session/settings.h"

namespace inlet {

SessionState SessionState::MakeScratch() const {
  SessionState scratch = *this;
  scratch.catalogs = catalogs.MakeScratch();
  return scratch;
}

PlanContext SessionState::Context() {
  catalogs.storage()->Configure(settings);
  ConfigureKerberos(settings);
  return {catalogs, BuiltInConnectors(), settings, catalogs.storage(), catalogs.is_scratch()};
}

Status SessionState::Set(const Properties& changes) {
  return ApplySettings(changes, settings, cluster.has_value());
}

Status SessionState::Set(const sql::Set& statement) {
  Properties change;
  change.Set(statement.key, statement.value, statement.key_span, statement.value_span);
  return Set(change);
}

void SessionState::Reset(const sql::Reset& statement) {
  if (statement.key.empty()) {
    settings = initial_settings;
    return;
  }
  const std::string key = CanonicalKey(statement.key);
  settings.Erase(key);
  if (const auto initial = initial_settings.GetText(key)) settings.Set(key, *initial);
}

Result<JobSpec> SessionState::MakeSpec(JobPlan plan) const {
  JobSpec spec{.plan = std::move(plan),
               .flags = flags,
               .host = {.storage = catalogs.storage(), .home = home}};
  ARROW_ASSIGN_OR_RAISE(spec.options, JobOptions::Make(settings));
  spec.host.memory =
      std::make_shared<MemoryBudget>(MemoryBudget::CapacityFor(spec.options.memory_bytes));
  ARROW_ASSIGN_OR_RAISE(spec.zone, SessionTimeZone(settings));
  ARROW_ASSIGN_OR_RAISE(spec.batch_mode, IsBatchMode(settings));
  return spec;
}

}  // namespace inlet
