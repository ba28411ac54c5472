#include "connectors/mysql/start/table_check.h"

#include <set>

#include "base/log.h"
#include "base/text.h"
#include "connectors/mysql/rows/converter.h"
#include "connectors/mysql/table_options.h"

namespace inlet::mysql {

Status CheckColumnNames(Connection& connection, const Capture& capture, const SourceState& state) {
  Fields missing = capture.columns;
  std::set<std::string> names;
  const auto strike = [&](const Definition& definition) {
    std::erase_if(missing,
                  [&](const Field& field) { return definition.Find(field.name).has_value(); });
    for (const Column& column : definition.columns) names.insert(column.name);
  };
  for (const auto& [table, definition] : state.definitions) {
    if (!missing.empty() && capture.Matches(table)) strike(definition);
  }
  if (names.empty()) return Status::OK();
  // A column that schema evolution brought may be dropped again.
  if (const auto own = state.captures.find(capture.key); own != state.captures.end()) {
    strike({.columns = own->second.added});
  }
  if (missing.empty()) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(const std::vector<TableId> tables, ListTables(connection));
  for (const TableId& table : tables) {
    if (missing.empty() || !capture.Matches(table)) continue;
    ARROW_ASSIGN_OR_RAISE(const Definition definition, ReadDefinition(connection, table));
    strike(definition);
  }
  if (missing.empty()) return Status::OK();
  return Error(
      "column '{0}' of table {1} is not in MySQL{2}\nCorrect its name, or make it "
      "`{0} AS CAST(NULL AS {3})`",
      missing[0].name, capture.display_name,
      DidYouMean(missing[0].name, {names.begin(), names.end()}),
      missing[0].type.WithNullable(true).ToString());
}

Status CheckColumns(Server& server, const Capture& capture, const SourceState& state) {
  for (const auto& [table, definition] : state.definitions) {
    if (!capture.Matches(table)) continue;
    for (const Field& field : capture.columns) {
      const std::optional<size_t> index = definition.Find(field.name);
      if (!index) continue;
      ARROW_RETURN_NOT_OK(
          WithContext(CheckReadable(definition.columns[*index], field.type), table.ToString()));
    }
  }
  // A resnapshot's state does not have its added columns yet, so the reader checks the names.
  return state.resnapshot_time != 0 ? Status::OK()
                                    : CheckColumnNames(server.connection(), capture, state);
}

Status WarnOfCascades(Server& server, const SourceSpec& spec) {
  ARROW_ASSIGN_OR_RAISE(const Cascades cascades, FindCascades(server.connection(), spec));
  for (const auto& [parent, cascade] : cascades) {
    LogWarning(
        "{} has a foreign key with CASCADE or SET NULL, whose changes InnoDB does not log, so the "
        "job will {} when a row of {} {}; see '{}'",
        cascade.child.ToString(),
        spec.on_unlogged == GapPolicy::kSnapshot ? "read its tables again" : "stop",
        parent.ToString(), cascade.on_delete ? "is deleted" : "gets another key",
        kOnUnloggedChange.name);
  }
  return Status::OK();
}

}  // namespace inlet::mysql
