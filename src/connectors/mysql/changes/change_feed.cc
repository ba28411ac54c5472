#include "connectors/mysql/changes/change_feed.h"

#include "base/log.h"
#include "base/text.h"

namespace inlet::mysql {
namespace {

/// Prepared transactions wait in the checkpoint.
constexpr size_t kMostHeldBytes = 16 << 20;
/// The server numbers a table anew each time that it opens it.
constexpr size_t kMostMappedTables = 4'096;

}  // namespace

ChangeFeed::ChangeFeed(const SourceSpec& spec, SourceState& state, Server& server,
                       const LogCursor& cursor, StatementReader statements,
                       const TimeZone& server_zone, std::function<Status()> before_statement)
    : spec_(spec),
      state_(state),
      cursor_(cursor),
      is_mariadb_(server.is_mariadb()),
      json_style_{.is_mysql_8 = server.version() >= 80000},
      before_statement_(std::move(before_statement)),
      statements_(std::move(statements)),
      tracker_(spec, state, server) {
  for (const Capture& capture : spec.captures) pending_.push_back({{capture, server_zone}});
}

void ChangeFeed::FollowTransaction() {
  const int64_t number = cursor_.in_transaction() ? cursor_.transaction_number() : 0;
  if (number == transaction_.number) return;
  Resumption& resumption = state_.resumption;
  if (transaction_.number != 0) {
    resumption.changes.erase(transaction_.name);
    resumption.skip_events = resumption.skip_rows = 0;
  }
  transaction_ = {.number = number};
  if (tables_.size() > kMostMappedTables) tables_.clear();
  if (number == 0 || resumption.changes.empty()) return;
  transaction_.name = cursor_.TransactionName();
  const auto given = resumption.changes.find(transaction_.name);
  if (given != resumption.changes.end()) transaction_.given = given->second;
}

void ChangeFeed::SavePosition() {
  FollowTransaction();
  state_.position = cursor_.position();
  if (transaction_.changes == 0) return;
  transaction_.name = cursor_.TransactionName();
  state_.resumption.changes[transaction_.name] = std::max(transaction_.changes, transaction_.given);
}

Result<std::optional<SourceStop>> ChangeFeed::Take(const Event& event) {
  FollowTransaction();
  switch (event.type) {
    case EventType::kTableMap:
      ARROW_RETURN_NOT_OK(TakeTableMap(event));
      if (cursor_.is_xa() && tables_[event.table_number()].decoder)
        ARROW_RETURN_NOT_OK(Hold(event));
      return std::nullopt;
    case EventType::kQuery:
    case EventType::kLoadQuery:
      return TakeStatement(event);
    case EventType::kIncident:
      return OnUnlogged("the server reports that it could not log a transaction");
    case EventType::kXaPrepare:
      if (event.body.starts_with('\1')) return Replay(transaction_.held);  // ONE PHASE
      state_.prepared[transaction_.xid] = std::move(transaction_.held);
      return std::nullopt;
    default:
      return TakeRows(event, /*may_hold=*/true);
  }
}

Status ChangeFeed::TakeTableMap(const Event& event) {
  MappedTable& mapped = tables_[event.table_number()];
  if (mapped.map_bytes == event.body && !event.body.empty()) return Status::OK();
  mapped = {};
  ARROW_ASSIGN_OR_RAISE(const TableId table, TableMap::ReadName(event));
  if (spec_.Captures(table)) {
    ARROW_ASSIGN_OR_RAISE(TableMap map, TableMap::Parse(event, is_mariadb_));
    ARROW_ASSIGN_OR_RAISE(
        Definition definition,
        tracker_.DefinitionOf(table, map, statements_.collations(), cursor_.position()));
    ARROW_ASSIGN_OR_RAISE(mapped.decoder, TableDecoder::Make(*names_.insert(table).first,
                                                             std::move(map), std::move(definition),
                                                             json_style_, spec_, state_, pending_));
  }
  mapped.map_bytes = event.body;
  return Status::OK();
}

Result<std::optional<SourceStop>> ChangeFeed::TakeRows(const Event& event, bool may_hold) {
  const auto mapped = tables_.find(event.table_number());
  if (mapped == tables_.end()) return DamagedBinlog("rows of a table that was not described");
  TableDecoder* decoder = mapped->second.decoder.get();
  if (decoder == nullptr) return std::nullopt;
  if (may_hold && cursor_.is_xa()) {
    ARROW_RETURN_NOT_OK(Hold(event));
    return std::nullopt;
  }
  const auto on_partial = [&](std::string_view setting) {
    return OnUnlogged(fmt::format("a session with {} logged only a part of rows of {}", setting,
                                  decoder->table().ToString()));
  };
  if (event.type == EventType::kPartialUpdateRows)
    return on_partial("binlog_row_value_options set");

  Resumption& resumption = state_.resumption;
  const bool is_skipped = cursor_.events_since_begin() <= resumption.skip_events;
  if (!is_skipped && resumption.skip_rows > 0) {
    transaction_.given = transaction_.changes + std::exchange(resumption.skip_rows, 0);
  }
  ARROW_ASSIGN_OR_RAISE(RowsEvent rows, RowsEvent::Parse(event, decoder->map().cells()));
  pending_bytes_ += std::ssize(event.body);
  for (bool has_warned = false; !rows.done(); ++transaction_.changes) {
    ARROW_RETURN_NOT_OK(rows.Next(first_, second_));
    if (is_skipped || transaction_.changes < transaction_.given || has_warned) continue;
    const bool is_update = rows.operation() == RowsEvent::Operation::kUpdate;
    if (!decoder->IsWhole(first_) || (is_update && !decoder->IsWhole(second_))) {
      if (auto stop = on_partial("a binlog_row_image other than FULL")) return stop;
      has_warned = true;
      continue;
    }
    ARROW_RETURN_NOT_OK(decoder->Append(rows.operation(), first_, second_, event.seconds));
    pending_rows_ += is_update ? 2 : 1;
  }
  return std::nullopt;
}

Result<std::optional<SourceStop>> ChangeFeed::TakeStatement(const Event& event) {
  ARROW_ASSIGN_OR_RAISE(const LoggedStatement statement, statements_.Read(event));
  const std::string& text = statement.text;
  if (text.starts_with("XA ")) return TakeXaStatement(text);
  const int64_t done = transaction_.changes + std::ssize(transaction_.held);
  if (text.starts_with("SAVEPOINT ")) {
    transaction_.savepoints[ToLower(text.substr(text.find(' ')))] = done;
  } else if (text.starts_with("ROLLBACK")) {
    // It is logged only if the transaction also wrote something that cannot be rolled back.
    const std::string name =
        ToLower(text.substr(std::min(text.size(), std::strlen("ROLLBACK TO"))));
    if (done > transaction_.savepoints[name]) {
      return OnUnlogged(statement.Quote() + ", after its changes were logged");
    }
  } else if (tracker_.Concerns(statement.meaning)) {
    ARROW_RETURN_NOT_OK(before_statement_());
    // A statement that writes may come between a table map and its rows.
    if (statement.meaning.verb != Statement::Verb::kChangeRows) tables_.clear();
    return tracker_.Apply(statement, cursor_.position());
  }
  return std::nullopt;
}

Result<std::optional<SourceStop>> ChangeFeed::TakeXaStatement(std::string_view text) {
  const size_t verb_end = std::min(text.find(' ', 3), text.size());
  const std::string_view verb = text.substr(0, verb_end);
  const std::string xid = Excerpt(Trim(text.substr(verb_end)), 1'000);
  if (verb == "XA END") transaction_.xid = xid;
  if (verb == "XA COMMIT" && !state_.prepared.contains(xid)) {
    LogWarning(
        "XA transaction {} was prepared before the job's start, and is committed at {}. If it "
        "changed a captured table, the job may lack those changes",
        xid, cursor_.position().place.ToString());
  } else if (verb == "XA COMMIT") {
    ARROW_ASSIGN_OR_RAISE(const std::optional<SourceStop> stop, Replay(state_.prepared[xid]));
    if (stop) return stop;
  }
  if (verb != "XA END") state_.prepared.erase(xid);
  return std::nullopt;
}

Status ChangeFeed::Hold(const Event& event) {
  std::string& held = transaction_.held;
  const auto size = static_cast<uint32_t>(event.body.size());
  held += static_cast<char>(event.type);
  for (const uint32_t field : {event.seconds, size}) {
    held.append(reinterpret_cast<const char*>(&field), sizeof field);
  }
  held += event.body;
  if (held.size() <= kMostHeldBytes) return Status::OK();
  return Error(
      "the XA transaction at {} has more than {} of changes, which is not supported; run "
      "with --fresh to take a new snapshot",
      cursor_.position().place.ToString(), FormatBytes(kMostHeldBytes));
}

Result<std::optional<SourceStop>> ChangeFeed::Replay(std::string_view events) {
  for (ByteReader reader(events); !reader.empty();) {
    const Event event{.type = static_cast<EventType>(reader.Byte()),
                      .seconds = static_cast<uint32_t>(reader.Integer(4)),
                      .body = reader.Bytes(reader.Integer(4))};
    if (event.type == EventType::kTableMap) {
      ARROW_RETURN_NOT_OK(TakeTableMap(event));
      continue;
    }
    ARROW_ASSIGN_OR_RAISE(const std::optional<SourceStop> stop,
                          TakeRows(event, /*may_hold=*/false));
    if (stop) return stop;
  }
  return std::nullopt;
}

std::optional<SourceStop> ChangeFeed::OnUnlogged(const std::string& what) {
  return tracker_.OnUnlogged(what, cursor_.position());
}

}  // namespace inlet::mysql
