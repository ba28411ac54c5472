#include "connectors/hudi/sync/hive_sync.h"

#include <fmt/ranges.h>

#include <map>

#include "base/log.h"
#include "base/text.h"
#include "catalog/metastore/metastore_calls.h"
#include "catalog/metastore/metastore_catalog.h"
#include "catalog/normal_form.h"
#include "connectors/hudi/sync/hive_partitions.h"
#include "connectors/hudi/sync/hive_record.h"
#include "hudi/timeline/partitions.h"
#include "storage/partition_path.h"
#include "storage/uri.h"

namespace inlet::hudi {
namespace {

const std::string kLastSynced = "last_commit_time_sync";

std::string LastSynced(const hms::Table& record) {
  const auto found = record.parameters.find(kLastSynced);
  return found == record.parameters.end() ? "" : found->second;
}

std::string HivePartitionName(const hms::Table& record, const std::vector<std::string>& values) {
  std::vector<std::string> keys;
  for (const hms::FieldSchema& key : record.partitionKeys) keys.push_back(key.name);
  return PartitionPath(keys, values);
}

class MetastoreSync : public HiveSync {
 public:
  MetastoreSync(HiveSyncSettings settings, std::shared_ptr<Storage> storage)
      : settings_(std::move(settings)), storage_(std::move(storage)) {}

  Status Sync(const SyncedTable& table, const std::string& instant,
              const std::set<std::string>& written) override {
    return WithContext(SyncViews(table, instant, written),
                       fmt::format("cannot sync {} to Hive", settings_.name.ToString()));
  }

 private:
  struct View : HiveView {
    /// What this object last recorded there. If the record says otherwise, it may lack anything.
    std::optional<std::string> synced = {};
    /// Hive's name for each partition location that it is known to have.
    std::map<std::string, std::string> partitions = {};
  };

  Status SyncViews(const SyncedTable& table, const std::string& instant,
                   const std::set<std::string>& written) {
    if (table.partition_fields.empty() && !settings_.partition_fields.empty()) {
      return Error("the table has no partitions; remove 'hive_sync.partition_fields'");
    }
    ARROW_RETURN_NOT_OK(Connect());
    if (views_.empty()) {
      ARROW_ASSIGN_OR_RAISE(views_, ChooseViews(table));
    }
    for (View& view : views_) {
      const Status status = SyncView(table, instant, written, view);
      view.synced = status.ok() ? std::optional(instant) : std::nullopt;
      ARROW_RETURN_NOT_OK(status);
    }
    return Status::OK();
  }

  Status Connect() {
    if (calls_) return Status::OK();
    if (!settings_.site) {
      ARROW_ASSIGN_OR_RAISE(settings_.site,
                            ReadHiveSite(*storage_, settings_.conf_dir, settings_.site_overrides));
    }
    calls_.emplace(*settings_.site);
    return Status::OK();
  }

  Result<std::vector<View>> ChooseViews(const SyncedTable& table) {
    using enum HiveSyncSettings::Strategy;
    const auto view = [&](const char* suffix, bool is_real_time) {
      return View{{{settings_.name.database, settings_.name.table + suffix}, is_real_time}};
    };
    if (!table.merge_on_read) return std::vector{view("", false)};
    if (settings_.strategy != kAll) return std::vector{view("", settings_.strategy == kRealTime)};
    if (settings_.skip_ro_suffix) return std::vector{view("", false), view("_rt", true)};
    std::vector views = {view("_ro", false), view("_rt", true)};
    // Hudi's catalog and Spark keep the table under its bare name, which must not fall behind.
    ARROW_ASSIGN_OR_RAISE(const auto bare, calls_->GetTable(settings_.name));
    if (settings_.snapshot_under_name) {
      views.push_back(view("", true));
    } else if (bare && CheckIsOurs(table, *bare).ok()) {
      views.push_back(view("", bare->sd.inputFormat.ends_with("RealtimeInputFormat")));
    }
    return views;
  }

