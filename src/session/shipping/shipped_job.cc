#include "session/shipping/shipped_job.h"

#include <algorithm>
#include <cstdlib>

#include "base/environment.h"
#include "base/log.h"
#include "base/secrets.h"
#include "cluster/submit/runtime_files.h"
#include "cluster/submit/submission.h"
#include "connectors/hudi/catalog/hudi_catalogs.h"
#include "connectors/jdbc/catalog/jdbc_catalog.h"
#include "runtime/checkpoint/job_record.h"
#include "session/config_file.h"
#include "session/insert_jobs.h"
#include "session/settings.h"
#include "session/shipping/shipped_catalogs.h"
#include "sql/parser.h"
#include "statements/statements.h"
#include "storage/hadoop_user.h"
#include "storage/site_file_registry.h"
#include "storage/uri.h"

namespace inlet {
namespace {

constexpr const char* kSiteVariables[] = {"HADOOP_CONF_DIR", "HADOOP_HOME", "HIVE_CONF_DIR",
                                          "HIVE_HOME"};

// Flink's file and the site files also hold the secrets of servers, such as the password of the
// metastore's database. Only those for S3 are of use to a worker, and those that they refer to.
Properties WithoutUnusedSecrets(const Properties& settings) {
  const auto is_used = [&](const std::string& key) {
    const auto refers = [&](const auto& other) {
      return other.second.value.find("${" + key + "}") != std::string::npos;
    };
    return key.find("s3.") != key.npos || key.find("s3a.") != key.npos ||
           std::ranges::any_of(settings.entries(), refers);
  };
  Properties kept;
  for (const auto& [key, entry] : settings.entries()) {
    if (!HoldsSecret(key, entry.value) || is_used(key)) kept.Set(key, entry.value);
  }
  return kept;
}

Json DescribeEnvironment() {
  Json machine = {{"directory", std::filesystem::current_path().string()},
                  {"variables", {{"HADOOP_USER_NAME", HadoopUser()}}},
                  {"sites", Json::object()}};
  for (const char* name : kSiteVariables)
    machine["variables"][name] = FindEnvironment(name).value_or("");
  for (const auto& [uri, settings] : SiteFileRegistry::OfProcess().Recorded()) {
    machine["sites"][uri] = settings ? DescribeProperties(WithoutUnusedSecrets(*settings)) : Json();
  }
  return machine;
}

void RestoreEnvironment(const Json& machine) {
  OverrideWorkingDirectory(machine.at("directory"));
  for (const auto& [name, value] : machine.at("variables").items()) {
    setenv(name.c_str(), value.get<std::string>().c_str(), /*overwrite=*/1);
  }
  SiteFiles sites;
  for (const auto& [uri, settings] : machine.at("sites").items()) {
    sites[uri] = settings.is_null() ? std::nullopt : std::optional(RestoreProperties(settings));
  }
  SiteFileRegistry::OfProcess().Override(std::move(sites));
}

// Blank lines stand for the rest of the script, so that errors name the same line.
Json DescribeStatement(const sql::Statement& statement) {
  const Span& span = statement.span;
  const std::string_view text = span.script->text;
  const std::string lines(std::ranges::count(text.substr(0, span.offset), '\n'), '\n');
  return {
      {"script", span.script->name},
      {"text", lines + std::string(text.substr(span.offset, span.length))},
      {"dialect", statement.dialect},
      {"variables", VariablesUsedBy(text.substr(span.offset, span.length), statement.variables)}};
}

Result<sql::Statement> RestoreStatement(const Json& description, SecretVariables& secrets) {
  const auto script =
      std::make_shared<const Script>(Script{description.at("script"), description.at("text")});
  sql::ParseOptions options{.dialect = description.at("dialect")};
  description.at("variables").get_to(options.variables);
  secrets.Give(options.variables);
  ARROW_ASSIGN_OR_RAISE(std::vector<sql::Statement> statements, sql::ParseScript(script, options));
  return std::move(statements.at(0));
}

Result<Json> DescribeTablesOf(const std::vector<const sql::Insert*>& inserts,
                              const SessionState& state) {
  const ScopedLogSilence silence;
  std::vector<ResolvedTable> tables;
  SessionState watched = state;
  watched.catalogs.Watch([&](const ResolvedTable& table) { tables.push_back(table); });
  PlanContext context = watched.Context();
  ARROW_RETURN_NOT_OK(PlanInserts(inserts, context));
  return DescribeCatalogs(state.catalogs, tables);
}

std::vector<std::string> QueriesOf(const JobPlan& plan) {
  std::vector<std::string> queries;
  for (const SourcePlan& source : plan.sources) {
    for (const Branch& branch : source.branches) queries.push_back(branch.query);
  }
  return queries;
}

Status CheckFitForCluster(const JobSpec& spec, const Properties& settings) {
  const auto has_files = [](const SinkPlan& table) {
    return table.sink->traits().location.has_value();
  };
  if (std::ranges::none_of(spec.tables(), has_files)) {
    return Error(
        "on a cluster a job keeps its lease in a Hive, Hudi or filesystem table that it writes, "
        "and "
        "this one writes none; leave --cluster out");
  }
  if (spec.flags.fresh && !settings.GetText(cluster::kSavepoint.name).value_or("").empty()) {
    return Error("--fresh starts over, and '{}' resumes; leave one out", cluster::kSavepoint.name);
  }
  if (spec.Directory().starts_with("file:")) {
    LogNotice("job {} writes to a local path, which every node must have mounted: {}", spec.name,
              LocationOfJobDirectory(spec.Directory()));
  }
  return Status::OK();
}

}  // namespace

Result<std::shared_ptr<JobDelegate>> ShipToCluster(const JobSpec& spec,
                                                   const sql::Statement& statement,
                                                   const std::vector<const sql::Insert*>& inserts,
                                                   const SessionState& state) {
  ARROW_RETURN_NOT_OK(CheckFitForCluster(spec, state.settings));
  Json job = {{"statement", DescribeStatement(statement)},
              {"settings", DescribeProperties(WithoutUnusedSecrets(state.settings))}};
  job["settings"]["table.local-time-zone"] = spec.zone.id();
  ARROW_ASSIGN_OR_RAISE(job["catalogs"], DescribeTablesOf(inserts, state));

  ARROW_RETURN_NOT_OK(cluster::FindJobClasses(state.cluster->command));
  ARROW_ASSIGN_OR_RAISE(const auto home, cluster::FlinkHome::Find());
  ARROW_ASSIGN_OR_RAISE(const Properties own_settings, LoadConfigFile(home.conf_directory));
  const bool detaches = state.cluster->detach && !spec.plan.bounded() && !spec.flags.catch_up;
  ARROW_ASSIGN_OR_RAISE(auto flink,
                        cluster::FlinkCommand::Make(home, own_settings, state.settings, detaches));
  // By then the job's start has read the site files that it needs.
  auto describe = [job](const JobSpec& started, const std::string& submission) {
    Json whole = job;
    whole.update({{"machine", DescribeEnvironment()},
                  {"id", started.id},
                  {"identity", MakeJobId(started.plan, 0)},
                  {"digest", started.statement_digest},
                  {"plain_id", started.plain_id},
                  {"queries", QueriesOf(started.plan)},
                  {"run_time", started.script.start_time},
                  {"script_streams", started.script.streams},
                  {"withholds_offsets", started.script.withholds_offsets},
                  {"catch_up", started.flags.catch_up},
                  {"drain", started.flags.drain},
                  {"submission", submission}});
    std::string bytes;
    Json::to_cbor(whole, bytes);
    return bytes;
  };
  return cluster::MakeSubmission(
      {std::move(flink), state.cluster->command, detaches, std::move(describe)});
}

Result<JobSpec> ReceiveJob(std::string_view description) {
  const ScopedLogSilence silence;  // The machine that submitted it has said it all.
  const Json job = Json::from_cbor(description);
  RestoreEnvironment(job.at("machine"));
  // No table of the embedded catalog is looked up, so its home is never touched.
  ARROW_ASSIGN_OR_RAISE(
      CatalogManager catalogs,
      CatalogManager::Make("/nonexistent", StorageRouter::Make(),
                           {&hudi::HudiCatalogExtension(), &jdbc::JdbcCatalogExtension()}));
  SessionState state{.catalogs = std::move(catalogs),
                     .settings = RestoreProperties(job.at("settings")),
                     .flags = {.catch_up = job.at("catch_up"), .drain = job.at("drain")}};
  ARROW_RETURN_NOT_OK(RestoreCatalogs(job.at("catalogs"), state.Context().catalogs));

  ARROW_ASSIGN_OR_RAISE(const sql::Statement statement,
                        RestoreStatement(job.at("statement"), state.catalogs.secrets()));
  std::vector<const sql::Insert*> inserts = InsertsOf(statement);
  std::optional<sql::Insert> filling;
  if (inserts.empty()) inserts = {&filling.emplace(InsertThatFills(statement))};
  ARROW_ASSIGN_OR_RAISE(JobSpec spec, PlanJob(inserts, state));
  if (MakeJobId(spec.plan, 0) != job.at("identity").get<std::string>()) {
    return Error("the job's tables are at other places for this node than where it was submitted");
  }
  job.at("id").get_to(spec.id);
  job.at("digest").get_to(spec.statement_digest);
  job.at("plain_id").get_to(spec.plain_id);
  job.at("run_time").get_to(spec.script.start_time);
  spec.script.file = ScriptFileName(statement);
  job.at("script_streams").get_to(spec.script.streams);
  job.at("withholds_offsets").get_to(spec.script.withholds_offsets);
  spec.has_started = true;
  // The script's earlier statements may have numbered them.
  auto query = job.at("queries").begin();
  for (SourcePlan& source : spec.plan.sources) {
    for (Branch& branch : source.branches) (query++)->get_to(branch.query);
  }
  job.at("submission").get_to(spec.host.submission);
  return spec;
}

}  // namespace inlet
