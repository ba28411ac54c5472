#include "hudi/timeline/table_config.h"

#include <arrow/util/crc32.h>
#include <fmt/ranges.h>

#include "base/text.h"
#include "hudi/timeline/timeline.h"
#include "storage/uri.h"

namespace inlet::hudi {
namespace {

constexpr char kPropertiesFile[] = "hoodie.properties";
constexpr char kBackupFile[] = "hoodie.properties.backup";

namespace key {
constexpr char kName[] = "hoodie.table.name";
constexpr char kDatabase[] = "hoodie.database.name";
constexpr char kType[] = "hoodie.table.type";
constexpr char kVersion[] = "hoodie.table.version";
constexpr char kChecksum[] = "hoodie.table.checksum";
constexpr char kKeyFields[] = "hoodie.table.recordkey.fields";
constexpr char kPartitionFields[] = "hoodie.table.partition.fields";
constexpr char kPrecombine[] = "hoodie.table.precombine.field";
constexpr char kPayload[] = "hoodie.compaction.payload.class";
constexpr char kGenerator[] = "hoodie.table.keygenerator.class";
constexpr char kHiveStyle[] = "hoodie.datasource.write.hive_style_partitioning";
constexpr char kUrlEncode[] = "hoodie.datasource.write.partitionpath.urlencode";
constexpr char kMetaFields[] = "hoodie.populate.meta.fields";
constexpr char kDropsPartitions[] = "hoodie.datasource.write.drop.partition.columns";
constexpr char kZone[] = "hoodie.table.timeline.timezone";
constexpr char kSchema[] = "hoodie.table.create.schema";
constexpr char kBaseFormat[] = "hoodie.table.base.file.format";
constexpr char kArchiveFolder[] = "hoodie.archivelog.folder";
}  // namespace key

std::string TableChecksum(const JavaProperties& properties) {
  const std::string name =
      PropertyOr(properties, key::kDatabase) + "." + PropertyOr(properties, key::kName);
  return std::to_string(arrow::internal::crc32(0, name.data(), name.size()));
}

std::string FormatWithChecksum(JavaProperties properties) {
  std::erase_if(properties, [](const auto& entry) { return entry.second.empty(); });
  properties[key::kChecksum] = TableChecksum(properties);
  return FormatProperties(properties);
}

bool NamesTable(const JavaProperties& properties) {
  return properties.contains(key::kName) && properties.contains(key::kVersion);
}

std::vector<std::string> SplitFieldList(std::string_view list) {
  std::vector<std::string> fields;
  for (const std::string& item : SplitText(list, ',')) {
    // The custom generator's fields are `name:type`.
    const std::string_view name = Trim(std::string_view(item).substr(0, item.find(':')));
    if (!name.empty()) fields.emplace_back(name);
  }
  return fields;
}

// `NON_PARTITION_AVRO` is `NonpartitionedAvroKeyGenerator`.
std::string GeneratorOfType(std::string_view type) {
  constexpr std::pair<std::string_view, std::string_view> kGenerators[] = {
      {"SIMPLE", "Simple"},
      {"COMPLEX", "Complex"},
      {"TIMESTAMP", "TimestampBased"},
      {"CUSTOM", "Custom"},
      {"NON_PARTITION", "Nonpartitioned"}};
  for (const auto& [prefix, name] : kGenerators) {
    if (!type.starts_with(prefix)) continue;
    return fmt::format("org.apache.hudi.keygen.{}{}KeyGenerator", name,
                       type.ends_with("_AVRO") ? "Avro" : "");
  }
  return "";
}

Result<TableConfig> ParseTableConfig(const JavaProperties& properties) {
  const auto text = [&](std::string_view name, std::string_view otherwise = "") {
    return PropertyOr(properties, name, otherwise);
  };
  const auto flag = [&](std::string_view name) -> std::optional<bool> {
    if (text(name).empty()) return std::nullopt;
    return EqualsIgnoreCase(Trim(text(name)), "true");
  };
  const int64_t version = ParseInteger(Trim(text(key::kVersion))).value_or(0);
  if (version < 3 || version > 9) {
    return Error("its table version is {}, and only 3 to 9 are supported",
                 Excerpt(text(key::kVersion, "0")));
  }
  const std::string type = text(key::kType, TableTypeName(TableType::kCopyOnWrite));
  const bool merges = type == TableTypeName(TableType::kMergeOnRead);
  if (!merges && type != TableTypeName(TableType::kCopyOnWrite)) {
    return Error("its table type '{}' is unknown", Excerpt(type));
  }
  if (!EqualsIgnoreCase(text(key::kBaseFormat, "PARQUET"), "PARQUET") ||
      flag("hoodie.table.multiple.base.file.formats.enable") == true) {
    return Error("base files other than Parquet ({}) are not supported", key::kBaseFormat);
  }
  if (!text("hoodie.bootstrap.base.path").empty()) {
    return Error("a bootstrapped table (hoodie.bootstrap.base.path) is not supported");
  }
  if (const std::string format = text("hoodie.table.format", "native"); format != "native") {
    return Error("the table format '{}' (hoodie.table.format) is not supported", Excerpt(format));
  }
  return TableConfig{.name = text(key::kName),
                     .database = text(key::kDatabase),
                     .type = merges ? TableType::kMergeOnRead : TableType::kCopyOnWrite,
                     .version = static_cast<int>(version),
                     .key_fields = SplitFieldList(text(key::kKeyFields)),
                     .partition_fields = SplitFieldList(text(key::kPartitionFields)),
                     .ordering_field = text("hoodie.table.ordering.fields", text(key::kPrecombine)),
                     .payload_class = text(key::kPayload),
                     .key_generator = text(key::kGenerator,
                                           GeneratorOfType(text("hoodie.table.keygenerator.type"))),
                     .merge_mode = text("hoodie.record.merge.mode"),
                     .hive_style = flag(key::kHiveStyle),
                     .url_encode = flag(key::kUrlEncode),
                     .has_meta_columns = flag(key::kMetaFields).value_or(true),
                     .drops_partition_columns = flag(key::kDropsPartitions).value_or(false),
                     .utc_timeline = EqualsIgnoreCase(text(key::kZone), "UTC"),
                     .create_schema = text(key::kSchema),
                     .properties = properties};
}

JavaProperties NewTableProperties(const TableConfig& config) {
  JavaProperties properties = {
      {key::kName, config.name},
      {key::kDatabase, config.database},
      {key::kType, std::string(TableTypeName(config.type))},
      {key::kVersion, std::to_string(config.version)},
      {"hoodie.timeline.layout.version", "1"},
      {key::kKeyFields, fmt::to_string(fmt::join(config.key_fields, ","))},
      {key::kPartitionFields, fmt::to_string(fmt::join(config.partition_fields, ","))},
      {key::kPrecombine, config.ordering_field},
      {key::kPayload, config.payload_class},
      {key::kGenerator, config.key_generator},
      {key::kHiveStyle, fmt::to_string(config.hive_style.value_or(false))},
      {key::kUrlEncode, fmt::to_string(config.url_encode.value_or(false))},
      {key::kMetaFields, fmt::to_string(config.has_meta_columns)},
      {key::kDropsPartitions, fmt::to_string(config.drops_partition_columns)},
      {key::kZone, config.utc_timeline ? "UTC" : ""},
      {key::kSchema, config.create_schema},
      {key::kBaseFormat, "PARQUET"},
      {key::kArchiveFolder, "archived"}};
  properties.insert(config.properties.begin(), config.properties.end());
  return properties;
}

Result<JavaProperties> ReadPropertiesFile(const Table& table, std::string_view name) {
  ARROW_ASSIGN_OR_RAISE(const auto text, table.storage->Read(table.MetaUri(name)));
  return ParseProperties(text.value_or(""));
}

// Empty if there are none. While there is a backup either version will do, but one may be cut
// short, and the checksum covers only the table's name.
Result<JavaProperties> ReadTableProperties(const Table& table) {
  ARROW_ASSIGN_OR_RAISE(JavaProperties current, ReadPropertiesFile(table, kPropertiesFile));
  ARROW_ASSIGN_OR_RAISE(JavaProperties backup, ReadPropertiesFile(table, kBackupFile));
  if (NamesTable(backup) && (!NamesTable(current) ||
                             FormatProperties(backup).size() > FormatProperties(current).size())) {
    return backup;
  }
  if (NamesTable(current)) return current;
  // An update may have ended between the two reads.
  return ReadPropertiesFile(table, kPropertiesFile);
}

}  // namespace

std::string_view TableTypeName(TableType type) {
  return type == TableType::kCopyOnWrite ? "COPY_ON_WRITE" : "MERGE_ON_READ";
}

std::string Table::MetaUri(std::string_view name) const {
  return JoinUri(JoinUri(uri, ".hoodie"), name);
}

std::string Table::PartitionUri(std::string_view partition) const {
  return partition.empty() ? uri : JoinUri(uri, partition);
}

std::string Table::FileUri(std::string_view partition, std::string_view name) const {
  return JoinUri(PartitionUri(partition), name);
}

std::string Table::TimelineUri() const {
  if (!has_layout_2()) return JoinUri(uri, ".hoodie");
  return MetaUri(PropertyOr(config.properties, "hoodie.timeline.path", "timeline"));
}

std::string Table::InstantUri(const Instant& instant) const {
  return JoinUri(TimelineUri(), instant.FileName());
}

std::string Table::ArchiveUri() const {
  const char* folder = has_layout_2() ? "hoodie.timeline.history.path" : key::kArchiveFolder;
  return JoinUri(TimelineUri(),
                 PropertyOr(config.properties, folder, has_layout_2() ? "history" : "archived"));
}

Status Table::DeleteChecksum(const std::string& file_uri) const {
  const std::string_view scheme = SplitUri(file_uri).scheme;
  if (!scheme.empty() && scheme != "file") return Status::OK();
  return storage->Delete(JoinUri(ParentUri(file_uri), fmt::format(".{}.crc", BaseName(file_uri))));
}

Status Table::DeleteFile(const std::string& file_uri) const {
  ARROW_RETURN_NOT_OK(DeleteChecksum(file_uri));
  return storage->Delete(file_uri);
}

Result<std::optional<Table>> FindTable(Storage* storage, const std::string& uri) {
  Table table{.storage = storage, .uri = uri};
  ARROW_ASSIGN_OR_RAISE(JavaProperties properties, ReadTableProperties(table));
  if (properties.empty()) {
    // A crash while the table was created may have left an empty file, but no instant.
    ARROW_ASSIGN_OR_RAISE(const std::vector<Instant> instants, ListInstantFiles(table));
    ARROW_ASSIGN_OR_RAISE(const auto layout_2, storage->List(table.MetaUri("timeline")));
    if (instants.empty() && layout_2.empty()) return std::nullopt;
    ARROW_ASSIGN_OR_RAISE(properties, ReadTableProperties(table));
  }
  if (!properties.contains(key::kName)) {
    return Error("'{}' is missing or damaged, and has no backup; restore it",
                 table.MetaUri(kPropertiesFile));
  }
  ARROW_RETURN_NOT_OK(WithContext(ParseTableConfig(properties).Value(&table.config),
                                  fmt::format("cannot open the Hudi table at '{}'", uri)));
  return table;
}

Result<Table> OpenTable(Storage* storage, const std::string& uri) {
  ARROW_ASSIGN_OR_RAISE(std::optional<Table> table, FindTable(storage, uri));
  if (table) return std::move(*table);
  return Error("there is no Hudi table at '{}': it has no .hoodie/{}; check 'path'", uri,
               kPropertiesFile);
}

Result<Table> CreateTable(Storage* storage, const std::string& uri, const TableConfig& config) {
  ARROW_ASSIGN_OR_RAISE(std::optional<Table> existing, FindTable(storage, uri));
  if (existing) return std::move(*existing);
  if (config.version != 3 && config.version != 6) {
    return Error("a new Hudi table has version 6 or 3, not {}", config.version);
  }
  if (config.name.empty()) return Error("a new Hudi table needs a name");
  const Table table{.storage = storage, .uri = uri, .config = config};
  for (const std::string& folder :
       {table.MetaUri(".temp"), table.MetaUri(".aux"), table.ArchiveUri()}) {
    ARROW_RETURN_NOT_OK(storage->MakeDirectory(folder));
  }
  const std::string file = table.MetaUri(kPropertiesFile);
  ARROW_ASSIGN_OR_RAISE(const auto torn, storage->Read(file));
  if (torn && ParseProperties(*torn).empty()) ARROW_RETURN_NOT_OK(table.DeleteFile(file));
  ARROW_RETURN_NOT_OK(storage->WriteIfAbsent(file, FormatWithChecksum(NewTableProperties(config))));
  return OpenTable(storage, uri);
}

Status UpdateProperties(const JavaProperties& changes, Table* table) {
  Storage& storage = *table->storage;
  const std::string file = table->MetaUri(kPropertiesFile);
  const std::string backup = table->MetaUri(kBackupFile);
  const auto rewrite = [&](const std::string& target, const JavaProperties& properties) -> Status {
    ARROW_RETURN_NOT_OK(table->DeleteFile(target));
    return storage.WriteIfAbsent(target, FormatWithChecksum(properties)).status();
  };

  ARROW_ASSIGN_OR_RAISE(JavaProperties properties, ReadTableProperties(*table));
  if (!NamesTable(properties)) return Error("'{}' is missing or damaged; restore it", file);
  ARROW_ASSIGN_OR_RAISE(const JavaProperties in_place, ReadPropertiesFile(*table, kPropertiesFile));
  if (in_place != properties) ARROW_RETURN_NOT_OK(rewrite(file, properties));
  if (!changes.empty()) {
    ARROW_RETURN_NOT_OK(rewrite(backup, properties));
    for (const auto& [name, value] : changes) properties[name] = value;
    ARROW_RETURN_NOT_OK(rewrite(file, properties));
  }
  ARROW_RETURN_NOT_OK(table->DeleteFile(backup));
  return OpenTable(&storage, table->uri).Value(table);
}

}  // namespace inlet::hudi
