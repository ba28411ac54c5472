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
#include "planner/row_order.h"
#include "planner/table_sink.h"

namespace inlet {
namespace {

using namespace planner;

Result<NodePtr> Optimize(Planning& planning, const NodePtr& node, const Expressions& values) {
  ColumnSet needed;
  for (const ExpressionPtr& value : values) needed.merge(value->UsedColumns());
  ARROW_ASSIGN_OR_RAISE(const NodePtr filtered, PushDownFilters(planning, node));
  NodePtr pruned = Prune(*filtered, needed);
  CountScans(planning, *pruned);
  return pruned;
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
                             std::string* explanation) {
  ARROW_ASSIGN_OR_RAISE(Planning planning, Planning::Make(context));
  ARROW_ASSIGN_OR_RAISE(const Relation result, BindQuery({planning}, query));
  const Expressions values = ValuesOf(result.columns);
  ARROW_ASSIGN_OR_RAISE(NodePtr node, Optimize(planning, result.node, values));
  if (explanation != nullptr) *explanation = Explain(planning, "Result", values, *node);

  QueryPlan plan{.columns = FieldsOf(result.columns)};
  const bool bounded = FindUnboundedScan(*node) == nullptr;
  std::optional<int64_t> limit;
  if (!bounded) node = WithoutLimit(node, limit);
  GraphBuilder graph(planning);
  ARROW_ASSIGN_OR_RAISE(Stream stream, Lower(planning, graph, *node, bounded));
  plan.changelog = stream.changelog();
  std::vector<std::string> names;
  for (const Field& field : plan.columns) names.push_back(field.name);
  ARROW_RETURN_NOT_OK(Project(planning, stream, values, names, plan.changelog));
  JobSources sources;
  Branch branch;
  if (limit) branch.via = graph.AddStreamLimit(*limit);
  sources.Add(std::move(stream), branch);
  plan.job.stateful = std::move(graph).Finish();
  ARROW_ASSIGN_OR_RAISE(plan.job.sources, sources.Open(planning, /*with_watermarks=*/false));
  ARROW_RETURN_NOT_OK(MergeSources(plan.job));
  return plan;
}

Result<JobPlan> PlanJob(const std::vector<const sql::Insert*>& inserts, PlanContext& context,
                        std::string* explanation) {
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
    ARROW_ASSIGN_OR_RAISE(insert.query, Optimize(planning, insert.query, insert.values));
    bounded = bounded && FindUnboundedScan(*insert.query) == nullptr;
  }
  for (BoundInsert& insert : bound) {
    const QualifiedName& table = insert.table.table.name;
    if (explanation != nullptr) {
      const std::string verb = insert.syntax->overwrite ? "Overwrite " : "Insert ";
      *explanation += Explain(planning, verb + table.name.ToString(), insert.values, *insert.query);
    }
    const auto [entry, is_new] = sink_of_table.emplace(table, by_sink.size());
    if (is_new) by_sink.emplace_back();
    by_sink[entry->second].push_back(std::move(insert));
  }
  JobPlan job{.takes_added_columns = !planning.evolving_tables.empty()};
  GraphBuilder graph(planning);
  JobSources sources;
  for (const std::vector<BoundInsert>& sharing : by_sink) {
    ARROW_ASSIGN_OR_RAISE(SinkPlan sink,
                          PlanSink(planning, sharing, bounded, job.sinks.size(), graph, sources));
    job.sinks.push_back(std::move(sink));
  }
  job.stateful = std::move(graph).Finish();
  ARROW_ASSIGN_OR_RAISE(job.sources, sources.Open(planning, !planning.functions.batch_mode));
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
                                   PlanContext& context) {
  std::string text;
  ARROW_RETURN_NOT_OK(PlanJob(inserts, context, &text));
  return text;
}

Result<std::string> ExplainQuery(const sql::Query& query, PlanContext& context) {
  std::string text;
  ARROW_RETURN_NOT_OK(PlanSelect(query, context, &text));
  return text;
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
