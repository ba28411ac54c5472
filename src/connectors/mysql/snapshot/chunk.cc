#include "connectors/mysql/snapshot/chunk.h"

#include <arrow/record_batch.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <unordered_set>

#include "connectors/mysql/rows/query_text.h"
#include "connectors/mysql/table_options.h"
#include "types/take.h"

namespace inlet::mysql {
namespace {

Status UnreadableValue(const TableId& table) {
  return Error("a query of {} gave a value that is not of its column's type", table.ToString());
}

/// The key of the range's row at an offset.
Result<std::optional<Key>> KeyAt(Connection& connection, const TableId& table,
                                 const KeyOrder& order, const KeyRange& range, int64_t offset) {
  std::optional<Key> key;
  const std::string query =
      fmt::format("SELECT {} FROM {}{} LIMIT 1 OFFSET {}", fmt::join(order.Expressions(), ", "),
                  table.Quoted(), order.Clauses(range), offset);
  ARROW_RETURN_NOT_OK(connection.Stream(query, [&](RawRow row) -> Result<bool> {
    key.emplace();
    for (size_t part = 0; part < row.size(); ++part) {
      if (!order.ReadPart(part, row[part], *key)) return UnreadableValue(table);
    }
    return true;
  }));
  return key;
}

class ChunkQuery {
 public:
  ChunkQuery(const ChunkRequest& request, const Capture& capture, Server& server)
      : request_(request),
        read_request_(request.key),
        builder_(capture, request.server_zone, CodeTablesOf(server)) {}

  Status Run(Connection& connection, Chunk& chunk) {
    ARROW_ASSIGN_OR_RAISE(mapping_, builder_.Map(request_.table, request_.definition));
    for (const std::optional<size_t> index : mapping_.indexes) {
      const Column* column = index ? &request_.definition.columns[*index] : nullptr;
      kinds_.push_back(index ? column->kind() : Kind::kUnknown);
      column_places_.push_back(index ? Select(SelectExpression(*column, false)) : 0);
    }
    for (const std::string& part : read_request_.Expressions()) key_places_.push_back(Select(part));
    if (selected_.empty()) Select("1");

    KeyRange range = request_.range;
    const std::string limit =
        request_.is_unique ? fmt::format(" LIMIT {}", request_.most_rows) : "";
    if (!request_.is_unique && !request_.key.empty()) {
      ARROW_ASSIGN_OR_RAISE(chunk.outline.last, KeyAt(connection, request_.table, read_request_,
                                                      range, request_.most_rows - 1));
      if (chunk.outline.last) range.last = chunk.outline.last;
    }
    const std::string query =
        fmt::format("SELECT {} FROM {}{}{}", fmt::join(selected_, ", "), request_.table.Quoted(),
                    read_request_.Clauses(range), limit);
    ARROW_RETURN_NOT_OK(connection.Stream(query, [&](RawRow row) { return Take(row, chunk); }));
    if (request_.is_unique &&
        (connection.is_cancelled() || builder_.size() == request_.most_rows) &&
        !chunk.keys.empty()) {
      chunk.outline.last = chunk.keys.back();
    }
    ARROW_ASSIGN_OR_RAISE(const Changes rows, builder_.Finish());
    chunk.rows = rows.data;
    if (!chunk.keys.empty()) chunk.outline.row_bytes = bytes_ / std::ssize(chunk.keys);
    return Status::OK();
  }

 private:
  size_t Select(const std::string& expression) {
    const size_t column_index = std::ranges::find(selected_, expression) - selected_.begin();
    if (column_index == selected_.size()) selected_.push_back(expression);
    return column_index;
  }

  Result<bool> Take(RawRow row, Chunk& chunk) {
    // The limit of rows aims at a third of this.
    if (bytes_ > request_.most_bytes) {
      if (request_.is_unique) return false;
      if (request_.key.empty()) {
        return Error(
            "{} has no primary key, and is too large to read at once; add one, set '{}' to an "
            "indexed NOT NULL column, or raise 'inlet.memory.limit'",
            request_.table.ToString(), kChunkKeyColumn.name);
      }
      return Error(
          "too many rows of {} have one value of '{}'; give the table a primary key, or "
          "choose a column with more values as '{}'",
          request_.table.ToString(), read_request_.columns()[0].name, kChunkKeyColumn.name);
    }
    bool is_sound = true;
    Value value;
    ARROW_RETURN_NOT_OK(builder_.Append(mapping_, {&request_.table}, [&](size_t n) -> const Value* {
      const std::string_view text = row[column_places_[n]];
      if (text.data() == nullptr) return nullptr;
      is_sound = is_sound && ParseQueryText(text, kinds_[n], value);
      return is_sound ? &value : nullptr;
    }));
    Key& key = chunk.keys.emplace_back();
    for (size_t part = 0; part < key_places_.size(); ++part) {
      is_sound = is_sound && read_request_.ReadPart(part, row[key_places_[part]], key);
    }
    if (!is_sound) return UnreadableValue(request_.table);
    bytes_ += std::ssize(key) + int64_t{sizeof key};
    for (const std::string_view text : row) bytes_ += std::ssize(text) + 8;
    return true;
  }

