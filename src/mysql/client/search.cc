#include "mysql/client/search.h"

#include <zlib.h>

#include <algorithm>

#include "base/text.h"
#include "mysql/client/binlog_stream.h"
#include "mysql/client/dictionary.h"
#include "mysql/client/statement_reader.h"
#include "mysql/schema/alteration.h"

namespace inlet::mysql {
namespace {

/// Short, so that the server soon notices when a search has ended.
constexpr BinlogStream::Options kSearchOptions{.heartbeat = Duration(200)};

/// The next event that the cursor shows, or nothing once `end` is reached.
Result<std::optional<Event>> NextBefore(BinlogStream& stream, const FilePosition& end) {
  while (true) {
    ARROW_ASSIGN_OR_RAISE(const std::optional<Event> event, stream.cursor().Next());
    if (event || stream.cursor().HasReached(end)) return event;
    ARROW_RETURN_NOT_OK(stream.Pull(Duration(2)));
  }
}

/// Reads a file from its start, where it says which transactions came before it.
Result<std::unique_ptr<BinlogStream>> OpenFile(Server& server, const std::string& file) {
  ARROW_ASSIGN_OR_RAISE(
      auto stream, BinlogStream::Open(server, {.file_position = {.file = file}}, kSearchOptions));
  if (server.has_gtids()) stream->cursor().CollectGtids();
  return stream;
}

/// What becomes of one table after the position.
struct Fate {
  TableId name;
  std::vector<LoggedStatement> alterations;
  Status loss;
  Result<Definition> now;

  /// Whether the statement concerns the table.
  bool Follow(const LoggedStatement& statement) {
    using enum Statement::Verb;
    const Statement& meaning = statement.meaning;
    if (!loss.ok() || meaning.verb == kChangeRows || meaning.if_not_exists) return false;
    const bool is_subject =
        std::ranges::count(meaning.tables, name) > 0 ||
        (meaning.verb == kDropDatabase && meaning.tables[0].database == name.database);
    if (is_subject && meaning.verb == kAlter) alterations.push_back(statement);
    if (is_subject && meaning.verb != kAlter) loss = Hidden(statement);
    if (is_subject && meaning.verb == kCreate && alterations.empty() && !meaning.replaces) {
      loss = Status::KeyError(loss.message());
    }
    bool is_renamed = false;
    for (const auto& [from, to] : meaning.renames) {
      if (from != name) continue;
      name = to;
      is_renamed = true;
    }
    return is_subject || is_renamed;
  }

  Result<Definition> Undo() const {
    ARROW_RETURN_NOT_OK(loss);
    ARROW_ASSIGN_OR_RAISE(Definition definition, now);
    for (const LoggedStatement& statement : alterations | std::views::reverse) {
      std::optional<Definition> before = UndoAlter(definition, statement.meaning);
      if (!before) return Hidden(statement);
      definition = std::move(*before);
    }
    return definition;
  }

  std::optional<Definition> Redo(std::optional<Definition> definition,
                                 const std::string& database_charset) const {
    if (!loss.ok()) return std::nullopt;
    for (const LoggedStatement& statement : alterations) {
      if (definition) definition = Alter(*definition, statement.meaning, database_charset);
    }
    return definition;
  }

  static Status Hidden(const LoggedStatement& statement) {
    return Error("a later statement does not tell what they were: {}", statement.Quote());
  }
};

class DefinitionSearch {
 public:
  static Result<std::map<TableId, Fate>> Run(Server& server, const std::vector<TableId>& tables,
                                             const Position& position, bool skips_one) {
    ARROW_ASSIGN_OR_RAISE(StatementReader statements, StatementReader::Make(server));
    ARROW_ASSIGN_OR_RAISE(const auto stream, BinlogStream::Open(server, position, kSearchOptions));
    return DefinitionSearch(server, *stream, std::move(statements), skips_one).Follow(tables);
  }

 private:
  DefinitionSearch(Server& server, BinlogStream& stream, StatementReader statements, bool skips_one)
      : server_(server),
        stream_(stream),
        statements_(std::move(statements)),
        skips_one_(skips_one) {}

  Result<std::map<TableId, Fate>> Follow(const std::vector<TableId>& tables) {
    for (const TableId& table : tables) fates_[table].name = table;
    ARROW_RETURN_NOT_OK(ReadToHead());
    // What the server says is in step with the binlog only if nothing changed while it was asked.
    while (true) {
      for (auto& [table, fate] : fates_) {
        fate.now = ReadDefinition(server_.connection(), fate.name);
        if (IsTransient(fate.now.status())) return fate.now.status();
      }
      ARROW_ASSIGN_OR_RAISE(const bool has_changed, ReadToHead());
      if (!has_changed) return std::move(fates_);
    }
  }

  Result<bool> ReadToHead() {
    ARROW_ASSIGN_OR_RAISE(const Position head, server_.Head());
    bool has_changed = false;
    while (true) {
      ARROW_ASSIGN_OR_RAISE(const std::optional<Event> event,
                            NextBefore(stream_, head.file_position));
      if (!event) return has_changed;
      if (event->type != EventType::kQuery) continue;
      if (skips_one_ && stream_.cursor().transaction_number() <= 1) continue;
      ARROW_ASSIGN_OR_RAISE(const LoggedStatement statement, statements_.Read(*event));
      if (statement.meaning.verb == Statement::Verb::kOther) continue;
      for (auto& [table, fate] : fates_) has_changed |= fate.Follow(statement);
    }
  }

