#include "hudi/read/merge_rule.h"

#include <algorithm>
#include <optional>

#include "base/text.h"
#include "hudi/timeline/table_config.h"

namespace inlet::hudi {
namespace {

constexpr std::string_view kPayloadPackage = "org.apache.hudi.common.model.";
/// Hudi's ids of its own mergers: by ordering value, by arrival, and by the payload class.
constexpr std::string_view kEventTimeStrategy = "eeb8d96f-b1e4-49fd-bbf8-28ac514178e5";
constexpr std::string_view kCommitTimeStrategy = "ce9acb64-bde0-424c-9b91-f6ebba25356d";
constexpr std::string_view kPayloadStrategy = "00000000-0000-0000-0000-000000000000";

enum class Ordering { kNone, kLogsOnly, kAll };

Status CannotMerge(const TableConfig& config, std::string_view what, std::string_view value) {
  return Error(
      "the logs of Hudi table '{}' cannot be merged: {} '{}' is not supported; its base files can "
      "be read with 'hoodie.datasource.query.type' = 'read_optimized'",
      Excerpt(config.name), what, Excerpt(value));
}

Status CheckMerger(const TableConfig& config) {
  for (const char* key :
       {"hoodie.record.merge.strategy.id", "hoodie.compaction.record.merger.strategy"}) {
    const std::string id = PropertyOr(config.properties, key);
    if (id.empty() || id == kEventTimeStrategy || id == kCommitTimeStrategy) continue;
    if (id != kPayloadStrategy) return CannotMerge(config, "the record merger", id);
  }
  const std::string partial = PropertyOr(config.properties, "hoodie.table.partial.update.mode");
  if (!partial.empty() && partial != "NONE") {
    return CannotMerge(config, "the partial update mode", partial);
  }
  const std::string marker =
      PropertyOr(config.properties, "hoodie.record.merge.property.hoodie.payload.delete.field");
  return marker.empty() ? Status::OK() : CannotMerge(config, "the delete marker column", marker);
}

Result<Ordering> FindOrdering(const TableConfig& config) {
  if (config.merge_mode == "COMMIT_TIME_ORDERING") return Ordering::kNone;
  if (config.merge_mode == "EVENT_TIME_ORDERING") return Ordering::kAll;
  std::string_view payload = config.payload_class;
  if (payload.starts_with(kPayloadPackage)) payload.remove_prefix(kPayloadPackage.size());
  if (payload == "EventTimeAvroPayload" || payload == "DefaultHoodieRecordPayload") {
    return Ordering::kAll;
  }
  if (payload.empty() && !config.merge_mode.empty()) {
    return CannotMerge(config, "the merge mode", config.merge_mode);
  }
  if (payload.empty() || payload == "OverwriteWithLatestAvroPayload") return Ordering::kLogsOnly;
  return CannotMerge(config, "the payload class", config.payload_class);
}

/// The column at a path with dots, named by that path as the table spells it.
std::optional<Field> FindByPath(const Fields& columns, std::string_view path) {
  const size_t dot = path.find('.');
  const auto found = std::ranges::find_if(columns, [&](const Field& column) {
    return EqualsIgnoreCase(column.name, path.substr(0, dot));
  });
  if (found == columns.end()) return std::nullopt;
  if (dot == std::string_view::npos) return *found;
  if (found->type.id != TypeId::kRow) return std::nullopt;
  std::optional<Field> inner = FindByPath(found->type.fields, path.substr(dot + 1));
  if (inner) inner->name = found->name + "." + inner->name;
  return inner;
}

Result<Fields> FindOrderingColumns(const TableConfig& config, const Fields& columns) {
  Fields ordering;
  if (config.ordering_field.empty()) return ordering;
  for (const std::string& name : SplitText(config.ordering_field, ',')) {
    // Flink records its default, `ts`, even for a table without such a column.
    const std::optional<Field> column = FindByPath(columns, Trim(name));
    if (!column) continue;
    if (column->type.is_nested()) {
      return CannotMerge(config, "an ordering column of type", column->type.ToString());
    }
    ordering.push_back(*column);
  }
  return ordering;
}

Result<Field> FindVirtualKey(const TableConfig& config, const Fields& columns) {
  const std::string names = fmt::to_string(fmt::join(config.key_fields, ","));
  const std::optional<Field> key = FindByPath(columns, names);
  if (!key || key->type.is_nested()) {
    return CannotMerge(config, "without meta columns, the record key", names);
  }
  return *key;
}

}  // namespace

Result<MergeRule> MergeRule::ForTable(const TableConfig& config, const Fields& columns) {
  ARROW_RETURN_NOT_OK(CheckMerger(config));
  ARROW_ASSIGN_OR_RAISE(const Ordering ordering, FindOrdering(config));
  MergeRule rule;
  rule.orders_against_base = ordering == Ordering::kAll;
  rule.deletes_compete = config.version >= 8;
  if (ordering != Ordering::kNone) {
    ARROW_ASSIGN_OR_RAISE(rule.ordering, FindOrderingColumns(config, columns));
  }
  const auto flag = std::ranges::find(columns, kDeletedFlagColumn, &Field::name);
  rule.has_deleted_flag = flag != columns.end() && flag->type.id == TypeId::kBoolean;
  if (!config.has_meta_columns) {
    ARROW_ASSIGN_OR_RAISE(rule.key, FindVirtualKey(config, columns));
  }
  return rule;
}

}  // namespace inlet::hudi
