#include "planner/table_sink.h"

#include <algorithm>

#include "base/log.h"
#include "base/text.h"
#include "operators/changelog/keyed_changes.h"
#include "planner/optimize.h"
#include "planner/scanned_table.h"
#include "planner/streaming/changelog.h"
#include "planner/streaming/insert_streams.h"
#include "planner/streaming/recognize.h"

namespace inlet::planner {
namespace {

constexpr int kMicrosPrecision = 6;

std::string PartitionText(const BoundInsert& insert) {
  std::string text;
  for (const auto& [key, value] : insert.static_partition) {
    text += fmt::format("{}{}={}", text.empty() ? "" : "/", key, value);
  }
  return text;
}

// Text is searched, since the clock's functions are constants by now in a bounded query.
bool IsRepeatable(const BoundInsert& insert) {
  constexpr std::string_view kUnsteady[] = {"CURRENT_", "LOCALTIME",      "NOW", "PROCTIME",
                                            "RAND",     "UNIX_TIMESTAMP", "UUID"};
  const std::string text = ToUpper(insert.fingerprint);
  return std::ranges::none_of(kUnsteady, [&](auto word) { return text.find(word) != text.npos; });
}

class SinkPlanner {
 public:
  SinkPlanner(Planning& planning, std::vector<BoundInsert>& inserts)
      : planning_(planning),
        inserts_(inserts),
        first_(inserts.front()),
        name_(first_.table.table.name.name.ToString()) {}

  Result<SinkPlan> Plan(bool bounded, size_t sink_index, GraphBuilder& graph, JobSources& sources) {
    const bool batch_mode = planning_.functions.batch_mode;
    request_ = {
        .bounded = bounded,
        .batch_mode = batch_mode,
        .overwrite = first_.syntax->overwrite,
        .takes_added_columns = std::ranges::any_of(inserts_, &BoundInsert::takes_added_columns),
        .static_partition = first_.static_partition};
    for (const BoundInsert& insert : inserts_) {
      ARROW_RETURN_NOT_OK(CheckSharesSink(insert));
      request_.changelog |= !batch_mode && !insert.query->stream.mode.is_insert_only();
    }
    ARROW_ASSIGN_OR_RAISE(const Connector* connector,
                          planning_.context.connectors.Find(first_.table.table));
    ARROW_RETURN_NOT_OK(RequestColumns(*connector));
    ARROW_ASSIGN_OR_RAISE(auto sink, connector->MakeSink(first_.table, request_));
    const SinkTraits traits = sink->traits();
    if (request_.overwrite && !traits.overwrites) {
      return Error("connector '{}' does not support INSERT OVERWRITE", connector->name());
    }
    if (request_.changelog && traits.accepts_changes) {
      ARROW_ASSIGN_OR_RAISE(key_, connector->FindSinkKey(first_.table));
    }
    for (BoundInsert& insert : inserts_) {
      if (!traits.accepts_changes && !batch_mode) ARROW_RETURN_NOT_OK(CheckAppends(insert));
      ARROW_RETURN_NOT_OK(FitChangelog(traits, insert));
      NoteNeededChanges(planning_, *insert.query, traits.upserts || traits.records_upserts);
      ARROW_ASSIGN_OR_RAISE(Stream stream, Lower(planning_, graph, *insert.query, batch_mode));
      ARROW_RETURN_NOT_OK(Convert(insert, stream));
      sources.Add(graph.EndQuery(std::move(stream), sink_index),
                  {.sink_index = sink_index,
                   .insert = insert.index,
                   .query = insert.fingerprint,
                   .partition = PartitionText(insert),
                   .is_repeatable = IsRepeatable(insert)});
    }
    return SinkPlan{name_, std::move(sink)};
  }

  bool TakesChanges() {
    const ScopedLogSilence silence;  // Plan warns, and finds any other mistake.
    request_ = {.changelog = true,
                .bounded = FindUnboundedScan(*first_.query) == nullptr,
                .overwrite = first_.syntax->overwrite,
                .static_partition = first_.static_partition};
    const auto connector = planning_.context.connectors.Find(first_.table.table);
    if (!connector.ok() || !RequestColumns(**connector).ok()) return false;
    const auto sink = (*connector)->MakeSink(first_.table, request_);
    return sink.ok() && (*sink)->traits().accepts_changes;
  }

