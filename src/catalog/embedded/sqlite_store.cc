#include <fmt/ranges.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>
#include <set>

#include "base/text.h"
#include "catalog/embedded/records.h"
#include "catalog/embedded/sqlite.h"
#include "catalog/embedded/store.h"
#include "storage/partition_path.h"
#include "storage/posix_file.h"
#include "storage/uri.h"

namespace inlet {
namespace {

using Row = Sqlite::Row;

constexpr std::string_view kVersion = "1";
constexpr auto kSchema = std::to_array<std::string_view>({
    "CREATE TABLE databases (db TEXT PRIMARY KEY, location TEXT NOT NULL, record TEXT NOT NULL)",
    ("CREATE TABLE tables (db TEXT, tbl TEXT, location TEXT NOT NULL, record TEXT NOT NULL,"
     " PRIMARY KEY (db, tbl))"),
    ("CREATE TABLE partitions (db TEXT, tbl TEXT, part TEXT, location TEXT NOT NULL,"
     " record TEXT NOT NULL, PRIMARY KEY (db, tbl, part))"),
});

std::string PartitionKey(std::vector<std::string> values) {
  for (std::string& value : values) value = EscapePathName(value);
  return fmt::to_string(fmt::join(values, "/"));
}

std::vector<std::string> Merge(const std::vector<Row>& rows, const std::vector<std::string>& more) {
  std::set<std::string> names(more.begin(), more.end());
  for (const Row& row : rows) names.insert(row[0]);
  return {names.begin(), names.end()};
}

Status InTransaction(Sqlite& file, const std::function<Status()>& change) {
  ARROW_RETURN_NOT_OK(file.Execute("BEGIN IMMEDIATE"));
  Status status = change();
  if (status.ok()) status = file.Execute("COMMIT");
  // SQLite has rolled back by itself where this fails.
  if (!status.ok()) ARROW_UNUSED(file.Execute("ROLLBACK"));
  return status;
}

Result<std::string> ReadVersion(Sqlite& file) {
  ARROW_ASSIGN_OR_RAISE(const auto rows, file.Query("PRAGMA user_version"));
  return rows.at(0).at(0);
}

Status CreateSchema(Sqlite& file) {
  ARROW_ASSIGN_OR_RAISE(const std::string version, ReadVersion(file));
  if (version != "0") return Status::OK();
  for (const std::string_view statement : kSchema) ARROW_RETURN_NOT_OK(file.Execute(statement));
  return file.Execute(fmt::format("PRAGMA user_version = {}", kVersion));
}

class SqliteStore : public CatalogStore {
 public:
  SqliteStore(const std::string& home, Database first)
      : home_(home), path_(SplitUri(JoinUri(home, "catalog.db")).path), first_(std::move(first)) {}

  Status PrepareToKeep() override {
    ARROW_ASSIGN_OR_RAISE(const bool exists, Connect());
    if (exists) return Status::OK();
    std::error_code ignored;
    std::filesystem::create_directories(ParentUri(path_), ignored);
    // Owner only, since properties may hold passwords. Not with open: closing any descriptor of
    // the file would drop the locks that another connection of this process holds.
    if (mknod(path_.c_str(), S_IFREG | 0600, 0) != 0 && errno != EEXIST) {
      return SystemError("create the catalog", path_);
    }
    return Connect().status();
  }

  Status Transact(const std::function<Status()>& change) override {
    ARROW_ASSIGN_OR_RAISE(const bool exists, Connect());
    return exists ? InTransaction(*file_, change) : change();
  }

  Result<std::vector<std::string>> ListDatabases() override {
    ARROW_ASSIGN_OR_RAISE(const auto rows, Query("SELECT db FROM databases", {}));
    return Merge(rows, {first_.name});
  }

  Result<std::optional<Database>> GetDatabase(const std::string& name) override {
    ARROW_ASSIGN_OR_RAISE(const auto rows,
                          Query("SELECT location, record FROM databases WHERE db = ?", {name}));
    if (rows.empty()) return name == first_.name ? std::optional(first_) : std::nullopt;
    Database database{.name = name, .location = Absolute(rows[0][0])};
    ARROW_RETURN_NOT_OK(About(name, DecodeRecord(rows[0][1], database)));
    return std::optional(database);
  }

  Status PutDatabase(const Database& database) override {
    ARROW_ASSIGN_OR_RAISE(const std::string record, EncodeRecord(database));
    return Execute("REPLACE INTO databases VALUES (?, ?, ?)",
                   {database.name, Relative(database.location), record});
  }

  Status EraseDatabase(const std::string& name) override {
    for (const std::string_view table : {"partitions", "tables", "databases"}) {
      ARROW_RETURN_NOT_OK(Execute(fmt::format("DELETE FROM {} WHERE db = ?", table), {name}));
    }
    return session_->EraseDatabase(name);
  }

  Result<std::vector<std::string>> ListTables(const std::string& database) override {
    ARROW_ASSIGN_OR_RAISE(const auto rows,
                          Query("SELECT tbl FROM tables WHERE db = ?", {database}));
    ARROW_ASSIGN_OR_RAISE(const auto others, session_->ListTables(database));
    return Merge(rows, others);
  }

  Result<std::optional<TableDefinition>> GetTable(const TableName& name) override {
    ARROW_ASSIGN_OR_RAISE(auto table, session_->GetTable(name));
    if (table) return table;
    ARROW_ASSIGN_OR_RAISE(const auto rows,
                          Query("SELECT location, record FROM tables WHERE db = ? AND tbl = ?",
                                {name.database, name.table}));
    if (rows.empty()) return std::nullopt;
    ARROW_RETURN_NOT_OK(About(name.ToString(), DecodeRecord(rows[0][1], table.emplace())));
    table->hive->location = Absolute(rows[0][0]);
    return table;
  }

