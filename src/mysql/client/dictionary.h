// What a server says of its tables as they are now.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "mysql/client/connection.h"
#include "mysql/schema/statement.h"

namespace inlet::mysql {

/// Returns the users' tables on which the account has some privilege, without views.
Result<std::vector<TableId>> ListTables(Connection& connection);

/// Returns the tables whose rows the binlog does not give as they are, each with the reason.
Result<std::map<TableId, std::string>> ListUnloggedTables(Connection& connection);

/// Returns a table's definition. Without a primary key, the first unique index that has no NULL is
/// the key.
Result<Definition> ReadDefinition(Connection& connection, const TableId& table);

/// Takes the column's doubtful labels from the rows that have them. It reads the whole table.
Status ConfirmLabels(Connection& connection, const TableId& table, Column& column);

/// A TableSize holds the server's estimates.
struct TableSize {
  int64_t rows = 0;
  int64_t row_bytes = 0;
};
Result<TableSize> EstimateSize(Connection& connection, const TableId& table);

/// "" if there is no such database.
Result<std::string> DatabaseCharset(Connection& connection, const std::string& database);

/// As the server shows them in the CREATE TABLE.
Result<std::vector<ForeignKey>> ReadForeignKeys(Connection& connection, const TableId& table);

/// Programs holds the text of each view and stored routine by its name, and of each trigger by its
/// table's, in lower case. A text that the account may not read is empty.
using Programs = std::multimap<TableId, std::string>;
/// Returns the server's programs, or nothing if the account lacks SELECT or TRIGGER on anything,
/// since it would miss some.
Result<std::optional<Programs>> ListPrograms(Connection& connection);

/// Returns whether the table has a row that meets the condition.
Result<bool> HasRow(Connection& connection, const TableId& table, std::string_view condition);

}  // namespace inlet::mysql
