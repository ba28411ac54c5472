#include "connectors/mysql/changes/cascades.h"

#include <algorithm>

#include "base/text.h"
#include "mysql/client/dictionary.h"

namespace inlet::mysql {
namespace {

/// A change of a table's rows that the job must know of: a delete, or an update of one column.
struct WatchedChange {
  TableId table;
  std::optional<std::string> column = {};

  auto operator<=>(const WatchedChange&) const = default;
};

class CascadeSearch {
 public:
  explicit CascadeSearch(Connection& connection) : connection_(connection) {}

  Status StartAt(const Capture& capture, const TableId& table) {
    child_ = table;
    ARROW_ASSIGN_OR_RAISE(const std::vector<ForeignKey> keys, KeysOf(table));
    if (!capture.skips_deletes) ARROW_RETURN_NOT_OK(Visit({table}));
    for (const ForeignKey& key : keys) {
      for (const std::string& column : key.columns) {
        if (capture.skips_updates || !(capture.Reads(column) || capture.takes_added_columns))
          continue;
        ARROW_RETURN_NOT_OK(Visit({table, column}));
      }
    }
    return Status::OK();
  }

  Cascades found;

 private:
  Result<std::vector<ForeignKey>> KeysOf(const TableId& table) {
    if (const auto known = keys_.find(table); known != keys_.end()) return known->second;
    const Result<std::vector<ForeignKey>> keys = ReadForeignKeys(connection_, table);
    if (!keys.ok() && connection_.lacks_table()) return std::vector<ForeignKey>();
    if (!keys.ok() && connection_.was_denied()) {
      return Error(
          "{} has a foreign key that cascades from {}, which Inlet must watch and the account "
          "cannot see: GRANT SELECT ON {} to it",
          child_.ToString(), table.ToString(), Excerpt(table.Quoted(), 400));
    }
    ARROW_ASSIGN_OR_RAISE(keys_[table], keys);
    return keys;
  }

  Status Visit(const WatchedChange& change) {
    using enum ForeignKey::Action;
    if (!visited_.insert(change).second) return Status::OK();
    ARROW_ASSIGN_OR_RAISE(const std::vector<ForeignKey> keys, KeysOf(change.table));
    for (const ForeignKey& key : keys) {
      const bool has_column = change.column && std::ranges::any_of(key.columns, [&](auto& name) {
                                return SameColumnName(name, *change.column);
                              });
      if (change.column ? has_column && key.on_delete == kSetNull : key.on_delete == kCascade) {
        ARROW_RETURN_NOT_OK(Visit({key.parent}));
        CascadeFrom(key.parent).on_delete = true;
      }
      if (has_column && key.on_update != kNone) ARROW_RETURN_NOT_OK(VisitUpdates(key));
    }
    return Status::OK();
  }

  Status VisitUpdates(const ForeignKey& key) {
    for (const std::string& column : key.parent_columns) {
      ARROW_RETURN_NOT_OK(Visit({key.parent, column}));
    }
    const Result<Definition> parent = ReadDefinition(connection_, key.parent);
    if (!parent.ok()) return connection_.lacks_table() ? Status::OK() : parent.status();
    for (const std::string& column : key.parent_columns) {
      if (const auto index = parent->Find(column)) CascadeFrom(key.parent).on_update.insert(*index);
    }
    return Status::OK();
  }

  Cascade& CascadeFrom(const TableId& parent) {
    return found.try_emplace(parent, Cascade{child_}).first->second;
  }

  Connection& connection_;
  TableId child_;
  std::map<TableId, std::vector<ForeignKey>> keys_;
  std::set<WatchedChange> visited_;
};

}  // namespace

Result<bool> Cascade::IsSetOffBy(const Event& event, const TableMap& map) const {
  using enum RowsEvent::Operation;
  if (event.type == EventType::kPartialUpdateRows) return !on_update.empty();
  ARROW_ASSIGN_OR_RAISE(RowsEvent rows, RowsEvent::Parse(event, map.cells()));
  if (!rows.checks_foreign_keys() || rows.operation() == kInsert) return false;
  if (rows.operation() == kDelete) return on_delete;
  for (RowImage old, next; !on_update.empty() && !rows.done();) {
    ARROW_RETURN_NOT_OK(rows.Next(old, next));
    const auto changes = [&](size_t index) {
      return index < next.size() && next[index].state != Cell::State::kNotLogged &&
             (old[index].state != next[index].state || old[index].bytes != next[index].bytes);
    };
    if (std::ranges::any_of(on_update, changes)) return true;
  }
  return false;
}

Result<Cascades> FindCascades(Connection& connection, const SourceSpec& spec) {
  if (!spec.watches_other_tables()) return Cascades();
  ARROW_ASSIGN_OR_RAISE(const std::vector<TableId> tables, ListTables(connection));
  CascadeSearch search(connection);
  for (const Capture& capture : spec.captures) {
    for (const TableId& table : tables) {
      if (capture.Matches(table)) ARROW_RETURN_NOT_OK(search.StartAt(capture, table));
    }
  }
  return std::move(search.found);
}

Status CascadeWatch::Refresh() {
  ARROW_ASSIGN_OR_RAISE(const Position head, server_.Head());
  head_ = head.file_position;
  ARROW_ASSIGN_OR_RAISE(latest_, FindCascades(server_.connection(), spec_));
  if (!spec_.watches_other_tables()) cascades_.clear();
  for (const auto& [parent, cascade] : *latest_) {
    Cascade& merged = cascades_.try_emplace(parent, cascade).first->second;
    merged.on_delete |= cascade.on_delete;
    merged.on_update.insert(cascade.on_update.begin(), cascade.on_update.end());
  }
  return Status::OK();
}

Result<bool> CascadeWatch::Follow(const LoggedStatement& statement) {
  const auto matters = [this](const TableId& table) {
    return cascades_.contains(table) || spec_.Captures(table);
  };
  if (!cursor_.HasReached(head_) || statement.meaning.verb == Statement::Verb::kChangeRows ||
      std::ranges::none_of(statement.meaning.Named(), matters) ||
      (cascades_.empty() && ToLower(statement.text).find("references") == std::string::npos)) {
    return false;
  }
  ARROW_RETURN_NOT_OK(Refresh());
  return true;
}

bool CascadeWatch::DropOutdated() {
  if (!latest_ || !cursor_.HasReached(head_)) return false;
  cascades_ = *std::exchange(latest_, std::nullopt);
  return true;
}

}  // namespace inlet::mysql
