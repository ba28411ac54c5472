#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/json.h"
#include "mysql/binlog/gtid_set.h"

namespace inlet::mysql {

/// A file position is an offset in a binlog file of one server.
struct FilePosition {
  static constexpr int64_t kFirstEvent = 4;

  std::string file;
  int64_t offset = kFirstEvent;

  /// `binlog.000003:1234`.
  std::string ToString() const;
  bool operator<(const FilePosition& other) const;
};

/// A landmark is a checksum of the start of a binlog file. It tells a binlog from another with the
/// same file names and GTIDs, as a reset or a restore makes.
struct Landmark {
  /// The checksum is of the events from the start of this file to here.
  FilePosition end;
  uint32_t checksum = 0;
};

/// A position is a point in the binlog between two transactions.
struct Position {
  /// `file_position` refers to the files of the server with this identity.
  std::string server;
  FilePosition file_position;
  /// These are all transactions before the position, if the server has GTIDs. They then define it,
  /// and `file_position` is only shown, so the position is good on a replica too.
  std::optional<GtidSet> gtids;
  /// The landmark is on that server, in the file of `file_position` or an earlier one.
  std::optional<Landmark> landmark = {};
};

/// Reading throws, as for any JSON.
void to_json(Json& json, const Position& position);
void from_json(const Json& json, Position& position);

}  // namespace inlet::mysql