  const ChunkRequest& request_;
  const KeyOrder read_request_;
  RowBuilder builder_;
  int64_t bytes_ = 0;
  RowBuilder::Mapping mapping_;
  std::vector<std::string> selected_;
  /// For each of the capture's columns.
  std::vector<Kind> kinds_;
  std::vector<size_t> column_places_;
  std::vector<size_t> key_places_;
};

/// Nothing if the range is short.
Result<std::optional<Key>> FindSplitKey(Connection& connection, const TableId& table,
                                        const KeyOrder& order, const KeyRange& range,
                                        int64_t chunk_rows) {
  // The middle of a number's values costs no scan, but says nothing if the first column has few.
  constexpr int64_t kChunksAhead = 16;
  if (order.columns().size() > 1 || order.columns()[0].kind() != Kind::kInteger) {
    return KeyAt(connection, table, order, range, kChunksAhead * chunk_rows);
  }
  const std::string name = QuoteName(order.columns()[0].name);
  const std::string rows = table.Quoted() + order.Clauses(range);
  ARROW_ASSIGN_OR_RAISE(
      const std::vector<TextRow> ends,
      connection.Query(fmt::format(
          "SELECT (SELECT {0} FROM {1} LIMIT 1), (SELECT {0} FROM {1} DESC LIMIT 1)", name, rows)));
  Value low;
  Value high;
  if (!ParseQueryText(ends.at(0).at(0), Kind::kInteger, low) ||
      !ParseQueryText(ends[0].at(1), Kind::kInteger, high) ||
      high.integer - low.integer < 2 * chunk_rows) {
    return std::nullopt;
  }
  Key middle;
  AppendKeyPart({.integer = low.integer + (high.integer - low.integer) / 2}, Kind::kInteger,
                middle);
  return middle;
}

}  // namespace

Result<BatchPtr> Chunk::Assemble(const Capture& capture, const TableId& table,
                                 const ChunkPatch& patch) const {
  BatchPtr patched = rows;
  if (!patch.changed.empty()) {
    const std::unordered_set<std::string_view> changed(patch.changed.begin(), patch.changed.end());
    RowNumbers unchanged;
    for (int64_t row = 0; row < std::ssize(keys); ++row) {
      if (!changed.contains(keys[row])) unchanged.push_back(row);
    }
    ARROW_ASSIGN_OR_RAISE(patched, TakeRows(*rows, unchanged));
  }
  if (patch.rows) {
    ARROW_ASSIGN_OR_RAISE(patched, arrow::ConcatenateRecordBatches({patched, patch.rows}));
  }
  return AssembleRows(capture, {patched, std::vector(patched->num_rows(), RowOrigin{&table})});
}

Result<Chunk> ReadChunk(const ChunkRequest& request, const Capture& capture, Server& server) {
  ARROW_RETURN_NOT_OK(server.AwaitVisible(request.after));
  Connection& connection = server.connection();
  Chunk chunk;
  ChunkOutline& outline = chunk.outline;
  Status outcome = ChunkQuery(request, capture, server).Run(connection, chunk);
  if (outcome.ok() && request.splits_rest && outline.last && !connection.is_cancelled()) {
    outcome = FindSplitKey(connection, request.table, KeyOrder(request.key),
                           {outline.last, request.range.last}, request.most_rows)
                  .Value(&outline.middle);
  }
  if (IsTransient(outcome)) return outcome;
  if (!outcome.ok()) outline.failure = outcome.message();
  std::optional<Server> other;
  if (connection.is_cancelled()) {
    ARROW_ASSIGN_OR_RAISE(other, server.ConnectAgain());
  }
  ARROW_ASSIGN_OR_RAISE(const Position head, (other ? *other : server).Head());
  outline.head = head.file_position;
  return chunk;
}

}  // namespace inlet::mysql
