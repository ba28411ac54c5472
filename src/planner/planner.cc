#include "planner/planner.h"

#include <algorithm>
#include <utility>

#include "planner/added_columns.h"
#include "planner/bind/binder.h"
#include "planner/bind/insert.h"
#include "planner/bind/table_expressions.h"
#include "planner/explain.h"
#include "planner/job_sources.h"
#include "planner/optimize.h"
#include "planner/row_fields.h"
#include "planner/row_order.h"
#include "planner/streaming/changelog.h"
#include "planner/streaming/insert_streams.h"
#include "planner/streaming/recognize.h"
#include "planner/table_sink.h"

namespace inlet {
namespace {

using namespace planner;

/// An explanation collects the text of EXPLAIN.
struct Explanation {
  bool with_modes = false;
  std::string text;
};

Result<NodePtr> Simplify(Planning& planning, const NodePtr& node, const Expressions& values) {
  ARROW_ASSIGN_OR_RAISE(const NodePtr filtered, PushDownFilters(planning, node));
  ARROW_ASSIGN_OR_RAISE(const NodePtr flat, PushDownFields(planning, filtered));
  NodePtr pruned = Prune(*flat, values);
  CountScans(planning, *pruned);
  return pruned;
}

/// Recognition may drop a rank's number, and with it an upsert key, so the plan is pruned after it.
Result<NodePtr> Recognize(Planning& planning, const NodePtr& node, const Expressions& values,
                          bool reader_takes_changes = true) {
  return RecognizeWithMostChanges(
      planning, node, reader_takes_changes, [&](const Node& plan) -> Result<NodePtr> {
        ARROW_ASSIGN_OR_RAISE(const NodePtr recognized, RecognizeStreams(planning, plan));
        return Rederive(planning, *Prune(*recognized, values));
      });
}

Fields FieldsOf(Scope scope) {
  MakeNamesUnique(scope);
  Fields fields;
  for (const NamedColumn& column : scope) fields.push_back({column.name, column.value->type()});
  return fields;
}

/// Takes out a LIMIT at the top of a stream's query, where it can end the job.
NodePtr WithoutLimit(const NodePtr& node, std::optional<int64_t>& limit) {
  const Sort* sort = node->As<Sort>();
  if (sort != nullptr && sort->order.empty() && sort->offset == 0) {
    limit = std::min(*sort->limit, limit.value_or(INT64_MAX));
    return WithoutLimit(node->inputs[0], limit);
  }
  if (node->As<Compute>() == nullptr && (node->As<Union>() == nullptr || node->inputs.size() > 1)) {
    return node;
  }
  Node above = *node;
  above.inputs[0] = WithoutLimit(node->inputs[0], limit);
  return MakeNode(std::move(above));
}

/// `explanation` may be null.
Result<QueryPlan> PlanSelect(const sql::Query& query, PlanContext& context,
                             Explanation* explanation) {
  ARROW_ASSIGN_OR_RAISE(Planning planning, Planning::Make(context));
  ARROW_ASSIGN_OR_RAISE(const Relation result, BindQuery({planning}, query));
  const Expressions values = ValuesOf(result.columns);
  ARROW_ASSIGN_OR_RAISE(const NodePtr whole, Simplify(planning, result.node, values));
  const bool bounded = FindUnboundedScan(*whole) == nullptr;
  std::optional<int64_t> limit;
  ARROW_ASSIGN_OR_RAISE(NodePtr node,
                        Recognize(planning, bounded ? whole : WithoutLimit(whole, limit), values));
  // A LIMIT of a result that is updated keeps that many rows up to date.
  if (limit &&
      (explanation != nullptr || (node->stream.has_state && !node->stream.mode.is_insert_only()))) {
    limit.reset();
    ARROW_ASSIGN_OR_RAISE(node, Recognize(planning, whole, values));
  }
  node = Prune(*InferChangelog(planning, *node, {.is_final = bounded, .wants_old_rows = true}),
               values);
  NoteNeededChanges(planning, *node, /*reader_replaces_rows=*/false);
  if (explanation != nullptr)
    explanation->text = Explain(planning, "Result", values, *node, explanation->with_modes);

  QueryPlan plan{.columns = FieldsOf(result.columns)};
  GraphBuilder graph(planning);
  ARROW_ASSIGN_OR_RAISE(Stream stream, Lower(planning, graph, *node, bounded));
  plan.changelog = stream.changelog();
  std::vector<std::string> names;
  for (const Field& field : plan.columns) names.push_back(field.name);
  ARROW_RETURN_NOT_OK(Project(planning, stream, values, names, plan.changelog));
  if (limit) stream = graph.AddStreamLimit(std::move(stream), *limit);
  JobSources sources;
  sources.Add(graph.EndQuery(std::move(stream), /*sink=*/0), {});
  plan.job.stateful = std::move(graph).Finish();
  ARROW_ASSIGN_OR_RAISE(plan.job.sources,
                        sources.Open(planning, plan.job.stateful, /*sinks_need_watermarks=*/false));
  ARROW_RETURN_NOT_OK(MergeSources(plan.job));
  return plan;
}

/// Adds the INSERTs to the explanation, in the order of the statement.
void ExplainAll(const Planning& planning, const std::vector<std::vector<BoundInsert>>& by_sink,
                Explanation& explanation) {
  std::map<size_t, std::string> texts;
  for (const BoundInsert& insert : by_sink | std::views::join) {
    const std::string verb = insert.syntax->overwrite ? "Overwrite " : "Insert ";
    texts[insert.index] = Explain(planning, verb + insert.table.table.name.name.ToString(),
                                  insert.values, *insert.query, explanation.with_modes);
  }
  for (const auto& [index, text] : texts) explanation.text += text;
}

Result<JobPlan> PlanJob(const std::vector<const sql::Insert*>& inserts, PlanContext& context,
                        Explanation* explanation) {
  ARROW_ASSIGN_OR_RAISE(Planning planning, Planning::Make(context));
  std::vector<std::vector<BoundInsert>> by_sink;
  std::map<QualifiedName, size_t> sink_of_table;
  std::vector<BoundInsert> bound;
  for (const sql::Insert* syntax : inserts) {
    ARROW_ASSIGN_OR_RAISE(bound.emplace_back(), BindInsert(planning, *syntax));
    bound.back().index = bound.size() - 1;
    bound.back().fingerprint = syntax->fingerprint + std::exchange(planning.definitions, {});
  }
  ARROW_RETURN_NOT_OK(CarryAddedColumns(planning, bound));
  bool bounded = true;
  for (BoundInsert& insert : bound) {
    ARROW_ASSIGN_OR_RAISE(insert.query, Simplify(planning, insert.query, insert.values));
    const bool takes_changes =
        !HasChoiceOfStream(*insert.query) || SinkTakesChanges(planning, insert);
    ARROW_ASSIGN_OR_RAISE(insert.query,
                          Recognize(planning, insert.query, insert.values, takes_changes));
    bounded = bounded && insert.query->stream.is_bounded;
  }
  for (BoundInsert& insert : bound) {
    const QualifiedName& table = insert.table.table.name;
    const auto [entry, is_new] = sink_of_table.emplace(table, by_sink.size());
    if (is_new) by_sink.emplace_back();
    by_sink[entry->second].push_back(std::move(insert));
  }
  JobPlan job{.takes_added_columns = !planning.evolving_tables.empty()};
  GraphBuilder graph(planning);
  JobSources sources;
  for (std::vector<BoundInsert>& sharing : by_sink) {
    ARROW_ASSIGN_OR_RAISE(SinkPlan sink,
                          PlanSink(planning, sharing, bounded, job.sinks.size(), graph, sources));
    job.sinks.push_back(std::move(sink));
  }
  if (explanation != nullptr) ExplainAll(planning, by_sink, *explanation);
  job.stateful = std::move(graph).Finish();
  ARROW_ASSIGN_OR_RAISE(job.sources,
                        sources.Open(planning, job.stateful, !planning.functions.batch_mode));
  ARROW_RETURN_NOT_OK(MergeSources(job));
  ARROW_RETURN_NOT_OK(CheckResnapshots(job));
  return job;
}

}  // namespace

Result<JobPlan> PlanInserts(const std::vector<const sql::Insert*>& inserts, PlanContext& context) {
  return PlanJob(inserts, context, nullptr);
}

Result<QueryPlan> PlanQuery(const sql::Query& query, PlanContext& context) {
  return PlanSelect(query, context, nullptr);
}

Result<std::string> ExplainInserts(const std::vector<const sql::Insert*>& inserts,
                                   PlanContext& context, bool with_modes) {
  Explanation explanation{.with_modes = with_modes};
  ARROW_RETURN_NOT_OK(PlanJob(inserts, context, &explanation));
  return explanation.text;
}

Result<std::string> ExplainQuery(const sql::Query& query, PlanContext& context, bool with_modes) {
  Explanation explanation{.with_modes = with_modes};
  ARROW_RETURN_NOT_OK(PlanSelect(query, context, &explanation));
  return explanation.text;
}

Result<Fields> QueryColumns(const sql::Query& query, PlanContext& context) {
  ARROW_ASSIGN_OR_RAISE(Planning planning, Planning::Make(context));
  planning.opens_tables = false;
  ARROW_ASSIGN_OR_RAISE(const Relation result, BindQuery({planning}, query));
  return FieldsOf(result.columns);
}

Status ResolveTableExpressions(TableDefinition& table, const TableSyntax& syntax,
                               PlanContext& context) {
  ARROW_ASSIGN_OR_RAISE(Planning planning, Planning::Make(context));
  ARROW_ASSIGN_OR_RAISE(const TableExpressions bound,
                        BindTableExpressions(planning, table, syntax));
  for (size_t index = 0; index < table.columns.size(); ++index) {
    table.columns[index].type = bound.columns[index]->type();
  }
  if (table.watermark) table.watermark->type = bound.watermark->type();
  return Status::OK();
}

}  // namespace inlet
