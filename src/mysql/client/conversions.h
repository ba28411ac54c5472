// How a server converts text and times, asked of the server itself.
#pragma once

#include <cstdint>
#include <map>

#include "mysql/client/server.h"
#include "mysql/schema/charsets.h"

namespace inlet::mysql {

/// Returns a function that reads a character set's code table from the server, once in a process.
/// The server's connection must outlive it, and be idle when it is called.
CodeTables CodeTablesOf(Server& server);

/// ZoneOffsets holds the zone that a server gives its sessions. With `time_zone` = SYSTEM it has no
/// name.
struct ZoneOffsets {
  static Result<ZoneOffsets> Read(Server& server);

  /// Returns the seconds to add to an instant to get the wall clock.
  int32_t At(int64_t epoch_seconds) const;

  /// Each offset, by the second from which it holds.
  std::map<int64_t, int32_t> since = {{0, 0}};
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ZoneOffsets, since)

}  // namespace inlet::mysql
