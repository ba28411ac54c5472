#include "mysql/schema/alteration.h"

#include <algorithm>
#include <set>

namespace inlet::mysql {
namespace {

bool HasText(const Column& column) {
  const Kind kind = column.kind();
  return (kind == Kind::kString || kind == Kind::kEnum || kind == Kind::kSet) &&
         column.charset != kBinaryCharset;
}

/// As MySQL does it: drops and changes name the old columns, all at once. Then the columns that are
/// new or move are placed in turn, by the new names.
std::optional<Definition> RearrangeColumns(const Definition& before,
                                           const std::vector<ColumnChange>& changes) {
  using Action = ColumnChange::Action;
  std::vector<std::optional<Column>> kept(before.columns.begin(), before.columns.end());
  std::vector<ColumnChange> placed;
  for (ColumnChange change : changes) {
    Column& column = change.syntax.column;
    if (change.action == Action::kAdd) {
      placed.push_back(std::move(change));
      continue;
    }
    const std::optional<size_t> index = before.Find(change.old_name);
    if (!index && change.is_optional) continue;
    if (!index || !kept[*index]) return std::nullopt;
    column.key_part = kept[*index]->key_part;
    if (change.action == Action::kRename) {
      kept[*index]->name = column.name;
    } else if (change.action == Action::kDrop) {
      kept[*index].reset();
    } else {
      kept[*index] = column;
      if (change.syntax.after) placed.push_back(std::move(change));
    }
  }

  Definition after = before;
  after.columns.clear();
  for (std::optional<Column>& column : kept) {
    if (column) after.columns.push_back(std::move(*column));
  }
  for (const ColumnChange& change : placed) {
    const Column& column = change.syntax.column;
    const std::optional<std::string>& previous = change.syntax.after;
    if (const std::optional<size_t> old = after.Find(column.name)) {
      if (change.action == Action::kAdd && change.is_optional) continue;
      if (change.action == Action::kAdd) return std::nullopt;
      after.columns.erase(after.columns.begin() + static_cast<ptrdiff_t>(*old));
    }
    size_t column_index = previous ? 0 : after.columns.size();
    if (previous && !previous->empty()) {
      const std::optional<size_t> index = after.Find(*previous);
      if (!index) return std::nullopt;
      column_index = *index + 1;
    }
    after.columns.insert(after.columns.begin() + static_cast<ptrdiff_t>(column_index), column);
  }
  return after;
}

}  // namespace

std::optional<Definition> Alter(const Definition& before, const Statement& statement,
                                const std::string& database_charset) {
  if (!statement.is_understood) return std::nullopt;
  std::optional<Definition> after = RearrangeColumns(before, statement.changes);
  if (!after) return after;
  after->charset = statement.charset.value_or(before.charset);
  if (after->charset.empty()) after->charset = database_charset;
  for (Column& column : after->columns) {
    if (HasText(column) && (column.charset.empty() || statement.converts)) {
      column.charset = after->charset;
      column.collation.clear();
    }
    if (statement.key) {
      const auto is_named = [&](const auto& name) { return SameColumnName(name, column.name); };
      const auto part = std::ranges::find_if(*statement.key, is_named);
      column.key_part =
          part == statement.key->end() ? 0 : static_cast<int>(part - statement.key->begin()) + 1;
    }
    if (column.key_part > 0) column.nullable = false;
  }
  return after;
}

std::optional<Definition> UndoAlter(const Definition& after, const Statement& statement) {
  using Action = ColumnChange::Action;
  if (!statement.is_understood || statement.converts) return std::nullopt;
  Definition before = after;
  std::set<size_t, std::greater<>> added;
  for (const ColumnChange& change : statement.changes) {
    const std::optional<size_t> index = after.Find(change.syntax.column.name);
    if (change.action == Action::kDrop || change.is_optional || !index) return std::nullopt;
    if (change.action == Action::kAdd) {
      added.insert(*index);
    } else if (change.syntax.after || !change.syntax.column.labels.empty()) {
      return std::nullopt;
    } else {
      before.columns[*index].name = change.old_name;
    }
  }
  for (const size_t index : added) {
    before.columns.erase(before.columns.begin() + static_cast<ptrdiff_t>(index));
  }
  return before;
}

}  // namespace inlet::mysql
