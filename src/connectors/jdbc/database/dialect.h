#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/jdbc/database/connection.h"
#include "connectors/jdbc/database/stored_table.h"

namespace inlet::jdbc {

/// A key join is the parts of a lookup's query, as SQL. It joins a list of keys, `k`, to a table,
/// `t`.
struct KeyJoin {
  /// These are the list's columns, of which the first is the key's number, and its rows.
  std::vector<std::string> names;
  std::vector<std::vector<std::string>> keys;
  std::string table;
  std::vector<std::string> selected;
  std::vector<std::string> conditions;
  /// This says that some index of the table begins with a column of the key.
  bool has_index = false;
};

/// A dialect is all the SQL in which one kind of database differs from another. It has no state.
class Dialect {
 public:
  virtual ~Dialect() = default;

  /// Returns whether a column of this declared type can be read and written.
  virtual bool Supports(const Type& type) const = 0;

  virtual std::string Quote(std::string_view name) const = 0;
  /// Returns the placeholder of a statement's nth value, from 1.
  virtual std::string Placeholder(int64_t number) const = 0;
  /// Returns what follows the VALUES of an INSERT that replaces rows by key. The names are quoted.
  /// With `has_rival_index`, a row that meets another key's row in a unique index is refused.
  virtual std::string OnDuplicateKey(const std::vector<std::string>& columns,
                                     const std::vector<std::string>& key,
                                     bool has_rival_index) const = 0;
  /// Returns the statement after which a session stores 0 in a column that `replaces_zero`.
  virtual std::string KeepZeros() const { return ""; }

  /// Returns whether that is refused unless the table has a unique index of exactly the key.
  virtual bool needs_index_of_key() const = 0;
  /// Returns the start of a transaction in which no constraint waits for the commit.
  virtual std::string BeginWithImmediateChecks() const = 0;
  /// Returns the end of a CREATE TABLE, for a table with transactions whose text compares by bytes.
  virtual std::string OwnTableOptions() const = 0;

  /// Returns a value of the declared type in a form that the database compares with the column
  /// exactly, in the column's type and through its index.
  virtual std::string AsStored(const std::string& value_sql, const Type& declared,
                               const StoredColumn& column) const = 0;
  /// Returns whether the text is no value of the column's type, though the database would take its
  /// start for one.
  virtual bool Misreads(std::string_view /*text*/, const StoredColumn& /*column*/) const {
    return false;
  }
  /// Returns the placeholder as a value of a lookup's key, where no column tells its type.
  virtual std::string TypeKey(const std::string& placeholder, const Type& declared,
                              const StoredColumn& column) const = 0;
  /// Returns the condition that means `column_sql = ?` for a key in a column of a KeyJoin.
  virtual std::string MatchKey(const std::string& column_sql, const std::string& key_sql,
                               const Type& declared, const StoredColumn& column) const = 0;

  /// Returns the query of the selected columns, and then of the key's number.
  virtual std::string JoinKeys(const KeyJoin& join) const = 0;

  /// Returns the table that a `table-name` means, or nothing if there is none.
  virtual Result<std::optional<StoredTable>> FindTable(Connection& connection,
                                                       const std::string& table_name) const = 0;
  /// Returns one spelling for all the values of `table-name` that mean the same, or an error if the
  /// text is no name.
  virtual Result<std::string> NormalizeTableName(const std::string& table_name) const = 0;

  /// These list what a catalog shows: the users' databases, and the tables and views of the
  /// connection's database.
  virtual Result<std::vector<std::string>> ListDatabases(Connection& connection) const = 0;
  virtual Result<std::vector<std::string>> ListTables(Connection& connection) const = 0;
  /// Returns the `table-name` of a table that a catalog knows by this name.
  virtual std::string TableNameInCatalog(const std::string& name) const = 0;
};

/// Returns the keys with NULL, which equals nothing, for each text that the database would misread.
Result<BatchPtr> WithoutMisreadKeys(const Dialect& dialect, const arrow::RecordBatch& keys,
                                    const std::vector<StoredColumn>& columns);

}  // namespace inlet::jdbc