  Status SyncView(const SyncedTable& table, const std::string& instant,
                  const std::set<std::string>& written, View& view) {
    ARROW_ASSIGN_OR_RAISE(hms::Table stored, FindOrCreate(table, view));
    ARROW_RETURN_NOT_OK(CheckIsOurs(table, stored));
    hms::Table record = stored;
    ARROW_RETURN_NOT_OK(ShapeHiveRecord(settings_, table, view, record));
    if (record.sd.cols != stored.sd.cols && !record.partitionKeys.empty()) {
      // Hive reads a partition with the partition's own columns.
      ARROW_RETURN_NOT_OK(calls_->AlterTable(view.name, record, /*cascade=*/true));
    }
    if (!record.partitionKeys.empty()) {
      ARROW_RETURN_NOT_OK(view.synced == LastSynced(stored)
                              ? SyncPartitions(table, record, written, view)
                              : SyncAllPartitions(table, record, instant, written, view));
    }
    // Last, since Hudi's own sync takes it to mean that the partitions are there.
    record.parameters[kLastSynced] = instant;
    if (instant.empty()) record.parameters.erase(kLastSynced);
    if (instant != LastSynced(stored) || !written.empty()) EraseStatistics(record.parameters);
    if (record == stored) return Status::OK();
    return calls_->AlterTable(view.name, record, /*cascade=*/false);
  }

  Result<hms::Table> FindOrCreate(const SyncedTable& table, View& view) {
    ARROW_ASSIGN_OR_RAISE(auto stored, calls_->GetTable(view.name));
    if (stored) return std::move(*stored);
    view.synced.reset();
    ARROW_RETURN_NOT_OK(EnsureDatabase());
    hms::Table record = NewHiveRecord(view.name, table.location, /*is_external=*/true);
    ARROW_RETURN_NOT_OK(ShapeHiveRecord(settings_, table, view, record));
    const Status created = calls_->CreateTable(record);
    if (created.ok()) LogInfo("created Hive table {}", view.name.ToString());
    // Also after a failure: the answer may have been lost.
    ARROW_ASSIGN_OR_RAISE(stored, calls_->GetTable(view.name));
    if (stored) return std::move(*stored);
    ARROW_RETURN_NOT_OK(created);
    return MarkTransient(NoSuchTable(view.name));
  }

  Status EnsureDatabase() {
    const std::string& name = settings_.name.database;
    const auto catalog = MakeMetastoreCatalog(*settings_.site, name, storage_);
    ARROW_ASSIGN_OR_RAISE(const auto found, catalog->FindDatabase(name));
    if (found) return Status::OK();
    if (!settings_.create_database) {
      return Error("database '{}' does not exist, and 'hive_sync.auto_create_db' is off", name);
    }
    const Status created = catalog->CreateDatabase({.name = name});
    // Jobs that start together often share a database.
    const bool lost_race = !created.ok() && catalog->FindDatabase(name).ValueOr(std::nullopt);
    return lost_race ? Status::OK() : created;
  }

  Status CheckIsOurs(const SyncedTable& table, const hms::Table& record) {
    std::string what;
    if (record.tableType.ends_with("_VIEW")) {
      what = "a view";
    } else if (record.parameters.contains("flink.connector")) {
      what = "a table that CREATE TABLE stored in a Hive catalog";
    } else if (!IsHudiRecord(record)) {
      what = "not a Hudi table";
    } else if (Resolved(record.sd.location) != table.location) {
      what = "the Hudi table at " + record.sd.location;
    } else {
      return Status::OK();
    }
    return Error("{}.{} exists and is {}; set 'hive_sync.table' to another name, or drop it",
                 record.dbName, record.tableName, what);
  }

  // Another engine may have registered a folder under other values, so folders go by location.
  Status SyncAllPartitions(const SyncedTable& table, const hms::Table& record,
                           const std::string& instant, std::set<std::string> behind, View& view) {
    ARROW_ASSIGN_OR_RAISE(const Table files, OpenTable(storage_.get(), table.location));
    ARROW_ASSIGN_OR_RAISE(const auto paths, ListPartitions(files));
    ARROW_ASSIGN_OR_RAISE(const auto names, calls_->ListPartitionNames(view.name));
    ARROW_ASSIGN_OR_RAISE(const auto stored, calls_->GetPartitions(view.name, names));
    view.partitions.clear();
    std::set<std::string> current;
    for (const hms::Partition& partition : stored) {
      const std::string location = Resolved(partition.sd.location);
      view.partitions[location] = HivePartitionName(record, partition.values);
      if (partition.sd.inputFormat == record.sd.inputFormat && LastSynced(record) == instant) {
        current.insert(location);
      }
    }
    for (const std::string& path : paths) {
      if (!current.contains(JoinUri(table.location, path))) behind.insert(path);
    }
    return SyncPartitions(table, record, behind, view);
  }

