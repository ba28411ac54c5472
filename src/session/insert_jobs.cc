#include "session/insert_jobs.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/log.h"
#include "connectors/refused_rows.h"
#include "runtime/api/dead_letters.h"
#include "session/connectors.h"
#include "session/settings.h"
#include "session/shipping/shipped_job.h"
#include "statements/statements.h"

namespace inlet {
namespace {

// Dead letters are one more sink of the job, so they commit together with the good rows.
Status AddDeadLetterSink(JobSpec& spec, const PlanContext& context) {
  const Properties::Entry* path = context.settings.FindEntry(kDeadLetterPath);
  if (path == nullptr) return Status::OK();
  TableContext table{.table = {.name = {.name = {"inlet", "dead_letters"}}},
                     .settings = context.settings,
                     .zone = spec.zone,
                     .storage = context.storage};
  TableDefinition& definition = table.table.definition;
  definition.options = {{"connector", "filesystem"}, {"format", "parquet"}};
  definition.options.Set("path", path->value, path->key_span, path->value_span);
  for (const Field& field : DeadLetterColumns()) {
    definition.columns.push_back({.name = field.name, .type = field.type});
  }
  ARROW_ASSIGN_OR_RAISE(const Connector* connector, context.connectors.Find(table.table));
  ARROW_ASSIGN_OR_RAISE(auto sink, connector->MakeSink(table, {.columns = DeadLetterColumns(),
                                                               .bounded = spec.plan.bounded()}));
  for (const SinkPlan& other : spec.plan.sinks) {
    if (other.sink->traits().identity != sink->traits().identity) continue;
    return ErrorAt(path->value_span, "'{}' is the location of table {}; give it a path of its own",
                   kDeadLetterPath.name, other.table);
  }
  spec.plan.sinks.push_back({"dead letters", std::move(sink)});
  spec.has_dead_letters = true;
  return Status::OK();
}

/// The plan is made from the session as it is now, whatever later statements do to it.
auto MakeReplanner(const std::vector<const sql::Insert*>& inserts, const SessionState& state) {
  std::vector<sql::Insert> copies;
  for (const sql::Insert* insert : inserts) copies.push_back(*insert);
  return [copies, frozen = std::make_shared<const SessionState>(state.MakeScratch())](
             const AddedColumns& added) {
    const ScopedLogSilence silence;
    CatalogManager catalogs = frozen->catalogs;
    PlanContext context{.catalogs = catalogs,
                        .connectors = BuiltInConnectors(),
                        .settings = frozen->settings,
                        .storage = catalogs.storage(),
                        .added_columns = added};
    std::vector<const sql::Insert*> statements;
    for (const sql::Insert& insert : copies) statements.push_back(&insert);
    return PlanInserts(statements, context);
  };
}

std::string DefaultName(const JobPlan& plan) {
  std::vector<std::string> tables;
  for (const SinkPlan& sink : plan.sinks) tables.push_back(sink.table);
  return fmt::format("insert-into_{}", fmt::join(tables, ","));
}

/// Returns what lets a job run beside another that reads and writes the same, or "". A bounded job
/// does not count its static partitions, or each day's run would leave a folder behind.
std::string SeparatingTraits(const JobSpec& spec) {
  std::set<std::string> traits;
  if (!spec.options.job_id.empty()) traits.insert("job " + spec.options.job_id);
  for (const SourcePlan& source : spec.plan.sources) {
    for (const Branch& branch : source.branches) {
      if (branch.partition.empty() || spec.plan.bounded()) continue;
      traits.insert("partition " + branch.partition);
    }
  }
  return fmt::to_string(fmt::join(traits, "\n"));
}

}  // namespace

/// Returns nothing for a script from a pipe, the shell or a program, which share their names.
std::string ScriptFileName(const sql::Statement& statement) {
  const std::filesystem::path path = statement.span.script->name;
  std::error_code error;
  // A descriptor may be redirected from a regular file.
  const bool is_descriptor = path == "/dev/stdin" || path.parent_path() == "/dev/fd" ||
                             path.parent_path() == "/proc/self/fd";
  return !is_descriptor && std::filesystem::is_regular_file(path, error) ? path.filename() : "";
}

std::vector<const sql::Insert*> InsertsOf(const sql::Statement& statement) {
  std::vector<const sql::Insert*> inserts;
  if (const auto* insert = statement.As<sql::Insert>()) inserts.push_back(insert);
  if (const auto* set = statement.As<sql::StatementSet>()) {
    for (const sql::Insert& insert : set->inserts) inserts.push_back(&insert);
  }
  return inserts;
}

bool StartsJob(const sql::Statement& statement) {
  const auto* create = statement.As<sql::CreateTable>();
  return create != nullptr ? create->query != nullptr : !InsertsOf(statement).empty();
}

Result<JobSpec> PlanJob(const std::vector<const sql::Insert*>& inserts, SessionState& state) {
  PlanContext context = state.Context();
  ARROW_ASSIGN_OR_RAISE(JobPlan plan, PlanInserts(inserts, context));
  ARROW_ASSIGN_OR_RAISE(JobSpec spec, state.MakeSpec(std::move(plan)));
  if (spec.plan.takes_added_columns) spec.replan = MakeReplanner(inserts, state);
  spec.name = spec.options.name.value_or(DefaultName(spec.plan));
  ARROW_RETURN_NOT_OK(AddDeadLetterSink(spec, context));
  return spec;
}

// An INSERT that a script has twice loads its rows twice, so each needs a position.
void JobPlanner::NumberQueries(JobPlan& plan) {
  std::map<std::tuple<size_t, std::vector<std::string>>, std::vector<Branch*>> feeds;
  for (SourcePlan& source : plan.sources) {
    const std::vector<SourceTable> tables = source.Tables();
    for (Branch& branch : source.branches) {
      feeds[{branch.insert,
             {branch.query, branch.partition, tables[branch.table].traits.identity,
              plan.sinks[branch.sink_index].sink->traits().identity}}]
          .push_back(&branch);
    }
  }
  for (const auto& [feed, branches] : feeds) {
    const int count = ++repeats_[std::get<1>(feed)];
    for (Branch* branch : branches) {
      if (count > 1) branch->query += fmt::format("#{}", count);
    }
  }
}

Result<std::optional<JobSpec>> JobPlanner::Plan(const sql::Statement& statement,
                                                SessionState& state) {
  PlanContext context = state.Context();
  std::vector<const sql::Insert*> inserts = InsertsOf(statement);
  std::optional<sql::Insert> filling;
  if (inserts.empty()) {
    ARROW_ASSIGN_OR_RAISE(filling, CreateTableAs(statement, context));
    if (!filling) return std::optional<JobSpec>();
    inserts = {&*filling};
  }
  ARROW_ASSIGN_OR_RAISE(JobSpec spec, PlanJob(inserts, state));
  JobPlan named = spec.plan;
  named.sinks.resize(spec.tables().size());
  spec.plain_id = MakeJobId(named, occurrences_[MakeJobId(named, 0)]++);
  const std::string traits = SeparatingTraits(spec);
  const std::string key = MakeJobId(named, 0) + traits;
  spec.id = traits.empty() ? spec.plain_id : Digest(fmt::format("{} {}", key, occurrences_[key]++));
  spec.script.file = ScriptFileName(statement);
  spec.script.start_time = run_time_;
  NumberQueries(spec.plan);
  const Span& span = statement.span;
  spec.statement_digest = Digest(span.script->text.substr(span.offset, span.length));
  if (state.cluster) {
    ARROW_ASSIGN_OR_RAISE(spec.host.delegate, ShipToCluster(spec, statement, inserts, state));
  }
  return std::optional(std::move(spec));
}

}  // namespace inlet
