#include "connectors/mysql/snapshot/snapshot.h"

#include <arrow/record_batch.h>
#include <arrow/util/byte_size.h>

#include <algorithm>

#include "base/exceptions.h"
#include "operators/rows.h"

namespace inlet::mysql {
namespace {

/// The ends of the ranges, in order, and for each count of them below a key, the key's range.
struct RangeIndex {
  explicit RangeIndex(const std::vector<KeyRange>& ranges) {
    for (const KeyRange& range : ranges) {
      if (range.after) {
        by_count.push_back(nullptr);
        bounds.push_back(*range.after);
      }
      by_count.push_back(&range);
      if (range.last) bounds.push_back(*range.last);
    }
    by_count.push_back(nullptr);
  }

  std::vector<Key> bounds;
  std::vector<const KeyRange*> by_count;
};

}  // namespace

Snapshot::Snapshot(const SourceSpec& spec, const ReadContext& context, SourceState& state,
                   Server& server, TimeZone server_zone)
    : spec_(spec),
      state_(state),
      server_(server),
      server_zone_(std::move(server_zone)),
      batch_rows_(context.batch_rows),
      most_queries_(std::min<int64_t>(context.task_count, spec.most_connections)),
      // This one reader does the work of all the tasks', and has their memory.
      most_chunk_bytes_(context.memory_bytes / 3) {}

TableProgress& Snapshot::ProgressOf(const Query& query) {
  return state_.captures.at(spec_.captures[query.capture].key).snapshots.at(*query.request.table);
}

Snapshot::Query* Snapshot::FindQuery(size_t capture, const TableId& table, const KeyRange& range) {
  const auto found = std::ranges::find_if(queries_, [&](const Query& query) {
    return query.capture == capture && *query.request.table == table &&
           query.request.range.after == range.after;
  });
  return found != queries_.end() ? &*found : nullptr;
}

Status Snapshot::Withhold(size_t capture, std::vector<Key> keys, Changes& changes) {
  if (keys.empty()) return Status::OK();
  const auto& snapshots = state_.captures.at(spec_.captures[capture].key).snapshots;
  std::map<TableId, std::pair<RowNumbers, std::vector<Key>>> by_table;
  for (int64_t row = 0; row < std::ssize(keys); ++row) {
    const TableId& table = *changes.origins[row].table;
    if (!snapshots.contains(table)) continue;
    auto& [rows, own_keys] = by_table[table];
    rows.push_back(row);
    own_keys.push_back(std::move(keys[row]));
  }
  std::vector<bool> is_withheld(changes.origins.size());
  for (const auto& [table, own] : by_table) {
    ARROW_RETURN_NOT_OK(WithholdTable(capture, table, changes, own.first, own.second, is_withheld));
  }
  RowNumbers given;
  for (int64_t row = 0; row < std::ssize(is_withheld); ++row) {
    if (is_withheld[row]) continue;
    changes.origins[given.size()] = changes.origins[row];
    given.push_back(row);
  }
  changes.origins.resize(given.size());
  return TakeRows(*changes.data, given).Value(&changes.data);
}

Status Snapshot::WithholdTable(size_t capture, const TableId& table, const Changes& changes,
                               const RowNumbers& rows, const std::vector<Key>& keys,
                               std::vector<bool>& is_withheld) {
  const TableProgress& progress =
      state_.captures.at(spec_.captures[capture].key).snapshots.at(table);
  const RangeIndex index(progress.ranges);
  ARROW_ASSIGN_OR_RAISE(
      const std::vector<size_t> counts,
      KeyOrder(progress.key).CountBelow(server_.connection(), keys, index.bounds));
  std::map<Query*, RowNumbers> kept;
  for (size_t n = 0; n < rows.size(); ++n) {
    const KeyRange* range = index.by_count.at(counts[n]);
    is_withheld[rows[n]] = range != nullptr;
    // A query that starts later sees this change by itself.
    Query* query = range != nullptr ? FindQuery(capture, table, *range) : nullptr;
    if (query == nullptr) continue;
    RowNumbers& own = kept[query];
    Latest& latest = query->latest[keys[n]] = std::nullopt;
    query->withheld_bytes += std::ssize(keys[n]) + 64;
    const RowKind kind = changes.origins[rows[n]].kind;
    if (kind == RowKind::kDelete || kind == RowKind::kUpdateBefore) continue;
    latest.emplace(query->withheld.size(), own.size());
    own.push_back(rows[n]);
  }
  for (const auto& [query, own] : kept) {
    ARROW_ASSIGN_OR_RAISE(query->withheld.emplace_back(), TakeRows(*changes.data, own));
    query->withheld_bytes += arrow::util::TotalBufferSize(*query->withheld.back()) + 1'024;
    if (query->withheld_bytes > most_chunk_bytes_) Drop(query);
  }
  return Status::OK();
}

Status Snapshot::StartQueries(const Position& position) {
  for (size_t capture = 0; capture < spec_.captures.size(); ++capture) {
    for (const auto& [table, progress] : state_.captures[spec_.captures[capture].key].snapshots) {
      for (const KeyRange& range : progress.ranges) {
        if (queries_.size() == most_queries_) return Status::OK();
        if (FindQuery(capture, table, range) != nullptr) continue;
        ARROW_RETURN_NOT_OK(Start(capture, table, range, position));
      }
    }
  }
  return Status::OK();
}

Status Snapshot::Start(size_t capture, const TableId& table, const KeyRange& range,
                       const Position& position) {
  if (idle_.empty()) {
    ARROW_ASSIGN_OR_RAISE(Server server, ConnectForChunks(server_));
    idle_.push_back(std::move(server));
  }
  const Capture& spec = spec_.captures[capture];
  const TableProgress& progress = state_.captures.at(spec.key).snapshots.at(table);
  const int64_t fitting_rows =
      most_chunk_bytes_ / 2 / std::max<int64_t>(progress.size.row_bytes, 1);
  queries_.push_back({.capture = capture,
                      .request = {.capture = &spec,
                                  .table = &*names_.insert(table).first,
                                  .server_zone = server_zone_,
                                  .definition = state_.definitions.at(table),
                                  .order = KeyOrder(progress.key),
                                  .is_unique = progress.is_unique,
                                  .range = range,
                                  .most_rows = std::clamp<int64_t>(
                                      fitting_rows, 1, std::min(spec.chunk_rows, batch_rows_)),
                                  .most_bytes = most_chunk_bytes_,
                                  .after = position},
                      .server = std::move(idle_.back())});
  idle_.pop_back();
  Query& query = queries_.back();
  query.pending = std::async(std::launch::async, [&query] {
    return CatchExceptions([&] { return ReadChunk(query.request, query.server); });
  });
  return Status::OK();
}

Result<std::optional<std::pair<size_t, Changes>>> Snapshot::TakeChunk(const LogCursor& cursor) {
  for (Query& query : queries_) {
    if (!query.chunk && query.pending.wait_for(Duration(0)) == std::future_status::ready) {
      ARROW_ASSIGN_OR_RAISE(query.chunk, query.pending.get());
    }
    if (!query.chunk || !cursor.HasReached(query.chunk->head)) continue;
    ARROW_RETURN_NOT_OK(query.chunk->outcome);
    ARROW_ASSIGN_OR_RAISE(const BatchPtr rows, ApplyWithheld(query));
    std::optional<std::pair<size_t, Changes>> taken;
    if (rows != nullptr) {
      const RowOrigin origin{.table = query.request.table};
      taken.emplace(query.capture, Changes{rows, std::vector(rows->num_rows(), origin)});
      ARROW_RETURN_NOT_OK(Advance(query, rows->num_rows()));
    }
    Drop(&query);
    return taken;
  }
  return std::nullopt;
}

Result<BatchPtr> Snapshot::ApplyWithheld(const Query& query) {
  const Chunk& chunk = *query.chunk;
  if (query.latest.empty()) return chunk.rows;
  std::vector<Key> keys;
  for (const auto& [key, latest] : query.latest) keys.push_back(key);
  const std::span<const Key> end = chunk.last ? std::span(&*chunk.last, 1) : std::span<const Key>();
  ARROW_ASSIGN_OR_RAISE(const std::vector<size_t> is_beyond,
                        query.request.order.CountBelow(server_.connection(), keys, end));
  if (std::ranges::count(is_beyond, 0) == 0) return chunk.rows;
  // Without a key, a change does not tell whether the chunk has it already.
  if (!query.request.is_unique) return nullptr;

  RowNumbers unchanged;
  for (int64_t row = 0; row < std::ssize(chunk.keys); ++row) {
    if (!query.latest.contains(chunk.keys[row])) unchanged.push_back(row);
  }
  std::vector<RowNumbers> changed(query.withheld.size());
  for (size_t n = 0; n < keys.size(); ++n) {
    const Latest& latest = query.latest.at(keys[n]);
    if (latest && is_beyond[n] == 0) changed[latest->first].push_back(latest->second);
  }
  std::vector<BatchPtr> parts;
  ARROW_ASSIGN_OR_RAISE(parts.emplace_back(), TakeRows(*chunk.rows, unchanged));
  for (size_t batch = 0; batch < changed.size(); ++batch) {
    ARROW_ASSIGN_OR_RAISE(parts.emplace_back(), TakeRows(*query.withheld[batch], changed[batch]));
  }
  return ConcatenateRows(parts);
}

Status Snapshot::Advance(Query& query, int64_t rows) {
  const Chunk& chunk = *query.chunk;
  const ChunkRequest& request = query.request;
  TableProgress& progress = ProgressOf(query);
  auto& snapshots = state_.captures.at(request.capture->key).snapshots;
  rows_read_ += rows;
  progress.rows_read += rows;
  if (!chunk.keys.empty()) progress.size.row_bytes = chunk.bytes / std::ssize(chunk.keys);
  const auto range = std::ranges::find(progress.ranges, request.range.after, &KeyRange::after);
  if (!chunk.last || chunk.last == range->last) {
    progress.ranges.erase(range);
    if (progress.ranges.empty()) snapshots.erase(*request.table);
    return Status::OK();
  }
  range->after = chunk.last;

  size_t ranges = 0;
  for (const auto& [key, capture] : state_.captures) {
    for (const auto& [table, other] : capture.snapshots) ranges += other.ranges.size();
  }
  if (ranges >= most_queries_ || query.server.connection().is_cancelled()) return Status::OK();
  const auto middle = FindSplitKey(query.server.connection(), *request.table, request.order, *range,
                                   request.most_rows);
  // If the table has been altered, the next chunk finds that out in its turn.
  if (!middle.ok()) return IsTransient(middle.status()) ? middle.status() : Status::OK();
  if (!*middle || *middle == range->last) return Status::OK();
  const KeyRange upper{*middle, std::exchange(range->last, *middle)};
  progress.ranges.insert(range + 1, upper);
  return Status::OK();
}

void Snapshot::Drop(const Query* dropped) {
  const auto query = std::ranges::find_if(queries_, [&](auto& each) { return &each == dropped; });
  if (query->pending.valid()) {
    query->server.connection().Cancel();
    query->pending.wait();
  }
  if (!query->server.connection().is_cancelled() && state_.is_in_snapshot()) {
    idle_.push_back(std::move(query->server));
  }
  queries_.erase(query);
  if (!state_.is_in_snapshot()) idle_.clear();
}

void Snapshot::Abandon() {
  while (!queries_.empty()) Drop(&queries_.front());
}

void Snapshot::AwaitQuery(Duration timeout) {
  const auto running = std::ranges::find_if(queries_, [](auto& query) { return !query.chunk; });
  if (running != queries_.end()) running->pending.wait_for(timeout);
}

bool Snapshot::has_chunk() const {
  return std::ranges::any_of(queries_, [](const Query& query) { return query.chunk.has_value(); });
}

}  // namespace inlet::mysql
