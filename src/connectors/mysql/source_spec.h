// These types hold what a script asks of a MySQL source. They are immutable once planned.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "functions/regex.h"
#include "mysql/binlog/position.h"
#include "mysql/client/connection.h"
#include "mysql/schema/definition.h"
#include "types/time_zone.h"
#include "types/type.h"

namespace inlet::mysql {

/// A source's identity is this, and then the pattern of each capture.
inline constexpr std::string_view kIdentityStart = "mysql:";

enum class Metadata { kDatabase, kTable, kTime, kRowKind };

/// A capture is one table of the script. It stands for all the MySQL tables that its patterns
/// match.
struct Capture {
  /// These are the table's qualified name, and its name in messages.
  std::string sql_name;
  std::string display_name;
  /// `database-name`, a dot, and `table-name`.
  std::string pattern_text;
  std::string regex_text;
  Regex pattern;
  /// What a checkpoint calls it: the pattern, numbered if the source has it twice.
  std::string key;

  /// Those that the query uses.
  Fields columns;
  std::vector<Metadata> metadata;
  std::vector<std::string> declared_names;
  bool takes_added_columns = false;
  bool is_append_only = false;
  /// The changes in the binlog that it leaves out.
  bool skips_inserts = false;
  bool skips_updates = false;
  bool skips_deletes = false;

  /// These say how values are converted. Without a zone, the server's is used.
  std::optional<TimeZone> zone;
  enum class BinaryForm { kBytes, kBase64, kHex };
  BinaryForm binary_form = BinaryForm::kBytes;
  bool compacts_logged_json = false;

  /// This says whether a start reads the rows that are there.
  bool takes_snapshot = true;
  int64_t chunk_rows = 0;
  /// For a table without a key.
  std::string chunk_key_column;
  /// This lets a table with neither a key nor that column be read as one chunk. Batch mode takes a
  /// snapshot unasked, so it cannot expect the script to name the column.
  bool may_lack_key = false;

  bool Matches(const TableId& table) const;
  bool Declares(std::string_view column) const;
  bool Reads(std::string_view column) const;
};

/// Returns the table that this one is a copy of, if it has a name such as `_orders_gho`. gh-ost and
/// pt-online-schema-change alter such a copy, and swap it in.
std::optional<TableId> OriginalOf(const TableId& table);

/// A Startup says where a job without a checkpoint begins in the binlog.
struct Startup {
  enum class Mode { kHead, kEarliest, kFilePosition, kGtids, kTime };

  Mode mode = Mode::kHead;
  FilePosition file_position;
  GtidSet gtids;
  int64_t epoch_millis = 0;
  /// This many events and rows of the first transaction are skipped.
  int64_t skip_events = 0;
  int64_t skip_rows = 0;
};

/// A GapPolicy says what to do when changes cannot be had from the binlog.
enum class GapPolicy { kFail, kIgnore, kSnapshot };

/// A source spec describes the tables that one binlog connection serves.
struct SourceSpec {
  std::vector<Capture> captures;
  /// Tables with the same merge key can share a connection.
  std::string merge_key;

  Endpoint endpoint;
  /// 0 if the script leaves it open.
  uint32_t server_id = 0;
  Duration heartbeat{0};
  int64_t most_connections = 1;
  Startup startup;
  /// It ends with the snapshot.
  bool is_bounded = false;
  GapPolicy on_purged = GapPolicy::kFail;
  GapPolicy on_unlogged = GapPolicy::kFail;

  bool Captures(const TableId& table) const;
  /// Returns whether a write to another table counts, if it may change a captured one unseen.
  bool watches_other_tables() const { return !is_bounded && on_unlogged != GapPolicy::kIgnore; }
};

}  // namespace inlet::mysql