  Status SyncPartitions(const SyncedTable& table, const hms::Table& record,
                        const std::set<std::string>& paths, View& view) {
    // By Hive's name.
    std::map<std::string, hms::Partition> wanted;
    std::vector<std::string> names;
    for (const std::string& path : paths) {
      if (path.empty()) continue;
      hms::Partition partition;
      partition.dbName = record.dbName;
      partition.tableName = record.tableName;
      ARROW_ASSIGN_OR_RAISE(partition.values, HiveValuesOf(settings_, table, path));
      partition.sd = record.sd;
      partition.sd.__set_location(JoinUri(record.sd.location, path));
      const auto known = view.partitions.try_emplace(JoinUri(table.location, path),
                                                     HivePartitionName(record, partition.values));
      const std::string& name = known.first->second;
      if (wanted.emplace(name, std::move(partition)).second) names.push_back(name);
    }
    ARROW_ASSIGN_OR_RAISE(auto stored, calls_->GetPartitions(view.name, names));
    ARROW_RETURN_NOT_OK(Refresh(table, view, std::move(stored), wanted));

    std::vector<hms::Partition> added;
    names.clear();
    for (const auto& [name, partition] : wanted) {
      names.push_back(name);
      added.push_back(partition);
    }
    ARROW_RETURN_NOT_OK(calls_->AddPartitions(view.name, added));
    // The server has counted their files, old versions included.
    ARROW_ASSIGN_OR_RAISE(stored, calls_->GetPartitions(view.name, names));
    return Refresh(table, view, std::move(stored), wanted);
  }

  // Makes stored partitions as wanted, without statistics, and takes them out of `wanted`.
  Status Refresh(const SyncedTable& table, const View& view, std::vector<hms::Partition> stored,
                 std::map<std::string, hms::Partition>& wanted) {
    std::vector<std::string> keys;
    for (const std::string& key : HiveKeyNames(settings_, table)) keys.push_back(ToLower(key));
    std::vector<hms::Partition> changed;
    for (const hms::Partition& old : stored) {
      const auto found = wanted.extract(PartitionPath(keys, old.values));
      if (found.empty()) continue;
      const hms::StorageDescriptor& model = found.mapped().sd;
      hms::Partition partition = old;
      EraseStatistics(partition.parameters);
      partition.sd.__set_inputFormat(model.inputFormat);
      if (!IsWithin(Resolved(old.sd.location), table.location)) {
        partition.sd.__set_location(model.location);
      }
      if (partition != old) changed.push_back(std::move(partition));
    }
    return calls_->AlterPartitions(view.name, changed);
  }

  std::string Resolved(const std::string& location) const {
    return storage_->Resolve(location).ValueOr(location);
  }

  HiveSyncSettings settings_;
  const std::shared_ptr<Storage> storage_;
  std::optional<MetastoreCalls> calls_;
  std::vector<View> views_;
};

}  // namespace

Status CheckHiveSync(const HiveSyncSettings& settings, const SyncedTable& table) {
  std::map<std::string, std::string> seen;
  for (const Field& column : table.columns) {
    const auto [first, is_first] = seen.emplace(ToLower(column.name), column.name);
    if (is_first) continue;
    return Error("Hive ignores the case of names, so it cannot have both '{}' and '{}'; rename one",
                 first->second, column.name);
  }
  const std::vector<std::string>& keys = settings.partition_fields;
  if (keys.size() < table.partition_fields.size() && keys.size() > 1) {
    return Error("'hive_sync.partition_fields' needs a name for each of ({})",
                 fmt::join(table.partition_fields, ", "));
  }
  return Status::OK();
}

std::unique_ptr<HiveSync> HiveSync::Make(HiveSyncSettings settings,
                                         std::shared_ptr<Storage> storage) {
  return std::make_unique<MetastoreSync>(std::move(settings), std::move(storage));
}

}  // namespace inlet::hudi
