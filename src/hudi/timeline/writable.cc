// Which existing tables can be written safely.
#include <algorithm>

#include "base/text.h"
#include "hudi/timeline/table_config.h"

namespace inlet::hudi {
namespace {

bool IsClassAmong(std::string_view full_name, std::initializer_list<std::string_view> names) {
  return full_name.empty() ||
         (full_name.starts_with("org.apache.") &&
          std::ranges::count(names, full_name.substr(full_name.rfind('.') + 1)) > 0);
}

// "" if there is none.
std::string UnwritableSetting(const TableConfig& config) {
  constexpr std::string_view kDefaultMerger = "eeb8d96f-b1e4-49fd-bbf8-28ac514178e5";
  const auto is_on = [&](std::string_view name) {
    return EqualsIgnoreCase(PropertyOr(config.properties, name), "true");
  };
  if (config.version > 6) {
    return fmt::format("has table version {}, and only 3 to 6 can be written", config.version);
  }
  if (PropertyOr(config.properties, "hoodie.timeline.layout.version") != "1") {
    return "does not have timeline layout 1 (hoodie.timeline.layout.version)";
  }
  if (!config.has_meta_columns) return "has no meta columns (hoodie.populate.meta.fields)";
  if (config.drops_partition_columns) {
    return "leaves the partition columns out of its files "
           "(hoodie.datasource.write.drop.partition.columns)";
  }
  if (is_on("hoodie.table.cdc.enabled")) return "keeps CDC logs (hoodie.table.cdc.enabled)";
  if (!IsClassAmong(config.key_generator,
                    {"SimpleKeyGenerator", "SimpleAvroKeyGenerator", "ComplexKeyGenerator",
                     "ComplexAvroKeyGenerator", "NonpartitionedKeyGenerator",
                     "NonpartitionedAvroKeyGenerator", "TimestampBasedKeyGenerator",
                     "TimestampBasedAvroKeyGenerator", "SqlKeyGenerator"})) {
    return fmt::format("has the key generator '{}'", Excerpt(config.key_generator));
  }
  // Readers apply these two only to logs.
  if (config.type == TableType::kCopyOnWrite) return "";
  if (!IsClassAmong(config.payload_class, {"OverwriteWithLatestAvroPayload", "EventTimeAvroPayload",
                                           "DefaultHoodieRecordPayload"})) {
    return fmt::format("has the payload class '{}'", Excerpt(config.payload_class));
  }
  if (PropertyOr(config.properties, "hoodie.compaction.record.merger.strategy", kDefaultMerger) !=
      kDefaultMerger) {
    return "has its own record merger (hoodie.compaction.record.merger.strategy)";
  }
  return "";
}

Result<std::string> UnwritableFeature(const Table& table) {
  constexpr std::pair<std::string_view, std::string_view> kFolders[] = {
      {".schema", "tracks its columns by id (hoodie.schema.on.read.enable)"},
      {".bucket_index/consistent_hashing_metadata", "has a consistent-hashing bucket index"}};
  if (std::string setting = UnwritableSetting(table.config); !setting.empty()) return setting;
  for (const auto& [folder, feature] : kFolders) {
    ARROW_ASSIGN_OR_RAISE(const auto files, table.storage->List(table.MetaUri(folder)));
    if (!files.empty()) return std::string(feature);
  }
  return std::string();
}

}  // namespace

Status CheckWritable(const Table& table) {
  ARROW_ASSIGN_OR_RAISE(const std::string feature, UnwritableFeature(table));
  if (feature.empty()) return Status::OK();
  return Error("cannot write the Hudi table at '{}': it {}; write to a new table instead",
               table.uri, feature);
}

}  // namespace inlet::hudi
