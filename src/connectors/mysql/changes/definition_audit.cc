#include "connectors/mysql/changes/definition_audit.h"

#include <algorithm>

namespace inlet::mysql {
namespace {

/// Only in what a statement, a table map and the server's dictionary all say alike.
bool SameType(const Column& left, const Column& right) {
  // MariaDB's JSON is text, and a table map has other types for those that Inlet does not read.
  if (left.kind() == Kind::kJson || right.kind() == Kind::kJson || left.kind() == Kind::kUnknown) {
    return true;
  }
  return left.kind() == right.kind() && left.precision == right.precision &&
         left.scale == right.scale &&
         (left.kind() != Kind::kInteger || left.is_unsigned == right.is_unsigned) &&
         (left.kind() != Kind::kString || SameCharset(left.charset, right.charset)) &&
         WithoutEmoji(left.labels) == WithoutEmoji(right.labels);
}

}  // namespace

bool ReadsAlike(const SourceSpec& spec, const TableId& table, const Definition& left,
                const Definition& right, bool compares_order) {
  for (const Capture& capture : spec.captures) {
    if (!capture.Matches(table)) continue;
    for (const Field& field : capture.columns) {
      const std::optional<size_t> one = left.Find(field.name);
      const std::optional<size_t> other = right.Find(field.name);
      if (one.has_value() != other.has_value() || (compares_order && one != other) ||
          (one && !SameType(left.columns[*one], right.columns[*other]))) {
        return false;
      }
    }
  }
  return true;
}

bool DefinitionAudit::Differs(const TableId& table, const Forecast& forecast) {
  if (!forecast.actual.ok()) return forecast.logged.has_value();
  int& hidden = state_.definitions.at(table).hidden_columns;
  hidden = std::max(hidden, forecast.actual->hidden_columns);
  return forecast.logged &&
         (forecast.logged->columns.size() != forecast.actual->columns.size() ||
          !ReadsAlike(spec_, table, *forecast.logged, *forecast.actual, /*compares_order=*/true));
}

Result<bool> DefinitionAudit::HasDrifted(const TableId& table, const Position& position) {
  if (const auto known = verdicts_.find(table);
      known != verdicts_.end() && position.file_position < known->second.head) {
    return known->second.has_drifted;
  }
  ARROW_ASSIGN_OR_RAISE(const Position head, server_.Head());
  const Forecast unchanged{state_.definitions.at(table),
                           ReadDefinition(server_.connection(), table)};
  if (IsTransient(unchanged.actual.status())) return unchanged.actual.status();
  if (!Differs(table, unchanged)) return (verdicts_[table] = {head.file_position}).has_drifted;

  // Logged statements may explain that. One pass over them serves every table.
  std::map<TableId, Definition> captured = state_.definitions;
  std::erase_if(captured, [this](const auto& entry) { return !spec_.Captures(entry.first); });
  ARROW_ASSIGN_OR_RAISE(const auto forecasts, ForecastDefinitions(server_, captured, position));
  for (const auto& [name, forecast] : forecasts) {
    verdicts_[name] = {head.file_position, Differs(name, forecast)};
  }
  return verdicts_.at(table).has_drifted;
}

}  // namespace inlet::mysql
