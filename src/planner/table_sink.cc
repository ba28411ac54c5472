#include "planner/table_sink.h"

#include <algorithm>

#include "base/text.h"
#include "planner/keyed_changes.h"
#include "planner/scanned_table.h"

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
  SinkPlanner(const Planning& planning, const std::vector<BoundInsert>& inserts)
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
    std::vector<Stream> streams;
    for (const BoundInsert& insert : inserts_) {
      ARROW_RETURN_NOT_OK(CheckSharesSink(insert));
      ARROW_ASSIGN_OR_RAISE(streams.emplace_back(),
                            Lower(planning_, graph, *insert.query, batch_mode));
      request_.changelog |= streams.back().changelog();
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
    for (size_t index = 0; index < inserts_.size(); ++index) {
      if (!traits.accepts_changes && !batch_mode)
        ARROW_RETURN_NOT_OK(CheckAppends(inserts_[index]));
      if (traits.records_changes) ARROW_RETURN_NOT_OK(CheckUpserts(streams[index]));
      if (traits.upserts || traits.records_upserts) {
        for (const Chain& chain : streams[index].chains) {
          if (chain.scan) planning_.keyed_feeders[chain.scan->table.get()] |= chain.filters_values;
        }
      }
      if (key_) ARROW_RETURN_NOT_OK(CheckDeletesFindRows(inserts_[index]));
      ARROW_RETURN_NOT_OK(Convert(inserts_[index], streams[index]));
      sources.Add(std::move(streams[index]), {.sink_index = sink_index,
                                              .insert = inserts_[index].index,
                                              .query = inserts_[index].fingerprint,
                                              .partition = PartitionText(inserts_[index]),
                                              .is_repeatable = IsRepeatable(inserts_[index])});
    }
    return SinkPlan{name_, std::move(sink)};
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

  Status CheckAppends(const BoundInsert& insert) const {
    const Node* changing = FindNode(*insert.query, [](const Node& node) {
      const Scan* scan = node.As<Scan>();
      return scan != nullptr ? scan->table->traits.changelog : node.origin.updates;
    });
    if (changing == nullptr) return Status::OK();
    const Scan* scan = changing->As<Scan>();
    return ErrorAt(
        changing->origin.span,
        "table {} is append-only, but in streaming mode {} gives updates and deletes; {}write to "
        "a table that takes changes, such as one with 'format' = 'debezium-json'{}",
        name_, scan != nullptr ? "table " + scan->table->name() : changing->origin.feature,
        FindUnboundedScan(*insert.query) == nullptr
            ? "SET 'execution.runtime-mode' = 'batch' to write the final rows, or "
            : "",
        scan != nullptr && !scan->table->traits.append_option.empty()
            ? fmt::format(", or make each change a row with '{}'",
                          scan->table->traits.append_option)
            : "");
  }

  /// A format of changes without a key can take back a row only by repeating it.
  Status CheckUpserts(const Stream& stream) const {
    if (!first_.table.table.definition.primary_key.empty()) return Status::OK();
    for (const Chain& chain : stream.chains) {
      if (chain.scan && chain.scan->table->repeats_changes) {
        return Error("with '{}', table {} may repeat changes, so {} needs a PRIMARY KEY",
                     kDuplicateChanges.name, chain.scan->table->name(), name_);
      }
      if (!chain.scan || !chain.scan->table->traits.omits_old_rows) continue;
      return Error("table {} gives upserts without their old rows, so {} needs a PRIMARY KEY",
                   chain.scan->table->name(), name_);
    }
    return Status::OK();
  }

  std::vector<int> PositionsOf(const std::vector<std::string>& names) const {
    std::vector<int> positions;
    for (int index = 0; index < std::ssize(request_.columns); ++index) {
      if (std::ranges::count(names, request_.columns[index].name) > 0) positions.push_back(index);
    }
    return positions;
  }

  Status CheckDeletesFindRows(const BoundInsert& insert) const {
    for (const auto* names : {&key_->columns, &key_->scope}) {
      for (const int position : PositionsOf(*names)) {
        const ScannedTable* source = UpsertsWithout(*insert.query, *insert.values[position]);
        if (source == nullptr) continue;
        return Error(
            "table {} gives a delete as its key alone, but {} needs column '{}' to find the row; "
            "make that column from the key{}",
            source->name(), name_, request_.columns[position].name,
            names == &key_->scope ? ", or use a global index" : "");
      }
    }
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

  const Planning& planning_;
  const std::vector<BoundInsert>& inserts_;
  const BoundInsert& first_;
  std::string name_;
  WriteRequest request_;
  std::vector<Type> metadata_types_;
  /// Set if a change stream goes to a sink that replaces rows.
  std::optional<SinkKey> key_;
};

}  // namespace

Result<SinkPlan> PlanSink(const Planning& planning, const std::vector<BoundInsert>& inserts,
                          bool bounded, size_t sink_index, GraphBuilder& graph,
                          JobSources& sources) {
  return Locate(SinkPlanner(planning, inserts).Plan(bounded, sink_index, graph, sources),
                inserts.front().syntax->table.span);
}

}  // namespace inlet::planner
