#include "connectors/hudi/sync/sync_options.h"

#include <fmt/ranges.h>

#include "base/log.h"
#include "base/text.h"
#include "catalog/names.h"

namespace inlet::hudi {

const Option<bool> kHiveSyncEnabled{
    {.name = "hive_sync.enabled",
     .old_names = {"hive_sync.enable"},
     .default_value = "false",
     .help = "Whether the table and its partitions are registered in a Hive metastore."}};
const Option<std::string> kHiveSyncTable{
    {.name = "hive_sync.table", .help = "The name in Hive. Without it, the table's own."}};

namespace {

using Extractor = HiveSyncSettings::Extractor;
using Strategy = HiveSyncSettings::Strategy;

const Option<std::string> kSyncDatabase{
    {.name = "hive_sync.db", .help = "The database in Hive. Without it, the table's own."}};
const Option<std::string> kSyncMode{{.name = "hive_sync.mode",
                                     .default_value = "hms",
                                     .choices = {"hms", "jdbc", "hiveql"},
                                     .help = "All are served through the metastore."}};
const Option<std::string> kSyncUris{
    {.name = "hive_sync.metastore.uris",
     .old_names = {"hadoop.hive.metastore.uris"},
     .help = "One or more `thrift://host:port`. Without it: `hive_sync.conf.dir`, the metastore "
             "of the table's catalog, HIVE_CONF_DIR, HIVE_HOME."}};
const Option<std::string> kSyncConfDir{
    {.name = "hive_sync.conf.dir", .help = "The directory of hive-site.xml."}};
const Option<bool> kSyncCreateDatabase{{.name = "hive_sync.auto_create_db",
                                        .default_value = "true",
                                        .help = "Whether a missing database is created."}};
const Option<std::string> kSyncStrategy{
    {.name = "hive_sync.table.strategy",
     .default_value = "ALL",
     .choices = {"ALL", "RO", "RT"},
     .help = "For merge-on-read: both `_ro` and `_rt`, or one of them, without its suffix."}};
const Option<bool> kSyncSkipRoSuffix{{.name = "hive_sync.skip_ro_suffix",
                                      .default_value = "false",
                                      .help = "Whether the read-optimised table has no `_ro`."}};
const Option<bool> kSyncSnapshotUnderName{
    {.name = "hoodie.meta.sync.sync_snapshot_with_table_name",
     .default_value = "false",
     .help = "Whether the name without a suffix is a real-time table too."}};
const Option<bool> kSyncTimestamps{
    {.name = "hive_sync.support_timestamp",
     .default_value = "true",
     .help = "Whether a timestamp is one in Hive, rather than a BIGINT."}};
const Option<std::string> kSyncPartitionFields{
    {.name = "hive_sync.partition_fields",
     .help = "Hive's partition keys. Without it, the table's partition fields."}};
const Option<std::string> kSyncExtractor{
    {.name = "hive_sync.partition_extractor_class",
     .help = "One of Hudi's classes that turn a partition's path into Hive's values."}};
const Option<std::string> kSyncTableProperties{
    {.name = "hive_sync.table_properties", .help = "Lines of `key=value` for the Hive table."}};
const Option<std::string> kSyncSerdeProperties{
    {.name = "hive_sync.serde_properties", .help = "Lines of `key=value` for its SerDe."}};
const Option<bool> kSyncIgnoreErrors{{.name = "hive_sync.ignore_exceptions",
                                      .default_value = "false",
                                      .help = "Whether a failed sync is only a warning."}};
const Option<std::string> kSyncFileFormat{{.name = "hive_sync.file_format",
                                           .default_value = "PARQUET",
                                           .choices = {"PARQUET"},
                                           .help = "The format of the base files."}};
const Option<std::string> kSyncJdbcUrl{
    {.name = "hive_sync.jdbc_url", .help = "No effect: HiveServer2 is not used."}};
const Option<bool> kSyncUseJdbc{{.name = "hive_sync.use_jdbc", .help = "No effect, likewise."}};
const Option<std::string> kSyncUser{{.name = "hive_sync.username", .help = "No effect, likewise."}};
const Option<std::string> kSyncPassword{
    {.name = "hive_sync.password", .help = "No effect, likewise."}};
const Option<bool> kSyncAssumeDates{{.name = "hive_sync.assume_date_partitioning",
                                     .help = "No effect: partitions are found at any depth."}};

// Scripts often spell an option that they do not use as ''.
std::string TextOr(const Properties& options, const OptionSpec& option,
                   const std::string& otherwise = {}) {
  const auto* entry = options.FindEntry(option);
  return entry == nullptr || Trim(entry->value).empty() ? otherwise
                                                        : std::string(Trim(entry->value));
}

// Gives where the address comes from.
Result<std::string> FindMetastore(const ResolvedTable& table, HiveSyncSettings& settings) {
  const Properties& options = table.definition.options;
  const std::string uris = TextOr(options, kSyncUris);
  settings.conf_dir = TextOr(options, kSyncConfDir);
  settings.site_overrides = options.WithoutPrefix("hadoop.");
  if (!uris.empty()) {
    settings.site_overrides.Set("hive.metastore.uris", uris);
    ARROW_ASSIGN_OR_RAISE(HiveSite site,
                          Locate(MakeHiveSite(settings.site_overrides), options.SpanOf(kSyncUris)));
    site.addresses_origin = fmt::format("'{}'", kSyncUris.name);
    if (settings.conf_dir.empty()) settings.site = site;
    return site.addresses_origin;
  }
  if (!settings.conf_dir.empty()) return fmt::format("'{}'", kSyncConfDir.name);
  if (table.catalog && table.catalog->metastore() != nullptr) {
    settings.site = *table.catalog->metastore();
    return fmt::format("catalog '{}'", table.name.catalog);
  }
  if (EnvironmentNamesHiveSite()) return "the hive-site.xml of HIVE_CONF_DIR or HIVE_HOME";
  return ErrorAt(options.SpanOf(kHiveSyncEnabled),
                 "Hive sync needs the metastore's address{}; set '{}' = 'thrift://host:9083', or "
                 "'{}' or HIVE_CONF_DIR to the directory of hive-site.xml",
                 TextOr(options, kSyncJdbcUrl).empty()
                     ? ""
                     : ", and cannot use HiveServer2's in 'hive_sync.jdbc_url'",
                 kSyncUris.name, kSyncConfDir.name);
}

Result<Extractor> ReadExtractor(const Properties& options) {
  static const std::map<std::string, Extractor> known = {
      {"HiveStylePartitionValueExtractor", Extractor::kByFields},
      {"MultiPartKeysValueExtractor", Extractor::kByFields},
      {"NonPartitionedExtractor", Extractor::kByFields},
      {"SinglePartPartitionValueExtractor", Extractor::kSinglePart},
      {"SlashEncodedDayPartitionValueExtractor", Extractor::kSlashEncodedDay},
      {"SlashEncodedHourPartitionValueExtractor", Extractor::kSlashEncodedHour}};
  const std::string name = TextOr(options, kSyncExtractor);
  if (name.empty()) return Extractor::kByFields;
  std::vector<std::string> names;
  for (const auto& [simple_name, extractor] : known) {
    names.push_back("org.apache.hudi.hive." + simple_name);
    if (name == names.back()) return extractor;
  }
  const std::string hint = DidYouMean(name, names);
  return ErrorAt(options.SpanOf(kSyncExtractor), "partition extractor '{}' is not supported{}",
                 Excerpt(name),
                 hint.empty() ? "; leave it out to get one value for each partition field" : hint);
}

Result<std::map<std::string, std::string>> ReadLines(const Properties& options,
                                                     const OptionSpec& option) {
  std::map<std::string, std::string> entries;
  for (const std::string& line : SplitText(TextOr(options, option), '\n')) {
    if (Trim(line).empty()) continue;
    const size_t equals = line.find('=');
    const std::string key(Trim(std::string_view(line).substr(0, equals)));
    if (equals == std::string::npos || key.empty()) {
      return ErrorAt(options.SpanOf(option), "each line of option '{}' must be key=value",
                     option.name);
    }
    entries[key] = Trim(std::string_view(line).substr(equals + 1));
  }
  return entries;
}

Status ReadHiveNames(const ResolvedTable& table, HiveSyncSettings& settings) {
  const Properties& options = table.definition.options;
  settings.name = {ToLower(TextOr(options, kSyncDatabase, table.name.name.database)),
                   ToLower(TextOr(options, kHiveSyncTable, table.name.name.table))};
  ARROW_RETURN_NOT_OK(
      Locate(CheckObjectName("database", settings.name.database), options.SpanOf(kSyncDatabase)));
  ARROW_RETURN_NOT_OK(
      Locate(CheckObjectName("table", settings.name.table), options.SpanOf(kHiveSyncTable)));
  ARROW_ASSIGN_OR_RAISE(const std::string strategy, options.Get(kSyncStrategy));
  if (strategy == "RO") settings.strategy = Strategy::kReadOptimized;
  if (strategy == "RT") settings.strategy = Strategy::kRealTime;
  ARROW_ASSIGN_OR_RAISE(settings.skip_ro_suffix, options.Get(kSyncSkipRoSuffix));
  ARROW_ASSIGN_OR_RAISE(settings.snapshot_under_name, options.Get(kSyncSnapshotUnderName));
  return Status::OK();
}

}  // namespace

const OptionList& HiveSyncOptions() {
  static const OptionList options = {&kHiveSyncEnabled,
                                     &kSyncMode,
                                     &kSyncUris,
                                     &kSyncConfDir,
                                     &kSyncDatabase,
                                     &kHiveSyncTable,
                                     &kSyncCreateDatabase,
                                     &kSyncStrategy,
                                     &kSyncSkipRoSuffix,
                                     &kSyncSnapshotUnderName,
                                     &kSyncTimestamps,
                                     &kSyncPartitionFields,
                                     &kSyncExtractor,
                                     &kSyncTableProperties,
                                     &kSyncSerdeProperties,
                                     &kSyncIgnoreErrors,
                                     &kSyncFileFormat,
                                     &kSyncJdbcUrl,
                                     &kSyncUseJdbc,
                                     &kSyncUser,
                                     &kSyncPassword,
                                     &kSyncAssumeDates};
  return options;
}

Result<std::optional<HiveSyncSettings>> ReadHiveSyncSettings(const ResolvedTable& table) {
  const Properties& options = table.definition.options;
  ARROW_ASSIGN_OR_RAISE(const bool is_on, options.Get(kHiveSyncEnabled));
  if (!is_on) return std::nullopt;
  HiveSyncSettings settings;
  ARROW_ASSIGN_OR_RAISE(const std::string mode, options.Get(kSyncMode));
  ARROW_RETURN_NOT_OK(options.Get(kSyncFileFormat));
  ARROW_RETURN_NOT_OK(ReadHiveNames(table, settings));
  ARROW_RETURN_NOT_OK(ReadHiveShape(options, settings));
  ARROW_ASSIGN_OR_RAISE(settings.create_database, options.Get(kSyncCreateDatabase));
  ARROW_ASSIGN_OR_RAISE(settings.ignore_errors, options.Get(kSyncIgnoreErrors));
  ARROW_ASSIGN_OR_RAISE(settings.extractor, ReadExtractor(options));
  ARROW_ASSIGN_OR_RAISE(const std::string origin, FindMetastore(table, settings));
  if (mode != "hms") {
    LogNotice("table {}: 'hive_sync.mode' = '{}' is served through the metastore, found by {}",
              table.name.name.ToString(), mode, origin);
  }
  return std::optional(std::move(settings));
}

Status ReadHiveShape(const Properties& options, HiveSyncSettings& settings) {
  ARROW_ASSIGN_OR_RAISE(settings.support_timestamp, options.Get(kSyncTimestamps));
  settings.partition_fields = SplitList(TextOr(options, kSyncPartitionFields));
  ARROW_ASSIGN_OR_RAISE(settings.table_properties, ReadLines(options, kSyncTableProperties));
  ARROW_ASSIGN_OR_RAISE(settings.serde_properties, ReadLines(options, kSyncSerdeProperties));
  return Status::OK();
}

}  // namespace inlet::hudi
