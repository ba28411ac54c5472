// Questions that are answered by reading the binlog, on a connection of their own.
#pragma once

#include <map>
#include <vector>

#include "mysql/client/server.h"
#include "mysql/schema/definition.h"

namespace inlet::mysql {

/// Before the first transaction that the server still has.
Result<Position> FindEarliest(Server& server);
/// Before the transaction that starts at the place, or whose BEGIN does.
Result<Position> FindPlace(Server& server, const FilePosition& place);
/// Before the first transaction at or after a time; the end if there is none.
Result<Position> FindTime(Server& server, int64_t epoch_seconds);

using FoundDefinitions = std::map<TableId, Result<Definition>>;

/// The tables as they were at a position, or after the transaction there if `skips_one`. The server
/// tells only how they are now, so this reads the binlog from there on and undoes what it finds.
/// A table for which that cannot be done gets an error that quotes the statement.
Result<FoundDefinitions> FindDefinitions(Server& server, const std::vector<TableId>& tables,
                                         const Position& position, bool skips_one = false);

}  // namespace inlet::mysql