  Status PutTable(const TableName& name, const TableDefinition& table) override {
    if (!table.hive) return session_->PutTable(name, table);
    ARROW_ASSIGN_OR_RAISE(const std::string record, EncodeRecord(table));
    return Execute("REPLACE INTO tables VALUES (?, ?, ?, ?)",
                   {name.database, name.table, Relative(table.hive->location), record});
  }

  Status EraseTable(const TableName& name) override {
    ARROW_ASSIGN_OR_RAISE(const auto in_session, session_->GetTable(name));
    if (in_session) return session_->EraseTable(name);
    const Row key{name.database, name.table};
    ARROW_RETURN_NOT_OK(Execute("DELETE FROM partitions WHERE db = ? AND tbl = ?", key));
    return Execute("DELETE FROM tables WHERE db = ? AND tbl = ?", key);
  }

  Result<std::vector<Partition>> ListPartitions(const TableName& name) override {
    ARROW_ASSIGN_OR_RAISE(const auto rows, Query(kSelectPartitions, {name.database, name.table}));
    return ToPartitions(name, rows);
  }

  Result<std::vector<Partition>> GetPartitions(const TableName& name,
                                               const std::vector<Values>& values) override {
    const std::string sql = fmt::format("{} AND part = ?", kSelectPartitions);
    std::vector<Row> rows;
    for (const Values& wanted : std::set(values.begin(), values.end())) {
      ARROW_ASSIGN_OR_RAISE(auto found,
                            Query(sql, {name.database, name.table, PartitionKey(wanted)}));
      if (!found.empty()) rows.push_back(std::move(found[0]));
    }
    return ToPartitions(name, rows);
  }

  Status PutPartition(const TableName& name, const Partition& partition) override {
    ARROW_ASSIGN_OR_RAISE(const std::string record, EncodeRecord(partition.storage));
    return Execute("REPLACE INTO partitions VALUES (?, ?, ?, ?, ?)",
                   {name.database, name.table, PartitionKey(partition.values),
                    Relative(partition.storage.location), record});
  }

  Status ErasePartition(const TableName& name, const Values& values) override {
    return Execute("DELETE FROM partitions WHERE db = ? AND tbl = ? AND part = ?",
                   {name.database, name.table, PartitionKey(values)});
  }

 private:
  static constexpr std::string_view kSelectPartitions =
      "SELECT part, location, record FROM partitions WHERE db = ? AND tbl = ?";

  /// False while there is no file. Another process may create it at any time.
  Result<bool> Connect() {
    if (file_) return true;
    if (access(path_.c_str(), F_OK) != 0 && errno == ENOENT) return false;
    ARROW_ASSIGN_OR_RAISE(Sqlite file, Sqlite::Open(path_));
    ARROW_ASSIGN_OR_RAISE(std::string version, ReadVersion(file));
    if (version == "0") {
      ARROW_RETURN_NOT_OK(InTransaction(file, [&] { return CreateSchema(file); }));
      ARROW_ASSIGN_OR_RAISE(version, ReadVersion(file));
    }
    if (version != kVersion) {
      return Error("the catalog '{}' has format {}, and this Inlet reads {}; use a newer Inlet",
                   path_, version, kVersion);
    }
    file_ = std::move(file);
    return true;
  }

  Result<std::vector<Row>> Query(std::string_view sql, const Row& values) {
    ARROW_ASSIGN_OR_RAISE(const bool exists, Connect());
    if (!exists) return std::vector<Row>();
    return file_->Query(sql, values);
  }

  Status Execute(std::string_view sql, const Row& values) {
    if (!file_) return Status::IOError(fmt::format("the catalog '{}' is gone", path_));
    return file_->Execute(sql, values);
  }

  Result<std::vector<Partition>> ToPartitions(const TableName& name,
                                              const std::vector<Row>& rows) const {
    std::vector<Partition> partitions;
    for (const Row& row : rows) {
      Partition& partition = partitions.emplace_back(SplitText(row[0], '/'));
      for (std::string& value : partition.values) value = UnescapePathName(value);
      ARROW_RETURN_NOT_OK(About(name.ToString(), DecodeRecord(row[2], partition.storage)));
      partition.storage.location = Absolute(row[1]);
    }
    std::ranges::sort(partitions, {}, &Partition::values);
    return partitions;
  }

  Status About(std::string_view name, const Status& status) const {
    return WithContext(status, fmt::format("cannot read '{}' from '{}'", name, path_));
  }

  // Places inside the home are kept relative to it, so that it can be moved or copied.
  std::string Relative(const std::string& location) const {
    const std::string prefix = home_ + "/";
    return location.starts_with(prefix) ? "./" + location.substr(prefix.size()) : location;
  }
  std::string Absolute(const std::string& stored) const {
    return stored.starts_with("./") ? JoinUri(home_, stored.substr(2)) : stored;
  }

  const std::string home_;
  const std::string path_;
  const Database first_;
  const std::unique_ptr<CatalogStore> session_ = MakeMemoryStore();
  std::optional<Sqlite> file_;
};

}  // namespace

std::unique_ptr<CatalogStore> MakeSqliteStore(const std::string& home, Database first) {
  return std::make_unique<SqliteStore>(home, std::move(first));
}

}  // namespace inlet
