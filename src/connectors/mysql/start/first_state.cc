#include "connectors/mysql/start/first_state.h"

#include <algorithm>

#include "base/log.h"
#include "base/text.h"
#include "connectors/mysql/changes/column_changes.h"
#include "connectors/mysql/start/server_check.h"
#include "connectors/mysql/start/table_check.h"
#include "mysql/client/search.h"

namespace inlet::mysql {
namespace {

Result<Position> FindGtids(Server& server, GtidSet gtids) {
  if (!server.has_gtids()) {
    return Error("{} has gtid_mode off; start from a file and a position instead",
                 server.endpoint().ToString());
  }
  ARROW_ASSIGN_OR_RAISE(const GtidSet purged, server.PurgedGtids());
  ARROW_ASSIGN_OR_RAISE(const std::vector<FilePosition> files, server.ListFiles());
  gtids.FillIn(purged);
  const SourceState state{.position = {server.identity(), {files.front().file}, std::move(gtids)}};
  ARROW_ASSIGN_OR_RAISE(const std::optional<std::string> gap, FindGap(server, state));
  if (gap) return Error("cannot start from the GTID set: {}", *gap);
  return state.position;
}

Result<Position> FindStart(Server& server, const Startup& startup) {
  switch (startup.mode) {
    case Startup::Mode::kEarliest:
      return FindEarliest(server);
    case Startup::Mode::kFilePosition:
      return FindFilePosition(server, startup.file_position);
    case Startup::Mode::kGtids:
      return FindGtids(server, startup.gtids);
    case Startup::Mode::kTime:
      return FindTime(server, FloorDiv(startup.epoch_millis, 1'000));
    default:
      return server.Head();
  }
}

/// Fills in what a state at the head of the binlog knows of the tables.
Status DescribeTables(Server& server, const SourceSpec& spec, const std::vector<TableId>& tables,
                      SourceState& state) {
  ARROW_ASSIGN_OR_RAISE(const FoundDefinitions found,
                        FindDefinitions(server, tables, state.position));
  for (const auto& [table, definition] : found) {
    if (!definition.ok()) {
      return TransientError("{} changed while the job started: {}", table.ToString(),
                            definition.status().message());
    }
    state.definitions[table] = *definition;
  }
  for (const Capture& capture : spec.captures) {
    ARROW_RETURN_NOT_OK(CheckColumns(server, capture, state));
    for (const auto& [table, definition] : state.definitions) {
      if (!capture.Matches(table) || !(capture.takes_snapshot || state.resnapshot_time != 0))
        continue;
      ARROW_ASSIGN_OR_RAISE(state.captures[capture.key].snapshots[table],
                            PlanSnapshot(server.connection(), capture, table, definition));
    }
  }
  return Status::OK();
}

}  // namespace

Result<SourceState> MakeFirstState(Server& server, const SourceSpec& spec,
                                   const std::vector<TableId>& tables) {
  SourceState state{
      .partial = {.skip_events = spec.startup.skip_events, .skip_rows = spec.startup.skip_rows}};
  ARROW_RETURN_NOT_OK(WarnOfCascades(server, spec));
  ARROW_ASSIGN_OR_RAISE(state.position, FindStart(server, spec.startup));
  // In the past, finding a definition can take long, and the binlog may give it by itself.
  if (spec.startup.mode == Startup::Mode::kHead) {
    ARROW_RETURN_NOT_OK(DescribeTables(server, spec, tables, state));
  }
  return state;
}

Status AddToState(Server& server, const SourceSpec& spec, const std::vector<TableId>& tables,
                  SourceState& state) {
  SourceState added{.position = state.position};
  const Status described = DescribeTables(server, spec, tables, added);
  if (!described.ok()) return Error("{}", described.message());
  state.definitions.merge(added.definitions);
  for (auto& [key, capture] : added.captures)
    state.captures[key].snapshots.merge(capture.snapshots);
  return Status::OK();
}

Result<SourceState> MakeResnapshotState(Server& server, const SourceSpec& spec,
                                        const std::vector<TableId>& tables,
                                        const SourceState& old) {
  SourceState state{.resnapshot_time = std::max(NowMillis(), old.resnapshot_time + 1)};
  ARROW_ASSIGN_OR_RAISE(state.position, server.Head());
  ARROW_RETURN_NOT_OK(DescribeTables(server, spec, tables, state));
  for (const Capture& capture : spec.captures) {
    std::vector<Column>& added = state.captures[capture.key].added;
    if (old.captures.contains(capture.key)) added = old.captures.at(capture.key).added;
    for (const auto& [table, after] : state.definitions) {
      const auto before = old.definitions.find(table);
      if (!capture.Matches(table) || before == old.definitions.end()) continue;
      ARROW_RETURN_NOT_OK(WithContext(CheckStillReadable(capture, added, before->second, after),
                                      fmt::format("{} has been altered", table.ToString())));
      NoteAddedColumns(capture, before->second, after, {}, added);
    }
  }
  return state;
}

}  // namespace inlet::mysql
