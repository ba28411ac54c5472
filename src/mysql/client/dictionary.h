// What a server says of its tables as they are now.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "mysql/client/connection.h"
#include "mysql/schema/definition.h"

namespace inlet::mysql {

/// The users' tables on which the account has some privilege, without views.
Result<std::vector<TableId>> ListTables(Connection& connection);

/// Without a primary key, the first unique index that has no NULL is the key.
Result<Definition> ReadDefinition(Connection& connection, const TableId& table);

/// The server's estimates.
struct TableSize {
  int64_t rows = 0;
  int64_t row_bytes = 0;
};
Result<TableSize> EstimateSize(Connection& connection, const TableId& table);

/// "" if there is no such database.
Result<std::string> DatabaseCharset(Connection& connection, const std::string& database);

/// The tables of a database whose foreign keys cascade.
Result<std::vector<TableId>> ListCascadingTables(Connection& connection,
                                                 const std::string& database);

}  // namespace inlet::mysql
