#include "connectors/hudi/source/table_state.h"

#include <algorithm>

#include "base/log.h"
#include "base/text.h"
#include "connectors/hudi/table/options.h"
#include "connectors/hudi/table/write_layout.h"

namespace inlet::hudi::source {
namespace {

Status FillFromDeclaration(const HudiTable& declared, TableConfig* config) {
  if (config->key_fields.empty() && declared.key_fields) config->key_fields = *declared.key_fields;
  if (config->partition_fields.empty() && declared.partition_fields) {
    config->partition_fields = *declared.partition_fields;
  }
  for (const auto& [setting, value] :
       {std::pair{&option::kPrecombineField, &config->ordering_field},
        std::pair{&option::kKeyGeneratorClass, &config->key_generator},
        std::pair{&option::kKeyGeneratorType, &config->key_generator}}) {
    if (!value->empty() || !declared.Sets(*setting)) continue;
    ARROW_ASSIGN_OR_RAISE(*value, declared.options.Get(*setting));
  }
  if (!config->url_encode && declared.Sets(option::kUrlEncode)) {
    ARROW_ASSIGN_OR_RAISE(config->url_encode, declared.options.Get(option::kUrlEncode));
  }
  return Status::OK();
}

}  // namespace

Result<std::optional<TableState>> TableState::Find(const Scan& scan) {
  ARROW_ASSIGN_OR_RAISE(std::optional<Table> table,
                        FindTable(scan.table.storage.get(), scan.table.location));
  if (!table) return std::nullopt;
  TableState state{.table = std::move(*table)};
  ARROW_RETURN_NOT_OK(FillFromDeclaration(scan.table, &state.table.config));
  ARROW_ASSIGN_OR_RAISE(state.timeline, Timeline::Load(state.table));
  ARROW_ASSIGN_OR_RAISE(const std::string schema, ReadTableSchema(state.table, state.timeline));
  if (!schema.empty()) {
    ARROW_ASSIGN_OR_RAISE(state.schema, TableSchema::Parse(schema));
  }
  return state;
}

Result<TableState> TableState::Load(const Scan& scan) {
  ARROW_ASSIGN_OR_RAISE(std::optional<TableState> state, Find(scan));
  if (state) return std::move(*state);
  return ErrorAt(scan.table.options.SpanOf(option::kPath),
                 "there is no Hudi table at {}, the path of table {}: it has no "
                 ".hoodie/hoodie.properties",
                 scan.table.location, scan.table.name.ToString());
}

const Field* TableState::FindColumn(std::string_view name) const {
  if (!schema) return nullptr;
  const auto found = std::ranges::find_if(
      schema->fields(), [&](const Field& column) { return EqualsIgnoreCase(column.name, name); });
  return found == schema->fields().end() ? nullptr : &*found;
}

Status CheckScan(const Scan& scan, const TableState& state) {
  const TableConfig& config = state.table.config;
  const std::string name = scan.table.name.ToString();
  if (!config.has_meta_columns && scan.query >= Query::kIncremental) {
    return Error(
        "table {} cannot be read incrementally or as a stream: it was written with "
        "'hoodie.populate.meta.fields' = 'false', so its rows have no commit time",
        name);
  }
  if (scan.replays && config.type == TableType::kMergeOnRead &&
      PropertyOr(config.properties, kStoredChangelog) == "false") {
    return Error("table {} was written without '{}', so its logs have no old rows; leave it out",
                 name, option::kChangelog.name);
  }
  if (!state.schema) return Status::OK();
  ARROW_RETURN_NOT_OK(WithContext(state.schema->CheckReadable(scan.columns), "table " + name));
  std::vector<std::string> stored;
  for (const Field& column : state.schema->fields()) {
    if (scan.table.FindColumn(column.name) == nullptr) stored.push_back(column.name);
  }
  for (const Field& column : scan.columns) {
    if (IsMetaColumn(column.name) || state.FindColumn(column.name) != nullptr) continue;
    if (config.drops_partition_columns &&
        std::ranges::count(config.partition_fields, column.name) > 0) {
      continue;
    }
    const std::string hint = DidYouMean(column.name, stored);
    // A writer may yet add a column, but one that is close to an undeclared name is misspelt.
    if (!column.type.nullable || !hint.empty()) {
      return Error("table {} stores no column '{}'{}", name, column.name, hint);
    }
    LogWarning("table {} stores no column '{}', so it reads as NULL", name, column.name);
  }
  return Status::OK();
}

}  // namespace inlet::hudi::source
