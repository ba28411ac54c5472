#include "connectors/mysql/snapshot/snapshot.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <thread>

namespace inlet::mysql {
namespace {

/// An event cannot arrive while the task waits here.
constexpr Duration kLongestWaitForEvent{1};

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
                   Server& server, const ZoneOffsets& server_zone)
    : spec_(spec),
      state_(state),
      server_(server),
      server_zone_(server_zone),
      batch_rows_(context.batch_rows),
      slots_(std::min<int64_t>(context.task_count, spec.most_connections)),
      most_worker_bytes_(context.max_buffer_bytes() / 3),
      most_local_bytes_(std::min(
          most_worker_bytes_, most_worker_bytes_ * context.local_task_count / std::ssize(slots_))) {
  for (int index = 0; index < std::ssize(slots_); ++index) {
    if (index > 0 && context.has_workers) {
      slots_[index].worker = (context.task_index + index) % context.task_count;
    } else {
      slots_[index].reader = std::make_unique<ChunkReader>(spec);
    }
  }
}

std::map<TableId, TableProgress>& Snapshot::TablesOf(size_t capture) {
  return state_.captures.at(spec_.captures[capture].key).snapshots;
}

Snapshot::QuerySlot* Snapshot::FindSlot(size_t capture, const TableId& table,
                                        const KeyRange& range) {
  const auto found = std::ranges::find_if(slots_, [&](const QuerySlot& slot) {
    const ChunkRequest* request = slot.query ? &slot.query->request : nullptr;
    return request != nullptr && request->capture == capture && request->table == table &&
           request->range.after == range.after;
  });
  return found != slots_.end() ? &*found : nullptr;
}

Status Snapshot::Withhold(size_t capture, std::vector<Key> keys, Changes& changes) {
  if (keys.empty()) return Status::OK();
  const auto& snapshots = TablesOf(capture);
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
  return RemoveChanges(is_withheld, changes);
}

Status Snapshot::WithholdTable(size_t capture, const TableId& table, const Changes& changes,
                               const RowNumbers& rows, const std::vector<Key>& keys,
                               std::vector<bool>& is_withheld) {
  const TableProgress& progress = TablesOf(capture).at(table);
  const RangeIndex index(progress.ranges);
  ARROW_ASSIGN_OR_RAISE(
      const std::vector<size_t> counts,
      KeyOrder(progress.key).CountBelow(server_.connection(), keys, index.bounds));
  std::map<QuerySlot*, std::pair<RowNumbers, std::vector<Key>>> kept;
  for (size_t n = 0; n < rows.size(); ++n) {
    const KeyRange* range = index.by_count.at(counts[n]);
    is_withheld[rows[n]] = range != nullptr;
    // A query that starts later sees this change by itself.
    QuerySlot* slot = range != nullptr ? FindSlot(capture, table, *range) : nullptr;
    if (slot == nullptr) continue;
    kept[slot].first.push_back(rows[n]);
    kept[slot].second.push_back(keys[n]);
  }
  for (const auto& [slot, own] : kept) {
    WithheldChanges& withheld = slot->query->withheld;
    ARROW_RETURN_NOT_OK(withheld.Add(changes, own.first, own.second));
    if (withheld.bytes() > most_local_bytes_) Drop(*slot);
  }
  return Status::OK();
}

Status Snapshot::StartQueries(const Position& position) {
  for (size_t capture = 0; capture < spec_.captures.size(); ++capture) {
    for (const auto& [table, progress] : TablesOf(capture)) {
      for (const KeyRange& range : progress.ranges) {
        const auto free = std::ranges::find_if(slots_, [](auto& slot) { return !slot.query; });
        if (free == slots_.end()) return Status::OK();
        if (FindSlot(capture, table, range) != nullptr) continue;
        ARROW_RETURN_NOT_OK(Start(*free, capture, table, range, position));
      }
    }
  }
  return Status::OK();
}

Status Snapshot::Start(QuerySlot& slot, size_t capture, const TableId& table, const KeyRange& range,
                       const Position& position) {
  const TableProgress& progress = TablesOf(capture).at(table);
  const int64_t most_bytes = slot.worker ? most_worker_bytes_ : most_local_bytes_;
  const int64_t fitting_rows = most_bytes / 2 / std::max<int64_t>(progress.size.row_bytes, 1);
  const int64_t most_rows = std::min(spec_.captures[capture].chunk_rows, batch_rows_);
  const ChunkRequest request{.capture = capture,
                             .table = table,
                             .definition = state_.definitions.at(table),
                             .key = progress.key,
                             .is_unique = progress.is_unique,
                             .range = range,
                             .most_rows = std::clamp<int64_t>(fitting_rows, 1, most_rows),
                             .most_bytes = most_bytes,
                             .splits_rest = LacksRanges(),
                             .server = server_.identity(),
                             .server_zone = server_zone_,
                             .after = position};
  slot.query = {.number = ++queries_started_, .request = request};
  if (!slot.worker) return slot.reader->Start(request);
  events_.push_back(ToSourceEvent(*slot.worker, ReadRequest{queries_started_, request}));
  return Status::OK();
}

bool Snapshot::LacksRanges() const {
  size_t ranges = 0;
  for (const auto& [key, capture] : state_.captures) {
    for (const auto& [table, progress] : capture.snapshots) ranges += progress.ranges.size();
  }
  return ranges < slots_.size();
}

Result<std::optional<SplitBatch>> Snapshot::EmitChunks(const LogCursor& cursor) {
  std::optional<SplitBatch> batch;
  for (QuerySlot& slot : slots_) {
    if (!slot.query || slot.query->is_being_emitted || (batch && !slot.worker)) continue;
    auto& [number, request, chunk, withheld, is_being_emitted] = *slot.query;
    if (!chunk && !slot.worker && slot.reader->Await(Duration(0))) {
      ARROW_ASSIGN_OR_RAISE(chunk, slot.reader->Take());
    }
    if (!chunk || !cursor.HasReached(chunk->outline.head)) continue;
    if (chunk->outline.failure) return Error("{}", *chunk->outline.failure);
    ARROW_ASSIGN_OR_RAISE(
        ChunkPatch patch,
        withheld.MakePatch(server_.connection(), KeyOrder(request.key), chunk->outline.last));
    if (!request.is_unique && !patch.changed.empty()) {
      // Without a key, a change does not tell whether the chunk has it already.
      Drop(slot);
    } else if (slot.worker) {
      is_being_emitted = true;
      events_.push_back(ToSourceEvent(*slot.worker, EmitRequest{std::move(patch)}));
    } else {
      ARROW_ASSIGN_OR_RAISE(const BatchPtr rows,
                            chunk->Assemble(spec_.captures[request.capture], request.table, patch));
      if (rows->num_rows() > 0) batch = {kSplitId, {.rows = rows}, request.capture};
      Advance(*slot.query, rows->num_rows());
      Drop(slot);
    }
  }
  return batch;
}

void Snapshot::OnEvent(const SourceEvent& event) {
  const auto slot = std::ranges::find(slots_, event.task, &QuerySlot::worker);
  if (slot == slots_.end() || !slot->query) return;
  const ChunkEvent response = ToChunkEvent(event);
  if (const auto* read = std::get_if<ReadResponse>(&response)) {
    if (read->number == slot->query->number) slot->query->chunk = {.outline = read->outline};
    return;
  }
  Advance(*slot->query, std::get<EmitResponse>(response).rows);
  Drop(*slot);
}

void Snapshot::Advance(const Query& query, int64_t rows) {
  const ChunkOutline& chunk = query.chunk->outline;
  const ChunkRequest& request = query.request;
  TableProgress& progress = TablesOf(request.capture).at(request.table);
  rows_read_ += rows;
  progress.rows_read += rows;
  if (chunk.row_bytes > 0) progress.size.row_bytes = chunk.row_bytes;
  const auto range = std::ranges::find(progress.ranges, request.range.after, &KeyRange::after);
  if (!chunk.last || chunk.last == range->last) {
    progress.ranges.erase(range);
    if (progress.ranges.empty()) TablesOf(request.capture).erase(request.table);
    return;
  }
  range->after = chunk.last;
  if (!chunk.middle || chunk.middle == range->last || !LacksRanges()) return;
  const KeyRange upper{chunk.middle, std::exchange(range->last, chunk.middle)};
  progress.ranges.insert(range + 1, upper);
}

// A worker forgets its chunk at the next event.
void Snapshot::Drop(QuerySlot& slot) {
  if (!slot.worker) slot.reader->Cancel();
  slot.query.reset();
}

void Snapshot::Abandon() { std::ranges::for_each(slots_, Drop); }

void Snapshot::Close() {
  for (const QuerySlot& slot : std::exchange(slots_, {})) {
    if (slot.worker && queries_started_ > 0)
      events_.push_back(ToSourceEvent(*slot.worker, Shutdown{}));
  }
}

void Snapshot::Await(Duration timeout) const {
  if (has_events() || (has_chunk() && !blocks_binlog())) return;
  const auto is_on_worker = [](const QuerySlot& slot) { return slot.query && slot.worker; };
  const bool expects_event = std::ranges::any_of(slots_, is_on_worker);
  if (expects_event) timeout = std::min(timeout, kLongestWaitForEvent);
  for (const QuerySlot& slot : slots_) {
    if (slot.worker || !slot.reader->is_running()) continue;
    slot.reader->Await(timeout);
    return;
  }
  if (expects_event) std::this_thread::sleep_for(timeout);
}

bool Snapshot::has_queries() const {
  return std::ranges::any_of(slots_, [](const QuerySlot& slot) { return slot.query.has_value(); });
}

bool Snapshot::has_chunk() const {
  return std::ranges::any_of(slots_, [](const QuerySlot& slot) {
    return slot.query && slot.query->chunk && !slot.query->is_being_emitted;
  });
}

bool Snapshot::blocks_binlog() const {
  return std::ranges::any_of(
      slots_, [](const QuerySlot& slot) { return slot.query && slot.query->is_being_emitted; });
}

}  // namespace inlet::mysql