  Server& server_;
  BinlogStream& stream_;
  StatementReader statements_;
  const bool skips_one_;
  std::map<TableId, Fate> fates_;
};

/// Before the first transaction from a file's start on that `is_wanted`, or else at `end`.
Result<Position> FindTransaction(Server& server, const std::string& file, const FilePosition& end,
                                 const std::function<bool(const LogCursor&)>& is_wanted) {
  ARROW_ASSIGN_OR_RAISE(const auto stream, OpenFile(server, file));
  while (true) {
    ARROW_ASSIGN_OR_RAISE(const std::optional<Event> event, NextBefore(*stream, end));
    if (event && !is_wanted(stream->cursor())) continue;
    Position position = stream->cursor().position();
    // It is from before the server named its transactions.
    if (event && stream->cursor().TransactionName().empty()) position.gtids.reset();
    return position;
  }
}

}  // namespace

Result<Position> FindEarliest(Server& server) { return FindTime(server, 0); }

Result<Position> FindFilePosition(Server& server, const FilePosition& file_position) {
  ARROW_ASSIGN_OR_RAISE(const std::vector<FilePosition> files, server.ListFiles());
  const auto file = std::ranges::find(files, file_position.file, &FilePosition::file);
  if (file == files.end() || file->offset < file_position.offset) {
    return Error("{} has no binlog position {}; it has from {} to {}", server.endpoint().ToString(),
                 file_position.ToString(), Excerpt(files.front().file), files.back().ToString());
  }
  ARROW_ASSIGN_OR_RAISE(const Position head, server.Head());
  // The last transaction that shows an event up to the place.
  FilePosition earlier;
  ARROW_ASSIGN_OR_RAISE(
      const Position found,
      FindTransaction(server, file_position.file, head.file_position, [&](const LogCursor& cursor) {
        if (file_position < cursor.read_to()) return true;
        earlier = cursor.position().file_position;
        return false;
      }));
  if (earlier < found.file_position) return found;
  return Error("{} is inside the transaction that starts at {}; start there, or after it",
               file_position.ToString(), earlier.ToString());
}

Result<Position> FindTime(Server& server, int64_t epoch_seconds) {
  ARROW_ASSIGN_OR_RAISE(const Position head, server.Head());
  ARROW_ASSIGN_OR_RAISE(const std::vector<FilePosition> files, server.ListFiles());
  // Finds the last file whose first transaction is earlier.
  size_t low = 0;
  for (size_t high = epoch_seconds > 0 ? files.size() : 0; low + 1 < high;) {
    const size_t middle = std::midpoint(low, high);
    bool is_earlier = false;
    ARROW_RETURN_NOT_OK(
        FindTransaction(server, files[middle].file, head.file_position, [&](auto& cursor) {
          is_earlier = cursor.seconds() < epoch_seconds;
          return true;
        }));
    (is_earlier ? low : high) = middle;
  }
  return FindTransaction(server, files[low].file, head.file_position, [&](const LogCursor& cursor) {
    return cursor.seconds() >= epoch_seconds;
  });
}

Result<Landmark> ReadLandmark(Server& server, const FilePosition& end) {
  ARROW_ASSIGN_OR_RAISE(const auto stream, OpenFile(server, end.file));
  LogCursor& cursor = stream->cursor();
  Landmark landmark{.end = {.file = end.file}};
  const auto add = [&](const void* bytes, size_t size) {
    landmark.checksum = crc32_z(landmark.checksum, static_cast<const Bytef*>(bytes), size);
  };
  while (landmark.end < end) {
    ARROW_ASSIGN_OR_RAISE(const bool has_event, stream->Pull(Duration(2)));
    if (!has_event) continue;
    // An event without a time is made up for the reader, and a description is changed for it.
    const std::optional<Event>& event = cursor.pushed();
    using enum EventType;
    if (event && (event->type == kHeartbeat || event->type == kHeartbeatV2)) break;
    if (event && event->seconds != 0 && landmark.end < cursor.read_to()) {
      add(&event->seconds, sizeof event->seconds);
      if (event->type != kFormatDescription) add(event->body.data(), event->body.size());
    }
    landmark.end = cursor.read_to();
  }
  landmark.end = end;
  return landmark;
}

Status VisitEvents(Server& server, const Position& start, const FilePosition& end,
                   const std::function<Status(const Event&, const LogCursor&)>& visit) {
  ARROW_ASSIGN_OR_RAISE(const auto stream, BinlogStream::Open(server, start, kSearchOptions));
  while (true) {
    ARROW_ASSIGN_OR_RAISE(const std::optional<Event> event, NextBefore(*stream, end));
    if (!event) return Status::OK();
    ARROW_RETURN_NOT_OK(visit(*event, stream->cursor()));
  }
}

Result<FoundDefinitions> FindDefinitions(Server& server, const std::vector<TableId>& tables,
                                         const Position& position, bool skips_one) {
  ARROW_ASSIGN_OR_RAISE(const auto fates,
                        DefinitionSearch::Run(server, tables, position, skips_one));
  FoundDefinitions found;
  for (const auto& [table, fate] : fates) found.emplace(table, fate.Undo());
  return found;
}

Result<std::map<TableId, Forecast>> ForecastDefinitions(
    Server& server, const std::map<TableId, Definition>& definitions, const Position& position) {
  std::vector<TableId> tables;
  for (const auto& [table, definition] : definitions) tables.push_back(table);
  ARROW_ASSIGN_OR_RAISE(const auto fates,
                        DefinitionSearch::Run(server, tables, position, /*skips_one=*/false));
  std::map<TableId, Forecast> forecasts;
  for (const auto& [table, fate] : fates) {
    ARROW_ASSIGN_OR_RAISE(const std::string charset,
                          DatabaseCharset(server.connection(), table.database));
    forecasts.emplace(table, Forecast{fate.Redo(definitions.at(table), charset), fate.now});
  }
  return forecasts;
}

}  // namespace inlet::mysql
