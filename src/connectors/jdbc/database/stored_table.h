#pragma once

#include <string>
#include <vector>

#include "types/type.h"

namespace inlet::jdbc {

/// A stored column is a column as the database has it, whatever type a script declares for it.
struct StoredColumn {
  /// A Kind says how the database spells and compares the column's values.
  enum class Kind {
    kOther,
    /// This is PostgreSQL's BOOLEAN. MySQL's is an integer.
    kBoolean,
    kInteger,
    /// The values have at most the scale of `type`.
    kDecimal,
    /// These are floating-point numbers, and decimals of any scale or of over 38 digits.
    kOtherNumber,
    kText,
    /// The text of a value, or of an array's element, is `\x` and hexadecimal digits.
    kHexBytes,
    /// The text of a value is a big-endian number.
    kBits,
    kDate,
    kTimestamp,
    /// The values are instants, shown in the session's time zone.
    kZonedTimestamp,
  };

  bool is_number() const { return kind >= Kind::kInteger && kind <= Kind::kOtherNumber; }

  std::string name;
  Kind kind = Kind::kOther;
  /// This is the type that a catalog gives the column.
  Type type;
  /// This is the database's own name for the type, without a length.
  std::string type_name;
  /// Only MySQL's columns of text have these.
  std::string charset;
  std::string collation;
  /// One of MySQL's exact numbers has at most this many digits before the point.
  int whole_digits = 0;
  /// This says whether the column's encoding has every character.
  bool holds_any_text = false;
  /// This says that an index begins with the column. Only PostgreSQL needs to be told.
  bool leads_index = false;
  /// This says that the database computes the values, and takes none.
  bool is_generated = false;
  /// This marks MySQL's AUTO_INCREMENT, which takes 0 as a request for the next number.
  bool replaces_zero = false;
};

/// A unique key is an index that no two rows share a value of.
struct UniqueKey {
  std::string name;
  bool is_primary = false;
  /// A part that is an expression has an empty name.
  std::vector<std::string> columns;
};

/// A stored table is a table or a view as the database has it.
struct StoredTable {
  /// In MySQL the schema is the database.
  std::string schema;
  std::string name;
  /// This has both names, quoted for a statement.
  std::string sql_name;
  std::vector<StoredColumn> columns;
  std::vector<UniqueKey> keys;
  bool is_view = false;
  bool has_transactions = true;

  /// Returns the column that a script's name means: the one of that spelling, or else the one that
  /// the database would find for it without quotes.
  Result<StoredColumn> FindColumn(const std::string& declared) const;
  Result<std::vector<StoredColumn>> FindColumns(const Fields& declared) const;
  /// Returns whether a unique key has exactly the columns that these names of a script mean.
  Result<bool> HasKey(const std::vector<std::string>& declared) const;
};

}  // namespace inlet::jdbc
