#include "connectors/mysql/changes/change_feed.h"

#include "base/text.h"
#include "connectors/mysql/start/table_check.h"

namespace inlet::mysql {
namespace {

/// The server numbers a table anew each time that it opens it.
constexpr size_t kMostMappedTables = 4'096;

}  // namespace

ChangeFeed::ChangeFeed(const SourceSpec& spec, SourceState& state, Server& server,
                       const LogCursor& cursor, StatementReader statements,
                       const ZoneOffsets& server_zone, std::function<Status()> before_statement)
    : spec_(spec),
      state_(state),
      server_(server),
      cursor_(cursor),
      is_mariadb_(server.is_mariadb()),
      json_style_{.is_mysql_8 = server.version() >= 80000},
      before_statement_(std::move(before_statement)),
      statements_(std::move(statements)),
      tracker_(spec, state, server),
      cascades_(spec, state.cascades, server, cursor),
      indirect_writes_(spec, state, server) {
  for (const Capture& capture : spec.captures) {
    pending_.push_back({{capture, server_zone, CodeTablesOf(server)}});
  }
}

Status ChangeFeed::Start() {
  for (const Capture& capture : spec_.captures) {
    ARROW_RETURN_NOT_OK(CheckColumnNames(server_.connection(), capture, state_));
    // Later, the last row with a label may be gone by the time that its change is read.
    for (const auto& [table, progress] : state_.captures[capture.key].snapshots) {
      if (progress.rows_read == 0) ARROW_RETURN_NOT_OK(tracker_.ConfirmLabels(table));
    }
  }
  tracker_.NoteUnplannedColumns();
  return cascades_.Refresh();
}

void ChangeFeed::FollowTransaction() {
  const int64_t number = cursor_.in_transaction() ? cursor_.transaction_number() : 0;
  if (number == transaction_.number) return;
  PartialTransactions& partial = state_.partial;
  if (transaction_.number != 0) {
    partial.changes.erase(transaction_.name);
    partial.skip_events = partial.skip_rows = 0;
  }
  transaction_ = {.number = number};
  if (cascades_.DropOutdated() || tables_.size() > kMostMappedTables) tables_.clear();
  if (number == 0 || partial.changes.empty()) return;
  transaction_.name = cursor_.TransactionName();
  const auto emitted = partial.changes.find(transaction_.name);
  if (emitted != partial.changes.end()) transaction_.emitted = emitted->second;
}

void ChangeFeed::SavePosition() {
  FollowTransaction();
  state_.position = cursor_.position();
  if (transaction_.changes == 0) return;
  transaction_.name = cursor_.TransactionName();
  state_.partial.changes[transaction_.name] = std::max(transaction_.changes, transaction_.emitted);
}

Result<std::optional<SourceStop>> ChangeFeed::Take(const Event& event) {
  FollowTransaction();
  switch (event.type) {
    case EventType::kTableMap: {
      ARROW_ASSIGN_OR_RAISE(std::optional<SourceStop> stop, TakeTableMap(event));
      if (cursor_.is_xa() && tables_[event.table_number()].matters()) {
        BufferXaEvent(event, transaction_.xa_events);
      }
      return stop;
    }
    case EventType::kQuery:
    case EventType::kLoadQuery:
      return TakeStatement(event);
    case EventType::kIncident:
      return OnUnlogged("the server reports that it could not log a transaction");
    case EventType::kXaPrepare:
      return TakeXaPrepare(event);
    default:
      return TakeRows(event, /*may_buffer=*/true);
  }
}

// A start in the past knows no definition until it meets one.
Status ChangeFeed::CheckNames(const TableId& table, const Definition& definition) {
  for (const Capture& capture : spec_.captures) {
    const auto has = [&](const Field& field) { return definition.Find(field.name).has_value(); };
    if (!capture.Matches(table) || std::ranges::all_of(capture.columns, has)) continue;
    ARROW_RETURN_NOT_OK(CheckColumnNames(server_.connection(), capture, state_));
  }
  return Status::OK();
}

Result<std::optional<SourceStop>> ChangeFeed::TakeTableMap(const Event& event) {
  MappedTable& mapped = tables_[event.table_number()];
  if (mapped.map_bytes == event.body && !event.body.empty()) return std::nullopt;
  mapped = {};
  ARROW_ASSIGN_OR_RAISE(const TableId table, TableMap::ReadName(event));
  if (const auto cascade = state_.cascades.find(table); cascade != state_.cascades.end()) {
    ARROW_ASSIGN_OR_RAISE(TableMap map, TableMap::Parse(event, is_mariadb_));
    mapped.parent.emplace(cascade->second, std::move(map));
  }
  if (spec_.Captures(table)) {
    ARROW_ASSIGN_OR_RAISE(TableMap map, TableMap::Parse(event, is_mariadb_));
    ARROW_ASSIGN_OR_RAISE(auto found,
                          tracker_.DefinitionOf(table, map, statements_, cursor_.position()));
    if (const auto* stop = std::get_if<SourceStop>(&found)) return *stop;
    Definition& definition = std::get<Definition>(found);
    ARROW_RETURN_NOT_OK(CheckNames(table, definition));
    ARROW_ASSIGN_OR_RAISE(mapped.decoder, TableDecoder::Make(*names_.insert(table).first,
                                                             std::move(map), std::move(definition),
                                                             json_style_, spec_, state_, pending_));
  }
  mapped.map_bytes = event.body;
  return std::nullopt;
}

Result<std::optional<SourceStop>> ChangeFeed::TakeRows(const Event& event, bool may_buffer) {
  const auto found = tables_.find(event.table_number());
  if (found == tables_.end()) return DamagedBinlog("rows of a table that was not described");
  const MappedTable& mapped = found->second;
  if (!mapped.matters()) return std::nullopt;
  if (may_buffer && cursor_.is_xa()) {
    BufferXaEvent(event, transaction_.xa_events);
    return std::nullopt;
  }
  if (mapped.parent) {
    const auto& [cascade, map] = *mapped.parent;
    ARROW_ASSIGN_OR_RAISE(const bool cascades, cascade.IsSetOffBy(event, map));
    if (cascades) {
      return OnUnlogged(fmt::format(
          "a parent row was deleted or got another key, and InnoDB does not log what a foreign "
          "key's CASCADE or SET NULL then does to {}",
          cascade.child.ToString()));
    }
  }
  if (!mapped.decoder) return std::nullopt;
  return DecodeRows(event, *mapped.decoder);
}

Result<std::optional<SourceStop>> ChangeFeed::ConfirmLabels(TableDecoder& decoder,
                                                            const RowImage& row) {
  ARROW_RETURN_NOT_OK(tracker_.ConfirmLabels(decoder.table()));
  decoder.Relabel(state_.definitions.at(decoder.table()));
  const Column* column = decoder.FindDoubtful(row);
  if (column == nullptr) return std::nullopt;
  return tracker_.OnUnreadable(fmt::format(
      "a change at {} has a label of column '{}' of {} that MySQL shows with '?', as it does an "
      "emoji, and no row has it any more. With binlog_row_metadata = FULL, later changes name it",
      cursor_.position().file_position.ToString(), Excerpt(column->name),
      decoder.table().ToString()));
}

Result<std::optional<SourceStop>> ChangeFeed::DecodeRows(const Event& event,
                                                         TableDecoder& decoder) {
  const auto on_partial = [&](std::string_view setting) {
    return OnUnlogged(fmt::format("a session with {} logged only a part of rows of {}", setting,
                                  decoder.table().ToString()));
  };
  if (event.type == EventType::kPartialUpdateRows)
    return on_partial("binlog_row_value_options set");

  PartialTransactions& partial = state_.partial;
  const bool is_skipped = cursor_.events_since_begin() <= partial.skip_events;
  if (!is_skipped && partial.skip_rows > 0) {
    transaction_.emitted = transaction_.changes + std::exchange(partial.skip_rows, 0);
  }
  ARROW_ASSIGN_OR_RAISE(RowsEvent rows, RowsEvent::Parse(event, decoder.map().cells()));
  pending_bytes_ += std::ssize(event.body);
  for (bool has_warned = false; !rows.done(); ++transaction_.changes) {
    ARROW_RETURN_NOT_OK(rows.Next(first_, second_));
    if (is_skipped || transaction_.changes < transaction_.emitted || has_warned) continue;
    const bool is_update = rows.operation() == RowsEvent::Operation::kUpdate;
    if (!decoder.IsWhole(first_) || (is_update && !decoder.IsWhole(second_))) {
      if (auto stop = on_partial("a binlog_row_image other than FULL")) return stop;
      has_warned = true;
      continue;
    }
    for (const RowImage* row : {&first_, is_update ? &second_ : &first_}) {
      if (decoder.FindDoubtful(*row) == nullptr) [[likely]]
        continue;
      ARROW_ASSIGN_OR_RAISE(const std::optional<SourceStop> stop, ConfirmLabels(decoder, *row));
      if (stop) return stop;
    }
    ARROW_RETURN_NOT_OK(decoder.Append(rows.operation(), first_, second_, event.seconds));
    pending_rows_ += is_update ? 2 : 1;
  }
  return std::nullopt;
}

Result<std::optional<SourceStop>> ChangeFeed::TakeStatement(const Event& event) {
  ARROW_ASSIGN_OR_RAISE(const LoggedStatement statement, statements_.Read(event));
  const std::string& text = statement.text;
  if (const std::optional<XaStatement> xa = XaStatement::Parse(text)) return TakeXaStatement(*xa);
  const int64_t done = transaction_.changes + std::ssize(transaction_.xa_events);
  if (text.starts_with("SAVEPOINT ")) {
    transaction_.savepoints[ToLower(text.substr(text.find(' ')))] = done;
  } else if (text.starts_with("ROLLBACK")) {
    // It is logged only if the transaction also wrote something that cannot be rolled back.
    const std::string name =
        ToLower(text.substr(std::min(text.size(), std::strlen("ROLLBACK TO"))));
    if (done > transaction_.savepoints[name]) {
      return OnUnlogged(statement.Quote() + ", after its changes were logged");
    }
  }
  ARROW_ASSIGN_OR_RAISE(const bool has_new_cascades, cascades_.Follow(statement));
  if (has_new_cascades) tables_.clear();
  if (tracker_.Concerns(statement.meaning)) {
    ARROW_RETURN_NOT_OK(before_statement_());
    // A statement that writes may come between a table map and its rows.
    if (statement.meaning.verb != Statement::Verb::kChangeRows) tables_.clear();
    return tracker_.Apply(statement, cursor_.position());
  }
  ARROW_ASSIGN_OR_RAISE(const std::optional<std::string> way,
                        indirect_writes_.Explain(statement, cursor_.position(), statements_));
  return way ? OnUnlogged(*way) : std::nullopt;
}

Result<std::optional<SourceStop>> ChangeFeed::TakeXaPrepare(const Event& event) {
  const bool is_one_phase = event.body.starts_with('\1');
  if (transaction_.xa_events.size() > kMostXaBytes) {
    // One that is prepared may yet be rolled back, so it is missed only at its commit.
    if (!is_one_phase) return std::nullopt;
    return OnUnlogged(fmt::format("an XA transaction has more than {}", FormatBytes(kMostXaBytes)));
  }
  if (is_one_phase) return Replay(transaction_.xa_events);
  state_.prepared[transaction_.xid] = std::move(transaction_.xa_events);
  return std::nullopt;
}

Result<std::optional<SourceStop>> ChangeFeed::TakeXaStatement(const XaStatement& statement) {
  if (statement.verb == "END") {
    transaction_.xid = statement.xid;
    return std::nullopt;
  }
  if (statement.verb == "COMMIT") {
    ARROW_ASSIGN_OR_RAISE(const std::optional<SourceStop> stop, CommitPrepared(statement.xid));
    if (stop) return stop;
  }
  state_.prepared.erase(statement.xid);
  return std::nullopt;
}

Result<std::optional<SourceStop>> ChangeFeed::CommitPrepared(const std::string& xid) {
  if (!state_.prepared.contains(xid)) {
    const auto matters = [this](const TableId& table) {
      return spec_.Captures(table) || state_.cascades.contains(table);
    };
    ARROW_ASSIGN_OR_RAISE(auto earlier, FindPrepared(server_, xid, cursor_.read_to(), matters));
    state_.prepared.merge(earlier);
  }
  if (state_.prepared.contains(xid)) return Replay(state_.prepared[xid]);
  return OnUnlogged(
      fmt::format("XA transaction {} was prepared in binlog that is purged, or has more than {}",
                  xid, FormatBytes(kMostXaBytes)));
}

Result<std::optional<SourceStop>> ChangeFeed::Replay(std::string_view events) {
  for (ByteReader reader(events); !reader.empty();) {
    const Event event = TakeXaEvent(reader);
    ARROW_ASSIGN_OR_RAISE(const std::optional<SourceStop> stop,
                          event.type == EventType::kTableMap
                              ? TakeTableMap(event)
                              : TakeRows(event, /*may_buffer=*/false));
    if (stop) return stop;
  }
  return std::nullopt;
}

std::optional<SourceStop> ChangeFeed::OnUnlogged(const std::string& what) {
  return tracker_.OnUnlogged(what, cursor_.position());
}

}  // namespace inlet::mysql
