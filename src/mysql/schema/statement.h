// What a statement in the binlog does to tables.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "mysql/schema/column_syntax.h"

namespace inlet::mysql {

struct ColumnChange {
  enum class Action { kAdd, kDrop, kModify, kRename };

  Action action = Action::kAdd;
  /// Empty for kAdd.
  std::string old_name;
  /// For kRename, only the name.
  ColumnSyntax syntax;
  /// MariaDB's IF EXISTS and IF NOT EXISTS.
  bool is_optional = false;
};

struct Statement {
  enum class Verb {
    kOther,
    kCreate,
    /// May also rename the table.
    kAlter,
    kRename,
    kDrop,
    kDropDatabase,
    /// Rows change and are not logged: TRUNCATE, or a write that was logged as a statement.
    kChangeRows,
  };

  Verb verb = Verb::kOther;
  /// For kDropDatabase, one without a table.
  std::vector<TableId> tables;
  /// Old and new names, in the order in which they apply.
  std::vector<std::pair<TableId, TableId>> renames;

  // The rest is for kCreate and kAlter.
  /// If not, the columns of the table are no longer known.
  bool is_understood = true;
  bool if_not_exists = false;
  std::optional<TableId> like;
  std::vector<ColumnChange> changes;
  /// The new primary key; empty if it is dropped.
  std::optional<std::vector<std::string>> key;
  /// The table's new character set; empty for the database's.
  std::optional<std::string> charset;
  /// Whether that applies to the columns that it has.
  bool converts = false;
  /// The tables that lose or gain rows with a partition or a tablespace.
  std::vector<TableId> refilled;

  /// Every table that it names, but for `like`.
  std::vector<TableId> Named() const;
};

struct StatementContext {
  /// The session's current one.
  std::string database;
  SqlMode mode;
  /// Whether the server stores the names of tables in lower case.
  bool lowers_names = false;
};

/// `text` is in UTF-8. What it does not know is kOther.
Statement ParseStatement(std::string_view text, const StatementContext& context);

}  // namespace inlet::mysql