 private:
  /// Checks that the INSERT can share the first one's sink.
  Status CheckSharesSink(const BoundInsert& insert) {
    const auto same_entry = [](const auto& one, const auto& other) {
      return one.first == other.first && one.second.value == other.second.value;
    };
    if (insert.syntax->overwrite != request_.overwrite ||
        !std::ranges::equal(insert.syntax->options.entries(), first_.syntax->options.entries(),
                            same_entry)) {
      return ErrorAt(insert.syntax->table.span,
                     "the INSERTs into {} share one sink, so they must agree in OVERWRITE and in "
                     "their OPTIONS hints",
                     name_);
    }
    if (insert.static_partition != first_.static_partition) request_.static_partition.clear();
    return Status::OK();
  }

  /// Nanoseconds reach only the years 1677 to 2262, so a Hive table gets them only if they are
  /// there.
  Type PhysicalType(size_t index) const {
    Type type = first_.columns[index].type;
    const bool has_nanos = std::ranges::any_of(inserts_, [&](const BoundInsert& insert) {
      return insert.values[index]->type().precision > kMicrosPrecision;
    });
    if (first_.table.table.definition.hive && type.is_timestamp() && !has_nanos) {
      type.precision = std::min(type.precision, kMicrosPrecision);
    }
    return type;
  }

  Status RequestColumns(const Connector& connector) {
    for (size_t index = 0; index < first_.columns.size(); ++index) {
      const Column& column = first_.columns[index];
      if (column.kind == Column::Kind::kPhysical) {
        request_.columns.push_back({column.name, PhysicalType(index)});
        continue;
      }
      ARROW_ASSIGN_OR_RAISE(const MetadataKey key, FindMetadata(connector, first_.table, column));
      if (!key.writable) {
        return Error("metadata '{}' cannot be written; declare column '{}' VIRTUAL", key.key,
                     column.name);
      }
      request_.metadata.push_back(key.key);
      metadata_types_.push_back(key.type);
    }
    return Status::OK();
  }

  static const Node* FindChanges(const Node& query) {
    if (!query.stream.mode.is_insert_only()) return &FindChangingStep(query);
    if (!query.stream.is_bounded || query.stream.has_state) return nullptr;
    return FindNode(query, [](const Node& node) {
      const Scan* scan = node.As<Scan>();
      return scan != nullptr ? scan->table->traits.changelog : node.origin.updates;
    });
  }

  Status CheckAppends(const BoundInsert& insert) const {
    const Node* changing = FindChanges(*insert.query);
    if (changing == nullptr) return Status::OK();
    const Scan* scan = changing->As<Scan>();
    const auto* aggregate = changing->As<Aggregate>();
    const auto is_bound = [&](ColumnId id) {
      return planning_.columns.role(id) == Role::kWindowStart ||
             planning_.columns.role(id) == Role::kWindowEnd;
    };
    const bool lacks_bound =
        aggregate != nullptr && std::ranges::count_if(aggregate->keys, is_bound) == 1;
    return ErrorAt(
        changing->origin.span,
        "table {} is append-only, but in streaming mode {} gives updates and deletes; {}{}write to "
        "a table that takes changes, such as Hudi, upsert-kafka or one with 'format' = "
        "'debezium-json'{}",
        name_, DescribeStep(*changing),
        lacks_bound ? "group by both window_start and window_end, or " : "",
        insert.query->stream.is_bounded
            ? "SET 'execution.runtime-mode' = 'batch' to write the final rows, or "
            : "",
        scan != nullptr && !scan->table->traits.append_option.empty()
            ? fmt::format(", or make each change a row with {}", scan->table->traits.append_option)
            : "");
  }

  std::vector<int> PositionsOf(const std::vector<std::string>& names) const {
    std::vector<int> positions;
    for (int index = 0; index < std::ssize(request_.columns); ++index) {
      if (std::ranges::count(names, request_.columns[index].name) > 0) positions.push_back(index);
    }
    return positions;
  }

  /// Gives the query the steps that make its changes what the sink needs.
  Status FitChangelog(const SinkTraits& traits, BoundInsert& insert) const {
    const std::vector<std::string>& primary_key = first_.table.table.definition.primary_key;
    const std::vector<std::string>& key =
        key_ && !key_->columns.empty() ? key_->columns : primary_key;
    // Where a key is unique only in its partition, a row that moves is another row.
    const std::vector<int> identity =
        Joined(PositionsOf(key), key_ ? PositionsOf(key_->scope) : ColumnIds());
    if (!key.empty()) ARROW_RETURN_NOT_OK(MaterializeIfNeeded(identity, insert));
    // A format of changes without a key can take a row back only by repeating it.
    ChangelogNeed need{.is_final = planning_.functions.batch_mode,
                       .is_exact = traits.records_changes && primary_key.empty(),
                       .wants_old_rows = !traits.records_upserts && !traits.ignores_old_rows,
                       .finds_by_key = (key_ && !key.empty()) || traits.ignores_old_rows};
    for (const int position : identity) {
      need.stable.merge(insert.values[position]->UsedColumns());
    }
    insert.query = Prune(*InferChangelog(planning_, *insert.query, need), insert.values);
    return Status::OK();
  }

