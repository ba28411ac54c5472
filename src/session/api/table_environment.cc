#include "inlet/table_environment.h"

#include <arrow/compute/initialize.h>

#include <algorithm>
#include <cstdlib>

#include "base/exceptions.h"
#include "base/log.h"
#include "connectors/files/files_options.h"
#include "connectors/hudi/catalog/hudi_catalogs.h"
#include "connectors/jdbc/catalog/jdbc_catalog.h"
#include "runtime/status/commit_history.h"
#include "runtime/status/script_jobs.h"
#include "runtime/status/status_file.h"
#include "session/api/configuration_content.h"
#include "session/bundle.h"
#include "session/completion.h"
#include "session/config_file.h"
#include "session/dry_run.h"
#include "session/script_run.h"
#include "session/session.h"
#include "session/settings.h"
#include "session/version.h"
#include "storage/uri.h"

namespace inlet {
namespace {

Result<std::string> ResolveHome(const std::string& home) {
  if (!home.empty()) return NormalizeUri(home);
  const char* variable = std::getenv("INLET_HOME");
  return NormalizeUri(variable != nullptr && *variable != '\0' ? variable : ".inlet");
}

}  // namespace

std::string Version() { return std::string(kVersion); }

Result<SqlScript> SqlScript::Read(const std::string& path) {
  ARROW_ASSIGN_OR_RAISE(const auto file, ReadTextFile(path));
  return SqlScript{file->name, file->text};
}

TableEnvironment::TableEnvironment(std::unique_ptr<Session> session)
    : session_(std::move(session)) {}
TableEnvironment::TableEnvironment(TableEnvironment&&) noexcept = default;
TableEnvironment& TableEnvironment::operator=(TableEnvironment&&) noexcept = default;
TableEnvironment::~TableEnvironment() = default;

Result<TableEnvironment> TableEnvironment::Create(const EnvironmentSettings& settings) {
  UseBundledFiles();
  ARROW_RETURN_NOT_OK(arrow::compute::Initialize());
  const Configuration::Content& configuration = *settings.configuration.content_;
  Properties initial;
  // As in Flink: one task for a whole partition would be all that a cluster could use.
  if (settings.cluster) initial.Set(files::kShuffleByPartition.name, "false");
  ARROW_RETURN_NOT_OK(ApplySettings(configuration.settings, initial, settings.cluster.has_value()));
  ARROW_ASSIGN_OR_RAISE(const std::string home, ResolveHome(settings.home));
  ARROW_ASSIGN_OR_RAISE(
      CatalogManager catalogs,
      CatalogManager::Make(home, StorageRouter::Make(),
                           {&hudi::HudiCatalogExtension(), &jdbc::JdbcCatalogExtension()}));
  SessionState state{.catalogs = std::move(catalogs),
                     .initial_settings = initial,
                     .settings = initial,
                     .home = home,
                     .flags = {.catch_up = settings.catch_up || settings.drain,
                               .fresh = settings.fresh,
                               .append = settings.append,
                               .resume = settings.resume,
                               .discard_state = settings.discard_state,
                               .drain = settings.drain},
                     .cluster = settings.cluster};
  for (const ClientDefaults& defaults : configuration.client_defaults) {
    ARROW_RETURN_NOT_OK(defaults.Apply(state.Context().catalogs));
  }
  return TableEnvironment(std::make_unique<Session>(std::move(state)));
}

Result<TableEnvironment> TableEnvironment::Create(const StreamExecutionEnvironment& environment,
                                                  const EnvironmentSettings& settings) {
  EnvironmentSettings merged = settings;
  merged.configuration = environment.configuration();
  Configuration::Content& content = *merged.configuration.content_;
  const Configuration::Content& over = *settings.configuration.content_;
  content.settings.Merge(over.settings);
  std::ranges::copy(over.client_defaults, std::back_inserter(content.client_defaults));
  return Create(merged);
}

Status TableEnvironment::SetConfig(const std::string& key, const std::string& value) {
  return session_->state().Set(Properties({{key, value}}));
}

Configuration TableEnvironment::GetConfig() const {
  Configuration configuration;
  configuration.content_->settings = session_->state().settings;
  return configuration;
}

Status TableEnvironment::SetSqlDialect(SqlDialect dialect) {
  return SetConfig(kSqlDialect.name, dialect == SqlDialect::kHive ? "hive" : "default");
}

Status TableEnvironment::RegisterCatalog(const std::string& name, const HiveCatalog& catalog) {
  Properties options = {{"type", "hive"}};
  for (const auto& [key, value] : {std::pair{"default-database", catalog.default_database},
                                   {"hive-conf-dir", catalog.hive_conf_dir},
                                   {"hive-version", catalog.hive_version}}) {
    if (!value.empty()) options.Set(key, value);
  }
  return session_->state().Context().catalogs.OpenCatalog(name, options);
}

Status TableEnvironment::UseCatalog(const std::string& name) {
  return session_->state().catalogs.UseCatalog(name);
}

Status TableEnvironment::UseDatabase(const std::string& name) {
  CatalogManager& catalogs = session_->state().catalogs;
  return catalogs.UseDatabase(catalogs.current_catalog(), name);
}

Result<TableResult> TableEnvironment::ExecuteSql(const std::string& statement,
                                                 const ExecutionOptions& options) {
  return CatchExceptions([&]() -> Result<TableResult> {
    const sql::ParsedScript parsed = session_->Parse({{"statement", statement}}, options);
    if (!parsed.errors.empty()) return parsed.errors.front();
    if (parsed.statements.empty()) return TableResult();
    if (parsed.statements.size() > 1) {
      return ErrorAt(parsed.statements[1].span,
                     "ExecuteSql takes one statement; RunScripts takes several");
    }
    return session_->Execute(parsed.statements.front(), options.stop);
  });
}

Result<bool> TableEnvironment::ExecuteStatements(const SqlScript& script,
                                                 const ResultHandler& on_result,
                                                 const ExecutionOptions& options) {
  return CatchExceptions([&]() -> Result<bool> {
    const sql::ParsedScript parsed = session_->Parse({script}, options);
    if (!parsed.errors.empty()) return parsed.errors.front();
    for (const sql::Statement& statement : parsed.statements) {
      if (IsQuit(statement)) return false;
      if (options.stop.stop_requested()) return Status::Cancelled("interrupted");
      ARROW_ASSIGN_OR_RAISE(TableResult result, session_->Execute(statement, options.stop));
      ARROW_RETURN_NOT_OK(on_result(result));
    }
    return true;
  });
}

bool TableEnvironment::IsComplete(std::string_view text) const {
  return sql::EndsStatement(text, *DialectOf(session_->state().settings));
}

CompletionHints TableEnvironment::GetCompletionHints(std::string_view statement,
                                                     size_t position) const {
  return Complete(statement, position, session_->state().catalogs);
}

Status TableEnvironment::RunScripts(const std::vector<SqlScript>& scripts,
                                    const ResultHandler& on_rows, const ExecutionOptions& options) {
  const int64_t start_time = NowMillis();
  const Status outcome = CatchExceptions([&] {
    sql::ParsedScript parsed = session_->Parse(scripts, options);
    if (!parsed.errors.empty()) return parsed.errors.front();
    if (parsed.statements.empty()) LogWarning("nothing to run: the script holds no statement");
    parsed.statements.erase(std::ranges::find_if(parsed.statements, IsQuit),
                            parsed.statements.end());
    return RunStatements(*session_, parsed.statements, on_rows, options.stop);
  });
  if (!outcome.ok() && !scripts.empty()) {
    const SessionState& state = session_->state();
    RecordFailedScript(state.catalogs.storage(), state.home, scripts.back().name, start_time,
                       outcome);
  }
  return outcome;
}

std::vector<Status> TableEnvironment::CheckScripts(const std::vector<SqlScript>& scripts,
                                                   const ExecutionOptions& options) {
  sql::ParsedScript parsed = session_->Parse(scripts, options);
  for (Status& error : CheckStatements(parsed.statements, session_->state())) {
    // A mistake in a table is met by each statement that uses the table.
    const bool is_new = std::ranges::count(parsed.errors, error.message(), &Status::message) == 0;
    if (is_new) parsed.errors.push_back(std::move(error));
  }
  return parsed.errors;
}

std::vector<JobClient> TableEnvironment::jobs() const {
  const std::vector<std::shared_ptr<RunningJob>> jobs = session_->jobs();
  return {jobs.begin(), jobs.end()};
}

Result<std::vector<JobStatus>> TableEnvironment::ListJobStatuses() const {
  const SessionState& state = session_->state();
  return ReadStatusFiles(*state.catalogs.storage(), state.home);
}

std::vector<CommitRecord> TableEnvironment::ListCommits() const {
  return ReadCommitHistories(session_->state().home);
}

}  // namespace inlet
