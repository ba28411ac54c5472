#include "mysql/schema/statement.h"

#include "base/text.h"

namespace inlet::mysql {
namespace {

using Action = ColumnChange::Action;
using Verb = Statement::Verb;

constexpr std::string_view kIndexWords =
    "index key unique fulltext spatial foreign check constraint partition";

class StatementParser {
 public:
  StatementParser(std::string_view text, const StatementContext& context)
      : tokens_(text, context.mode), context_(context) {}

  Statement Parse() && {
    if (tokens_.Take("create")) {
      tokens_.Take("or replace");
      if (tokens_.Take("table")) ParseCreate();
    } else if (tokens_.Take("alter")) {
      SkipAny("online ignore");
      if (tokens_.Take("table")) ParseAlter();
    } else if (tokens_.Take("rename table") || tokens_.Take("rename tables")) {
      ParseRename();
    } else if (tokens_.Take("drop")) {
      ParseDrop();
    } else if (tokens_.Take("truncate")) {
      tokens_.Take("table");
      ChangeRowsOf(TakeTable());
    } else if (tokens_.Take("insert") || tokens_.Take("replace")) {
      SkipAny("low_priority delayed high_priority ignore into");
      ChangeRowsOf(TakeTable());
    } else if (tokens_.Take("load")) {
      while (tokens_.type() != Tokens::Type::kEnd && !tokens_.Take("into table")) tokens_.Advance();
      ChangeRowsOf(TakeTable());
    } else if (tokens_.IsAnyOf("update delete with")) {
      ParseUpdateOrDelete();
    }
    return std::move(statement_);
  }

 private:
  void SkipAny(std::string_view words) {
    while (tokens_.IsAnyOf(words)) tokens_.Advance();
  }

  std::string TakeTableName() {
    const std::string name = tokens_.TakeName().value_or("");
    return context_.lowers_names ? ToLower(name) : name;
  }

  TableId TakeTable() {
    std::string first = TakeTableName();
    if (!tokens_.Take(".")) return {context_.database, std::move(first)};
    return {std::move(first), TakeTableName()};
  }

  void ChangeRowsOf(TableId table) {
    statement_.verb = Verb::kChangeRows;
    statement_.tables.push_back(std::move(table));
  }

  /// Any of the joined tables may be written.
  void ParseUpdateOrDelete() {
    while (tokens_.type() != Tokens::Type::kEnd && !tokens_.IsAnyOf("set where")) {
      if (tokens_.type() == Tokens::Type::kSymbol) {
        tokens_.SkipOne();
      } else {
        ChangeRowsOf(TakeTable());
      }
    }
  }

  void ParseRename() {
    statement_.verb = Verb::kRename;
    tokens_.Take("if exists");
    do {
      TableId from = TakeTable();
      while (!tokens_.AtItemEnd() && !tokens_.Take("to")) tokens_.Advance();
      statement_.renames.emplace_back(std::move(from), TakeTable());
    } while (tokens_.Take(","));
  }

  void ParseDrop() {
    if (tokens_.Take("database") || tokens_.Take("schema")) {
      tokens_.Take("if exists");
      statement_ = {.verb = Verb::kDropDatabase, .tables = {{TakeTableName(), ""}}};
    } else if (tokens_.Take("table") || tokens_.Take("tables")) {
      tokens_.Take("if exists");
      statement_.verb = Verb::kDrop;
      do {
        statement_.tables.push_back(TakeTable());
      } while (tokens_.Take(","));
    }
  }

  void ParseCreate() {
    statement_.verb = Verb::kCreate;
    statement_.if_not_exists = tokens_.Take("if not exists");
    statement_.tables = {TakeTable()};
    if (tokens_.Take("like") || tokens_.Take("( like")) {
      statement_.like = TakeTable();
      return;
    }
    statement_.is_understood = tokens_.Take("(");
    ParseElements();
    ParseTableOptions();
    while (tokens_.Take(",")) ParseTableOptions();
  }

  /// To just after the closing bracket.
  void ParseElements() {
    do {
      ParseElement();
    } while (tokens_.Take(","));
    statement_.is_understood &= tokens_.Take(")");
  }

  void ParseElement() {
    if (tokens_.Take("constraint") && !tokens_.IsAnyOf("primary unique foreign check")) {
      tokens_.Advance();
    }
    if (tokens_.Take("primary key")) {
      ParseKey();
    } else if (!tokens_.IsAnyOf(kIndexWords) && !tokens_.Take("period for")) {
      const bool is_optional = tokens_.Take("if not exists");
      ParseColumn({.is_optional = is_optional}, tokens_.TakeName());
    }
    tokens_.SkipItem();
  }

