// These functions search the binlog, each on a connection of its own.
#pragma once

#include <functional>
#include <map>
#include <vector>

#include "mysql/binlog/log_cursor.h"
#include "mysql/client/statement_reader.h"

namespace inlet::mysql {

/// Returns the position before the first transaction that the server still has.
Result<Position> FindEarliest(Server& server);
/// Returns the position before the transaction that starts at this offset, or whose BEGIN does.
Result<Position> FindFilePosition(Server& server, const FilePosition& file_position);
/// Returns the position before the first transaction at or after a time, or the end if there is
/// none.
Result<Position> FindTime(Server& server, int64_t epoch_seconds);

/// Reads a file from its start to the event that reaches `end`, or to the end of the binlog.
Result<Landmark> ReadLandmark(Server& server, const FilePosition& end);

/// Shows the events that a cursor gives, from a position until it has reached `end`.
Status VisitEvents(Server& server, const Position& start, const FilePosition& end,
                   const std::function<Status(const Event&, const LogCursor&)>& visit);

using FoundDefinitions = std::map<TableId, Result<Definition>>;

/// Returns the tables as they were at a position, or after the transaction there if `skips_one`.
/// The server tells only how they are now, so this reads the binlog from there on and undoes what
/// it finds. A table for which that cannot be done gets an error that quotes the statement. That is
/// a KeyError if the table was created after the position.
Result<FoundDefinitions> FindDefinitions(Server& server, const std::vector<TableId>& tables,
                                         const Position& position, bool skips_one = false);

/// A forecast holds two definitions of a table at the end of the binlog. They differ if it was
/// altered without being logged.
struct Forecast {
  /// What the logged statements make of it. Nothing if they drop it, or are not understood.
  std::optional<Definition> logged;
  /// What the server says of it.
  Result<Definition> actual;
};

/// Returns the forecasts of the tables that had these definitions at the position.
Result<std::map<TableId, Forecast>> ForecastDefinitions(
    Server& server, const std::map<TableId, Definition>& definitions, const Position& position);

}  // namespace inlet::mysql