  Status MaterializeIfNeeded(const std::vector<int>& key_positions, BoundInsert& insert) const {
    using enum StreamingSettings::Materialize;
    const StreamProperties& stream = insert.query->stream;
    const StreamingSettings::Materialize setting = planning_.streaming.materialize;
    if (stream.is_bounded || stream.mode.is_insert_only() || setting == kNever) return Status::OK();
    PlanBuilder plan(planning_.columns, insert.query);
    Expressions values = insert.values;
    ColumnIds key;
    for (const int position : key_positions) {
      ARROW_ASSIGN_OR_RAISE(ExpressionPtr value,
                            ConvertValue(values[position], position, /*enforces_length=*/false));
      values[position] = plan.Hold(value, insert.columns[position].name);
      key.push_back(values[position]->column());
    }
    const NodePtr keyed = Rederive(planning_, *plan.top());
    if (setting != kAlways && !NeedsMaterializer(*keyed, {key.begin(), key.end()}))
      return Status::OK();
    insert.query = AddMaterializer(planning_, keyed, key, insert.syntax->table.span);
    insert.values = std::move(values);
    return Status::OK();
  }

  Term ConvertValue(const ExpressionPtr& value, size_t index, bool enforces_length) const {
    const size_t physical = request_.columns.size();
    const Type& type = index < physical ? request_.columns[index].type : first_.columns[index].type;
    Term assigned = MakeAssignment(value, type, planning_.functions);
    if (enforces_length && (type.is_string() || type.is_binary())) {
      assigned = planning_.Cast(assigned, type);
    }
    return index < physical ? assigned
                            : planning_.Cast(assigned, metadata_types_[index - physical]);
  }

  /// Gives the stream the sink's columns and types, and enforces their constraints.
  Status Convert(const BoundInsert& insert, Stream& stream) const {
    const Properties& settings = planning_.context.settings;
    ARROW_ASSIGN_OR_RAISE(const std::string on_null, settings.Get(kNotNullEnforcer));
    ARROW_ASSIGN_OR_RAISE(const std::string on_length, settings.Get(kLengthEnforcer));
    NotNullSpec not_null{.table = name_, .drop = on_null == "DROP"};
    Expressions values;
    std::vector<std::string> names;
    for (size_t index = 0; index < insert.columns.size(); ++index) {
      ARROW_ASSIGN_OR_RAISE(values.emplace_back(),
                            ConvertValue(insert.values[index], index, on_length == "TRIM_PAD"));
      values.back() = WithSpan(values.back(), insert.syntax->table.span);
      names.push_back(insert.columns[index].name);
      if (!insert.columns[index].type.nullable) not_null.columns.push_back(static_cast<int>(index));
    }
    ARROW_RETURN_NOT_OK(Project(planning_, stream, values, names, request_.changelog));
    if (key_) stream.Add(MakeDeleteOfOldRows(PositionsOf(key_->columns)));
    if (not_null.columns.empty()) return Status::OK();
    stream.Add(key_ ? MakeNotNullCheckOfNewRows(not_null) : MakeNotNullCheck(not_null));
    return Status::OK();
  }

  Planning& planning_;
  std::vector<BoundInsert>& inserts_;
  const BoundInsert& first_;
  std::string name_;
  WriteRequest request_;
  std::vector<Type> metadata_types_;
  /// Set if a change stream goes to a sink that replaces rows.
  std::optional<SinkKey> key_;
};

}  // namespace

bool SinkTakesChanges(Planning& planning, const BoundInsert& insert) {
  std::vector<BoundInsert> alone = {insert};
  return planning.functions.batch_mode || SinkPlanner(planning, alone).TakesChanges();
}

Result<SinkPlan> PlanSink(Planning& planning, std::vector<BoundInsert>& inserts, bool bounded,
                          size_t sink_index, GraphBuilder& graph, JobSources& sources) {
  return Locate(SinkPlanner(planning, inserts).Plan(bounded, sink_index, graph, sources),
                inserts.front().syntax->table.span);
}

}  // namespace inlet::planner
