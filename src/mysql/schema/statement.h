// What a statement in the binlog does to tables.
#pragma once

#include <optional>
#include <set>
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

struct ForeignKey {
  enum class Action { kNone, kCascade, kSetNull };

  std::vector<std::string> columns;
  TableId parent;
  std::vector<std::string> parent_columns;
  Action on_delete = Action::kNone;
  Action on_update = Action::kNone;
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
  /// For a write that was logged as a statement: its MentionedNames. A trigger, a view or a
  /// function among them can write to any table.
  std::set<TableId> mentioned;
  /// The database in which it drops or replaces a trigger, a view or a stored routine.
  std::optional<std::string> drops_program_in;
  /// For a trigger of pt-online-schema-change: the copy that it inserts into.
  std::optional<TableId> copy;
  bool is_from_gh_ost = false;

  // The members from here on are for kCreate and kAlter. After a statement that is not understood,
  // the table's columns are unknown.
  bool is_understood = true;
  bool if_not_exists = false;
  /// MariaDB's OR REPLACE, and its WITH or ADD SYSTEM VERSIONING.
  bool replaces = false;
  bool adds_versioning = false;
  bool is_strict = false;
  bool adds_unique_key = false;
  std::vector<ForeignKey> foreign_keys;
  std::optional<TableId> like;
  std::vector<ColumnChange> changes;
  /// The new primary key; empty if it is dropped.
  std::optional<std::vector<std::string>> key;
  /// The table's new character set; empty for the database's.
  std::optional<std::string> charset;
  /// This says whether that applies to the columns that it has.
  bool converts = false;
  /// The tables that lose or gain rows that are not logged, as with a partition.
  std::vector<TableId> refilled;

  /// Returns every table that it names, but for `like`.
  std::vector<TableId> Named() const;
};

struct StatementContext {
  /// The session's current one.
  std::string database;
  SqlMode mode;
  /// This says whether the server stores the names of tables in lower case.
  bool lowers_names = false;
};

/// Returns every word of the text, in lower case, as if it named a table or a routine.
std::set<TableId> MentionedNames(std::string_view text, const StatementContext& context);

/// `text` is in UTF-8. What it does not know is kOther.
Statement ParseStatement(std::string_view text, const StatementContext& context);

}  // namespace inlet::mysql
