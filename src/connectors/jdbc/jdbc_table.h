#pragma once

#include <memory>
#include <string>

#include "connectors/connector.h"
#include "connectors/jdbc/database/server.h"

namespace inlet::jdbc {

/// Returns the server that a table's options name. It touches nothing.
Result<std::shared_ptr<const Server>> MakeServer(const Properties& options, const TimeZone& zone);

/// Returns an option that counts retries.
Result<int64_t> GetRetries(const Properties& options, const Option<int64_t>& option);

/// A JdbcTable is what reading and writing a declared table have in common.
struct JdbcTable {
  /// Checks the options that say where the table is, and the types of its columns.
  static Result<JdbcTable> Make(const TableContext& context);

  const Dialect& dialect() const { return server->dialect(); }
  /// Returns the table as the database has it now, or an error if there is none.
  Result<StoredTable> Describe(Connection& connection) const;

  std::shared_ptr<const Server> server;
  /// This is `table-name`, in its normal spelling.
  std::string name;
  std::string database;
  /// The identity is `jdbc:mysql:database.table`.
  std::string identity;
  /// Tables with one identity differ if this does.
  std::string server_name;
  /// These are all its physical columns.
  Fields columns;
  TimeZone zone;
  Duration timeout{0};
};

}  // namespace inlet::jdbc
