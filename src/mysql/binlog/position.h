#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/json.h"
#include "mysql/binlog/gtid_set.h"

namespace inlet::mysql {

/// A place in the binlog of one server.
struct FilePosition {
  static constexpr int64_t kFirstEvent = 4;

  std::string file;
  int64_t offset = kFirstEvent;

  /// `binlog.000003:1234`.
  std::string ToString() const;
  bool operator<(const FilePosition& other) const;
};

/// Tells a binlog from one with the same file names and GTIDs, as a reset or a restore makes.
struct Landmark {
  /// The checksum is of the events from the start of this file to here.
  FilePosition end;
  uint32_t checksum = 0;
};

/// A place between two transactions.
struct Position {
  /// The server whose files `file_position` counts in.
  std::string server;
  FilePosition file_position;
  /// Every transaction before it, if the server names them. Then these count, and `file_position`
  /// is only for people, so the position is good on a replica too.
  std::optional<GtidSet> gtids;
  /// Of that server, in the file of `file_position` or an earlier one.
  std::optional<Landmark> landmark = {};
};

/// Reading throws, as for any JSON.
void to_json(Json& json, const Position& position);
void from_json(const Json& json, Position& position);

}  // namespace inlet::mysql
