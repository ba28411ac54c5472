#include "planner/scanned_table.h"

#include <arrow/api.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.h"
#include "planner/layout.h"
#include "planner/row_fields.h"
#include "planner/scan_conditions.h"

namespace inlet::planner {
namespace {

constexpr int kRowKindPosition = -1;

ExpressionPtr RowKindColumn() {
  return MakeColumn(kRowKindPosition, Type::Of(TypeId::kTinyInt), std::string(kRowKindColumn));
}

Result<PartitionFilter> MakePartitionFilter(const Planning& planning,
                                            const std::vector<const Scan*>& scans) {
  std::vector<Term> wanted;
  for (const Scan* scan : scans) {
    if (scan->partition_conditions.empty()) return PartitionFilter();
    wanted.push_back(planning.All(scan->partition_conditions));
  }
  const ScannedTable& table = *scans.front()->table;
  ARROW_ASSIGN_OR_RAISE(ExpressionPtr condition,
                        wanted.size() == 1 ? wanted[0] : planning.Call("OR", wanted));
  ARROW_ASSIGN_OR_RAISE(condition, planning.Call("IS TRUE", {condition}));
  ARROW_ASSIGN_OR_RAISE(condition,
                        Layout(table.PositionsOf(table.definition().partition_keys))(condition));
  return PartitionFilter([condition](const BatchPtr& partitions) -> Result<ArrayPtr> {
    Result<ArrayPtr> mask = condition->Evaluate(*partitions);
    if (mask.ok()) return mask;
    // Another condition may keep every row of the offending partition from this one.
    return arrow::MakeArrayFromScalar(arrow::BooleanScalar(true), partitions->num_rows());
  });
}

/// Asks for what the values are made from. Gives the positions in the source's order.
Result<ColumnIds> RequestColumns(const ScannedTable& table, Expressions& values,
                                 ScanRequest& request) {
  std::map<int, Type> narrowed;
  if (table.traits.reads_parts_of_rows) ARROW_RETURN_NOT_OK(NarrowRows(values).Value(&narrowed));
  ColumnSet stored;
  for (const ExpressionPtr& value : values) stored.merge(value->UsedColumns());
  ColumnIds physical;
  ColumnIds metadata;
  for (const int position : stored) {
    const Column& column = table.definition().columns[position];
    if (column.kind == Column::Kind::kPhysical) {
      physical.push_back(position);
      request.columns.push_back(
          {column.name, narrowed.try_emplace(position, column.type).first->second});
    } else {
      metadata.push_back(position);
      request.metadata.push_back(column.metadata_key);
    }
  }
  physical.insert(physical.end(), metadata.begin(), metadata.end());
  physical.push_back(kRowKindPosition);
  return physical;
}

ExpressionPtr EventTimeOf(const ScannedTable& table) {
  const int position = table.PositionsOf({table.definition().watermark->column})[0];
  return MakeColumn(position, table.expressions.columns[position]->type(), "");
}

Result<WatermarkEmission> ChooseEmission(const Planning& planning, const ScannedTable& table,
                                         WatermarkUse use) {
  ARROW_ASSIGN_OR_RAISE(const std::string strategy, table.definition().options.Get(kEmitStrategy));
  if (use != WatermarkUse::kForOperators || !table.expressions.watermark ||
      strategy != "on-event") {
    return WatermarkEmission::kPeriodic;
  }
  return planning.reads_watermarks ? WatermarkEmission::kAfterEveryRow
                                   : WatermarkEmission::kBeforeLateRows;
}

Status AddWatermark(const ScannedTable& table, const ColumnIds& held, SourceNode& node) {
  Expressions times = {table.expressions.watermark};
  if (node.emission != WatermarkEmission::kPeriodic) times.push_back(EventTimeOf(table));
  ARROW_ASSIGN_OR_RAISE(node.watermark, Layout(held).Project(times));
  node.watermark_is_instant = times[0]->type().id == TypeId::kTimestampLtz;
  return Status::OK();
}

Result<std::optional<WatermarkAlignment>> FindAlignment(const ScannedTable& table) {
  const Properties& options = table.definition().options;
  ARROW_ASSIGN_OR_RAISE(const auto group, options.Find(kAlignmentGroup));
  ARROW_ASSIGN_OR_RAISE(const auto drift, options.Find(kAlignmentDrift));
  if (group && drift) return WatermarkAlignment{*group, *drift};
  if (!group && !drift) return std::nullopt;
  return ErrorAt(group ? options.SpanOf(kAlignmentGroup) : options.SpanOf(kAlignmentDrift),
                 "watermark alignment needs both '{}' and '{}'", kAlignmentGroup.name,
                 kAlignmentDrift.name);
}

void FindKey(ScannedTable& table) {
  TableDefinition& definition = table.context.table.definition;
  if (!table.traits.key) table.traits.key = {.columns = definition.primary_key};
  const SourceKey& key = *table.traits.key;
  table.key = table.PositionsOf(key.columns);
  if (key.columns.empty() || key.scope_metadata.empty()) return;
  table.key.push_back(static_cast<int>(definition.columns.size()));
  definition.columns.push_back({.name = key.scope_metadata,
                                .type = Type::String(),
                                .kind = Column::Kind::kMetadata,
                                .metadata_key = key.scope_metadata});
  table.expressions.columns.push_back(
      MakeColumn(table.key.back(), Type::String(), key.scope_metadata));
  ++table.added_columns;
}

Status NoteRepeatedChanges(const Properties& settings, ScannedTable& table) {
  ARROW_ASSIGN_OR_RAISE(const bool expected, settings.Get(kDuplicateChanges));
  table.repeats_changes = expected && table.traits.may_repeat_changes;
  if (!table.repeats_changes || !table.key.empty()) return Status::OK();
  return Error("with '{}', table {} needs a PRIMARY KEY", kDuplicateChanges.name, table.name());
}

}  // namespace

std::vector<int> ScannedTable::PositionsOf(const std::vector<std::string>& names) const {
  const std::vector<Column>& columns = definition().columns;
  std::vector<int> positions;
  for (const std::string& name : names) {
    positions.push_back(
        static_cast<int>(std::ranges::find(columns, name, &Column::name) - columns.begin()));
  }
  return positions;
}

Result<TableContext> MakeTableContext(const Planning& planning, ResolvedTable table,
                                      const Properties& hints) {
  Properties& options = table.definition.options;
  options.Merge(hints);
  // A Hive table has no option that logs in.
  if (planning.opens_tables && !table.definition.hive) {
    ARROW_ASSIGN_OR_RAISE(options,
                          planning.context.catalogs.secrets().Fill(table.name.ToString(), options));
  }
  return TableContext{.table = std::move(table),
                      .settings = planning.context.settings,
                      .zone = planning.functions.zone,
                      .storage = planning.context.storage,
                      .batch_mode = planning.functions.batch_mode};
}

Result<MetadataKey> FindMetadata(const Connector& connector, const TableContext& context,
                                 const Column& column) {
  ARROW_ASSIGN_OR_RAISE(const std::vector<MetadataKey> keys, connector.ListMetadata(context));
  std::vector<std::string> names;
  for (const MetadataKey& key : keys) {
    if (key.key == column.metadata_key) return key;
    names.push_back(key.key);
  }
  return Error("column '{}' asks for metadata '{}', but connector '{}' has {}{}", column.name,
               column.metadata_key, connector.name(),
               names.empty() ? "none" : fmt::format("only {}", fmt::join(names, ", ")),
               DidYouMean(column.metadata_key, names));
}

Status ConnectTable(const Planning& planning, ScannedTable& table) {
  ARROW_ASSIGN_OR_RAISE(table.connector, planning.context.connectors.Find(table.context.table));
  if (table.is_looked_up) {
    table.traits.bounded = true;
  } else {
    ARROW_ASSIGN_OR_RAISE(table.traits, table.connector->DescribeSource(table.context));
  }
  FindKey(table);
  ARROW_RETURN_NOT_OK(NoteRepeatedChanges(planning.context.settings, table));
  if (planning.functions.batch_mode && !table.traits.bounded) {
    return Error(
        "table {} never ends, so it cannot be read in batch mode; SET "
        "'execution.runtime-mode' = 'streaming', or give the table an end",
        table.name());
  }
  Expressions stored = table.expressions.columns;
  for (int position = 0; position < std::ssize(stored); ++position) {
    const Column& column = table.definition().columns[position];
    if (column.kind != Column::Kind::kMetadata) continue;
    ARROW_ASSIGN_OR_RAISE(const MetadataKey key,
                          FindMetadata(*table.connector, table.context, column));
    const Term value = planning.Cast(MakeColumn(position, key.type, key.key), column.type);
    ARROW_RETURN_NOT_OK(WithContext(value.status(), fmt::format("column '{}'", column.name)));
    stored[position] = *value;
  }
  for (const ExpressionPtr& value : table.expressions.columns) {
    ARROW_ASSIGN_OR_RAISE(
        table.from_source.emplace_back(),
        ReplaceColumns(value, [&](const Expression& column) { return stored[column.column()]; }));
  }
  return Status::OK();
}

Result<ColumnIds> RequestScans(const Planning& planning, const std::vector<const Scan*>& scans,
                               Expressions& values, ScanRequest& request) {
  ARROW_ASSIGN_OR_RAISE(request.partition_filter, MakePartitionFilter(planning, scans));
  request.condition = MakeScanCondition(planning, scans);
  return RequestColumns(*scans.front()->table, values, request);
}

Result<SourcePlan> OpenScans(const Planning& planning, const std::vector<const Scan*>& scans,
                             WatermarkUse use) {
  const ScannedTable& table = *scans.front()->table;
  const bool with_watermark = use != WatermarkUse::kNone && table.expressions.watermark;
  ColumnSet wanted = with_watermark ? table.expressions.watermark->UsedColumns() : ColumnSet();
  ARROW_ASSIGN_OR_RAISE(const WatermarkEmission emission, ChooseEmission(planning, table, use));
  if (emission != WatermarkEmission::kPeriodic) wanted.insert(EventTimeOf(table)->column());
  for (const Scan* scan : scans) wanted.insert(scan->positions.begin(), scan->positions.end());

  ScanRequest request{.takes_added_columns = planning.evolving_tables.contains(&table),
                      .only_inserts = table.only_inserts,
                      .needs_deletes = planning.needing_deletes.contains(&table),
                      .needs_updates = planning.needing_updates.contains(&table)};
  ColumnIds held(wanted.begin(), wanted.end());
  Expressions values;
  for (const int position : held) values.push_back(table.from_source[position]);
  ARROW_ASSIGN_OR_RAISE(const ColumnIds given, RequestScans(planning, scans, values, request));
  SourcePlan plan{.node = {.table = table.name(), .emission = emission}};
  ARROW_ASSIGN_OR_RAISE(plan.node.source, table.connector->MakeSource(table.context, request));
  ARROW_ASSIGN_OR_RAISE(plan.node.idle_timeout, table.definition().options.Find(kScanIdleTimeout));

  if (table.traits.changelog) {
    held.push_back(kRowKindPosition);
    values.push_back(RowKindColumn());
  }
  ARROW_ASSIGN_OR_RAISE(plan.node.prelude.emplace_back(), Layout(given).Project(values));
  if (with_watermark) ARROW_RETURN_NOT_OK(AddWatermark(table, held, plan.node));
  if (with_watermark && use == WatermarkUse::kForOperators) {
    ARROW_ASSIGN_OR_RAISE(plan.node.alignment, FindAlignment(table));
  }
  for (const Scan* scan : scans) {
    ARROW_ASSIGN_OR_RAISE(plan.branches.emplace_back().transforms.emplace_back(),
                          PickColumns(table, held, scan->positions, table.traits.changelog));
  }
  return plan;
}

Result<TransformPtr> PickColumns(const ScannedTable& table, const ColumnIds& held,
                                 const std::vector<int>& positions, bool with_kind) {
  Expressions values;
  for (const int position : positions) {
    values.push_back(MakeColumn(position, table.expressions.columns[position]->type(), ""));
  }
  if (with_kind) values.push_back(RowKindColumn());
  return Layout(held).Project(values);
}

}  // namespace inlet::planner