  void ParseKey() {
    while (!tokens_.AtItemEnd() && !tokens_.Take("(")) tokens_.Advance();
    statement_.key.emplace();
    do {
      statement_.key->push_back(tokens_.TakeName().value_or(""));
      tokens_.SkipItem();
    } while (tokens_.Take(","));
    tokens_.Take(")");
  }

  void ParseColumn(ColumnChange change, std::optional<std::string> name) {
    std::optional<ColumnSyntax> syntax = name ? ParseColumnSyntax(*name, tokens_) : std::nullopt;
    if (!syntax) {
      statement_.is_understood = false;
      return;
    }
    if (syntax->is_primary_key) statement_.key = {{*name}};
    change.syntax = std::move(*syntax);
    statement_.changes.push_back(std::move(change));
  }

  void ParseTableOptions() {
    while (!tokens_.AtItemEnd()) {
      if (const std::optional<std::string> charset = TakeCharsetClause(tokens_)) {
        if (*charset != "default" || !statement_.charset) {
          statement_.charset = *charset == "default" ? "" : *charset;
        }
      } else {
        // A query adds columns, and so do MariaDB's versioned tables.
        if (tokens_.IsAnyOf("select versioning")) statement_.is_understood = false;
        tokens_.SkipOne();
      }
    }
  }

  void ParseAlter() {
    statement_.verb = Verb::kAlter;
    tokens_.Take("if exists");
    statement_.tables = {TakeTable()};
    if (!tokens_.Take("nowait") && tokens_.Take("wait")) tokens_.Advance();
    do {
      ParseAlteration();
      tokens_.SkipItem();
    } while (tokens_.Take(","));
    statement_.is_understood &= tokens_.type() == Tokens::Type::kEnd;
  }

  /// Takes `[COLUMN] [IF EXISTS] name`.
  ColumnChange TakeChangedColumn(Action action) {
    tokens_.Take("column");
    const bool is_optional = tokens_.Take("if exists");
    return {
        .action = action, .old_name = tokens_.TakeName().value_or(""), .is_optional = is_optional};
  }

  void ParseAlteration() {
    if (tokens_.Take("add system versioning") || tokens_.Take("drop system versioning")) {
      statement_.is_understood = false;
    } else if (tokens_.Take("drop partition") || tokens_.Take("truncate partition") ||
               tokens_.Take("exchange partition") || tokens_.IsAnyOf("discard import")) {
      ParseRefill();
    } else if (tokens_.Take("add")) {
      tokens_.Take("column");
      tokens_.Take("(") ? ParseElements() : ParseElement();
    } else if (tokens_.Take("drop primary key")) {
      if (!statement_.key) statement_.key.emplace();
    } else if (tokens_.Take("drop")) {
      if (tokens_.IsAnyOf(kIndexWords)) return;
      statement_.changes.push_back(TakeChangedColumn(Action::kDrop));
    } else if (tokens_.Take("change")) {
      ColumnChange change = TakeChangedColumn(Action::kModify);
      ParseColumn(std::move(change), tokens_.TakeName());
    } else if (tokens_.Take("modify")) {
      const ColumnChange change = TakeChangedColumn(Action::kModify);
      ParseColumn(change, change.old_name);
    } else if (tokens_.Take("rename")) {
      ParseRenaming();
    } else if (!tokens_.IsAnyOf("alter order reorganize")) {
      statement_.converts |= tokens_.Take("convert to");
      ParseTableOptions();
    }
  }

  void ParseRefill() {
    statement_.refilled = statement_.tables;
    // The partitions' names have commas between them.
    while (tokens_.type() != Tokens::Type::kEnd) {
      if (tokens_.Take("with table")) {
        statement_.refilled.push_back(TakeTable());
      } else {
        tokens_.Advance();
      }
    }
  }

  void ParseRenaming() {
    if (tokens_.IsAnyOf("column")) {
      ColumnChange change = TakeChangedColumn(Action::kRename);
      tokens_.Take("to");
      change.syntax.column.name = tokens_.TakeName().value_or("");
      statement_.changes.push_back(std::move(change));
    } else if (!tokens_.IsAnyOf("index key")) {
      SkipAny("to as =");
      statement_.renames = {{statement_.tables[0], TakeTable()}};
    }
  }

  Tokens tokens_;
  const StatementContext& context_;
  Statement statement_;
};

}  // namespace

std::vector<TableId> Statement::Named() const {
  std::vector<TableId> named = tables;
  named.insert(named.end(), refilled.begin(), refilled.end());
  for (const auto& [from, to] : renames) named.insert(named.end(), {from, to});
  return named;
}

Statement ParseStatement(std::string_view text, const StatementContext& context) {
  return StatementParser(text, context).Parse();
}

}  // namespace inlet::mysql
