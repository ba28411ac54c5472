#include "catalog/metastore/metastore_calls.h"

#include <Metastore.h>

#include <algorithm>
#include <iterator>

#include "base/text.h"
#include "catalog/normal_form.h"

namespace inlet {
namespace {

using Client = hms::MetastoreClient;

// Without it the server will not even describe such a table, which Inlet then refuses by name.
constexpr int kInsertOnlyTablesCapability = 2;
// Each is a directory and several rows, and all must be done within the time-out.
constexpr size_t kMaxChangesPerCall = 50;

std::string About(std::string_view action, const TableName& name) {
  return fmt::format("{} '{}'", action, Excerpt(name.ToString()));
}

template <typename T>
Result<std::optional<T>> UnlessMissing(const Status& status, T value) {
  if (status.IsKeyError()) return std::nullopt;
  ARROW_RETURN_NOT_OK(status);
  return std::optional(std::move(value));
}

template <typename T>
std::vector<std::vector<T>> InBatches(const std::vector<T>& items, size_t size) {
  std::vector<std::vector<T>> batches;
  for (size_t begin = 0; begin < items.size(); begin += size) {
    batches.emplace_back(items.begin() + begin,
                         items.begin() + std::min(begin + size, items.size()));
  }
  return batches;
}

// Otherwise the server lists the directory and records sizes that the next commit makes wrong.
hms::EnvironmentContext WithoutStatistics() {
  hms::EnvironmentContext context;
  context.properties["DO_NOT_UPDATE_STATS"] = "true";
  return context;
}

}  // namespace

Result<MetastoreCalls::Names> MetastoreCalls::ListDatabases() {
  Names names;
  ARROW_RETURN_NOT_OK(connection_.Repeatable(
      "list the databases", [&](Client& client) { client.get_all_databases(names); }));
  std::ranges::sort(names);
  return names;
}

Result<std::optional<hms::Database>> MetastoreCalls::GetDatabase(const std::string& name) {
  hms::Database database;
  const Status status =
      connection_.Repeatable(fmt::format("read database '{}'", Excerpt(name)),
                             [&](Client& client) { client.get_database(database, name); });
  return UnlessMissing(status, database);
}

Status MetastoreCalls::CreateDatabase(const hms::Database& database) {
  const Status status = connection_.Once(fmt::format("create database '{}'", database.name),
                                         [&](Client& client) { client.create_database(database); });
  return status.IsAlreadyExists() ? DatabaseExists(database.name) : status;
}

Status MetastoreCalls::AlterDatabase(const hms::Database& database) {
  return connection_.Once(fmt::format("alter database '{}'", database.name),
                          [&](Client& client) { client.alter_database(database.name, database); });
}

Status MetastoreCalls::DropDatabase(const std::string& name) {
  return connection_.Once(fmt::format("drop database '{}'", name), [&](Client& client) {
    client.drop_database(name, /*deleteData=*/true, /*cascade=*/true);
  });
}

Result<MetastoreCalls::Names> MetastoreCalls::ListTables(const std::string& database) {
  Names names;
  ARROW_RETURN_NOT_OK(
      connection_.Repeatable(fmt::format("list the tables of '{}'", database),
                             [&](Client& client) { client.get_all_tables(names, database); }));
  std::ranges::sort(names);
  return names;
}

Result<std::optional<hms::Table>> MetastoreCalls::GetTable(const TableName& name) {
  hms::GetTableRequest request;
  request.dbName = name.database;
  request.tblName = name.table;
  hms::ClientCapabilities capabilities;
  capabilities.values = {kInsertOnlyTablesCapability};
  request.__set_capabilities(capabilities);
  hms::GetTableResult result;
  const Status status = CallWithFallback(
      About("read table", name), lacks_table_request_,
      [&](Client& client) { client.get_table_req(result = {}, request); },
      [&](Client& client) { client.get_table(result.table = {}, name.database, name.table); });
  return UnlessMissing(status, result.table);
}

Status MetastoreCalls::CreateTable(const hms::Table& table) {
  const TableName name{table.dbName, table.tableName};
  const Status status = connection_.Once(About("create table", name),
                                         [&](Client& client) { client.create_table(table); });
  return status.IsAlreadyExists() ? TableExists(name) : status;
}

Status MetastoreCalls::AlterTable(const TableName& name, const hms::Table& table, bool cascade) {
  return connection_.Once(About("alter table", name), [&](Client& client) {
    if (cascade) return client.alter_table_with_cascade(name.database, name.table, table, true);
    client.alter_table_with_environment_context(name.database, name.table, table,
                                                WithoutStatistics());
  });
}

Status MetastoreCalls::AlterTableIfUnchanged(const hms::Table& table) {
  const TableName name{table.dbName, table.tableName};
  hms::EnvironmentContext context = WithoutStatistics();
  const auto time = table.parameters.find("transient_lastDdlTime");
  if (time != table.parameters.end()) {
    context.properties["expected_parameter_key"] = time->first;
    context.properties["expected_parameter_value"] = time->second;
  }
  const Status status = connection_.Once(About("alter table", name), [&](Client& client) {
    client.alter_table_with_environment_context(name.database, name.table, table, context);
  });
  const bool has_changed = status.message().find("table has been modified") != std::string::npos;
  return has_changed ? MarkTransient(status) : status;
}

Status MetastoreCalls::DropTable(const TableName& name) {
  const Status status = connection_.Once(About("drop table", name), [&](Client& client) {
    client.drop_table(name.database, name.table, /*deleteData=*/true);
  });
  return status.IsKeyError() ? NoSuchTable(name) : status;
}

Result<MetastoreCalls::Names> MetastoreCalls::ListPartitionNames(const TableName& name) {
  Names names;
  ARROW_RETURN_NOT_OK(
      connection_.Repeatable(About("list the partitions of", name), [&](Client& client) {
        client.get_partition_names(names, name.database, name.table, /*limit=*/-1);
      }));
  return names;
}

Result<std::vector<hms::Partition>> MetastoreCalls::GetPartitions(const TableName& name,
                                                                  const Names& names) {
  std::vector<hms::Partition> partitions;
  for (const Names& batch : InBatches(names, batch_size_)) {
    std::vector<hms::Partition> found;
    ARROW_RETURN_NOT_OK(
        connection_.Repeatable(About("read the partitions of", name), [&](Client& client) {
          client.get_partitions_by_names(found, name.database, name.table, batch);
        }));
    std::ranges::move(found, std::back_inserter(partitions));
  }
  return partitions;
}

Status MetastoreCalls::AddPartitions(const TableName& name,
                                     const std::vector<hms::Partition>& partitions) {
  hms::AddPartitionsRequest request;
  request.dbName = name.database;
  request.tblName = name.table;
  for (auto& batch : InBatches(partitions, std::min(batch_size_, kMaxChangesPerCall))) {
    request.parts = std::move(batch);
    hms::AddPartitionsResult result;
    const Status status =
        connection_.Repeatable(About("add partitions to", name),
                               [&](Client& client) { client.add_partitions_req(result, request); });
    // Someone added one of them between the server's check and its insert.
    ARROW_RETURN_NOT_OK(status.IsAlreadyExists() ? MarkTransient(status) : status);
  }
  return Status::OK();
}

Status MetastoreCalls::AlterPartitions(const TableName& name,
                                       const std::vector<hms::Partition>& partitions) {
  for (const auto& batch : InBatches(partitions, std::min(batch_size_, kMaxChangesPerCall))) {
    ARROW_RETURN_NOT_OK(CallWithFallback(
        About("alter the partitions of", name), lacks_partition_context_,
        [&](Client& client) {
          client.alter_partitions_with_environment_context(name.database, name.table, batch,
                                                           WithoutStatistics());
        },
        [&](Client& client) { client.alter_partitions(name.database, name.table, batch); }));
  }
  return Status::OK();
}

Status MetastoreCalls::DropPartition(const TableName& name,
                                     const std::vector<std::string>& values) {
  const Status status = connection_.Once(About("drop a partition of", name), [&](Client& client) {
    client.drop_partition(name.database, name.table, values, /*deleteData=*/true);
  });
  return status.IsKeyError() ? NoSuchPartition(name, values) : status;
}

Status MetastoreCalls::CallWithFallback(std::string_view action, std::atomic<bool>& is_old,
                                        const Call& call, const Call& older) {
  // Both ways, since the server may have been upgraded since the last call.
  const bool was_old = is_old;
  const Status status = connection_.Repeatable(action, was_old ? older : call);
  if (!status.IsNotImplemented()) return status;
  is_old = !was_old;
  return connection_.Repeatable(action, was_old ? call : older);
}

}  // namespace inlet
