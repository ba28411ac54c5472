#include "connectors/mysql/changes/indirect_writes.h"

#include <algorithm>

#include "base/text.h"
#include "mysql/client/search.h"

namespace inlet::mysql {
namespace {

TableId InLowerCase(const TableId& table) {
  return {ToLower(table.database), ToLower(table.table)};
}

/// Amazon RDS and Percona's tools log statements for tables of their own, and the server logs one
/// for each table in memory that a restart emptied.
bool IsHousekeeping(const LoggedStatement& statement) {
  const auto is_theirs = [](const TableId& table) {
    return table.database == "mysql" || table.database == "percona";
  };
  return std::ranges::any_of(statement.meaning.tables, is_theirs) ||
         statement.text.ends_with("implicitly emptying in-memory table */");
}

}  // namespace

Result<std::optional<std::string>> IndirectWrites::Explain(const LoggedStatement& statement,
                                                           const Position& position,
                                                           StatementReader& statements) {
  const std::set<TableId>& names = statement.meaning.mentioned;
  if (names.empty() || !spec_.watches_other_tables() || IsHousekeeping(statement)) {
    return std::nullopt;
  }
  if (!(position.file_position < head_)) ARROW_RETURN_NOT_OK(Refresh(position, statements));
  // The statement is not quoted, since it holds the values of a table that the job does not read.
  constexpr std::string_view kCause = "a session whose binlog_format is not ROW logged a write";
  if (!programs_) {
    return fmt::format(
        "{} to another table as a statement, and a trigger may have passed it on. With SELECT and "
        "TRIGGER on *.*, the job can tell, and goes on if none did",
        kCause);
  }
  std::set<TableId> visited;
  for (const TableId& name : names) {
    if (!Reaches(name, visited)) continue;
    return fmt::format(
        "{} as a statement, which may have reached a captured table through a trigger, a view, a "
        "function or a foreign key in database {}",
        kCause, Excerpt(name.database));
  }
  return std::nullopt;
}

Status IndirectWrites::Refresh(const Position& position, StatementReader& statements) {
  ARROW_ASSIGN_OR_RAISE(const Position first, server_.Head());
  ARROW_ASSIGN_OR_RAISE(programs_, ListPrograms(server_.connection()));
  ARROW_ASSIGN_OR_RAISE(const Position last, server_.Head());
  head_ = first.file_position;
  dropped_.clear();
  if (!programs_) return Status::OK();
  return VisitEvents(server_, position, last.file_position,
                     [&](const Event& event, const LogCursor&) {
                       if (event.type != EventType::kQuery) return Status::OK();
                       ARROW_ASSIGN_OR_RAISE(const LoggedStatement later, statements.Read(event));
                       const Statement& meaning = later.meaning;
                       if (meaning.drops_program_in)
                         dropped_.insert({ToLower(*meaning.drops_program_in), ""});
                       if (meaning.verb == Statement::Verb::kDrop || meaning.replaces ||
                           !meaning.renames.empty()) {
                         for (const TableId& table : meaning.Named())
                           dropped_.insert(InLowerCase(table));
                       }
                       return Status::OK();
                     });
}

bool IndirectWrites::Reaches(const TableId& name, std::set<TableId>& visited) const {
  if (!visited.insert(name).second) return false;
  const auto is_it = [&](const auto& entry) { return InLowerCase(entry.first) == name; };
  if (dropped_.contains(name) || dropped_.contains({name.database, ""}) ||
      std::ranges::any_of(state_.cascades, is_it)) {
    return true;
  }
  const auto [first, end] = programs_->equal_range(name);
  return std::any_of(first, end, [&](const auto& program) {
    const auto leads_on = [&](const TableId& next) {
      return spec_.Captures(next) || Reaches(next, visited);
    };
    return program.second.empty() ||
           std::ranges::any_of(MentionedNames(program.second, {.database = name.database}),
                               leads_on);
  });
}

}  // namespace inlet::mysql
