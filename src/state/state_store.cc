#include "state/state_store.h"

#include <algorithm>

#include "state/state_restore.h"

namespace inlet {
namespace {

/// The budget takes a lock, so it hears of the caches only when they have grown by this much.
constexpr int64_t kBytesBetweenChecks = 256 << 10;

}  // namespace

StateStore::StateStore(Options options)
    : options_(std::move(options)),
      cache_memory_(options_.memory, MemoryReservation::Kind::kSpillable),
      database_memory_(options_.memory, MemoryReservation::Kind::kPinned),
      context_{.relieve = [this] { Relieve(); }} {
  ReadClock();
}

StateStore::~StateStore() { stop_upload_.request_stop(); }

Database::Options StateStore::DatabaseOptions() const {
  return {CapacityOf(options_.memory) / 6 / options_.store_count, options_.now};
}

void StateStore::Adopt(std::unique_ptr<Database> database) {
  database_ = std::move(database);
  context_.database = database_.get();
  database_memory_.Resize(DatabaseOptions().cache_bytes);
  for (const auto& [prefix, ttl] : ttls_) database_->SetTtl(prefix, ttl);
}

Status StateStore::OpenDatabase() {
  if (database_) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(const auto path, options_.scratch->NewPath("state"));
  Result<std::unique_ptr<Database>> database = Database::Open(path, DatabaseOptions());
  ARROW_RETURN_NOT_OK(options_.scratch->Explain(database.status()));
  Adopt(database.MoveValueUnsafe());
  return Status::OK();
}

Status StateStore::Restore(const StateFolder& folder, const std::vector<RestoredState>& states) {
  counters_ = RestoreCounters(states);
  ARROW_ASSIGN_OR_RAISE(
      RestoredDatabase restored,
      RestoreDatabase(folder, states, options_.groups, *options_.scratch, DatabaseOptions()));
  if (!restored.database) return Status::OK();
  Adopt(std::move(restored.database));
  files_ = std::move(restored.files);
  has_changed_ = restored.has_changed;
  return Status::OK();
}

void StateStore::WriteBack(uint64_t before) {
  const auto is_dirty = [](const auto& table) { return table.second->is_dirty(); };
  if (!context_.status.ok() || std::ranges::none_of(tables_, is_dirty)) return;
  context_.status = OpenDatabase();
  if (!context_.status.ok()) return;
  const std::unique_ptr<Database::Writer> writer = database_->NewWriter();
  for (const auto& [prefix, table] : tables_) table->WriteBack(*writer, before);
  context_.status = writer->Finish();
  has_changed_ = true;
  stored_bytes_.clear();
}

uint64_t StateStore::FindEvictionTick(int64_t target_bytes) const {
  UseHistogram histogram{oldest_tick_, (context_.tick - oldest_tick_) / UseHistogram::kBuckets + 1};
  for (const auto& [prefix, table] : tables_) table->CountUse(histogram);
  uint64_t kept_from = UseHistogram::kBuckets;
  for (int64_t kept = 0; kept_from > 0; --kept_from) {
    kept += histogram.bytes[kept_from - 1];
    if (kept > target_bytes) break;
  }
  return std::min(context_.tick, oldest_tick_ + kept_from * histogram.ticks_per_bucket);
}

// Half of the allowance is freed at once, since each eviction visits every record and adds a file.
void StateStore::Relieve() {
  cache_memory_.Resize(context_.bytes);
  const int64_t allowance = cache_memory_.allowance();
  if (context_.bytes > allowance) {
    const uint64_t before = FindEvictionTick(allowance / 2);
    WriteBack(before);
    if (context_.status.ok()) {
      for (const auto& [prefix, table] : tables_) table->Evict(before);
      oldest_tick_ = before;
      cache_memory_.Resize(context_.bytes);
    }
  }
  context_.next_check = context_.bytes + std::min(kBytesBetweenChecks, allowance / 8);
}

int64_t StateStore::ApproximateBytes(const std::string& operator_id) {
  const std::string end = EndOfPrefix(operator_id);
  const auto [stored, is_new] = stored_bytes_.try_emplace(operator_id);
  if (is_new && database_) stored->second = database_->ApproximateBytes(operator_id, end);
  int64_t bytes = stored->second;
  for (auto at = tables_.lower_bound(operator_id); at != tables_.lower_bound(end); ++at) {
    bytes += at->second->unwritten_bytes();
  }
  return std::max<int64_t>(bytes, 0);
}

Status StateStore::BeginSnapshot(const StateFolder& folder, const std::string& name_prefix) {
  WriteBack(UINT64_MAX);
  Relieve();
  ARROW_RETURN_NOT_OK(status());
  snapshot_counters_ = counters_;
  if (!std::exchange(has_changed_, false)) return Status::OK();
  Result<std::vector<Database::LiveFile>> live = database_->PinFiles();
  ARROW_RETURN_NOT_OK(options_.scratch->Explain(live.status()));
  upload_ =
      std::async(std::launch::async,
                 [folder, live = live.MoveValueUnsafe(), known = files_, scratch = options_.scratch,
                  prefix = fmt::format("{}-{}-", name_prefix, ++snapshot_count_),
                  stop = stop_upload_.get_token()]() -> Result<std::vector<StateFile>> {
                   std::vector<StateFile> files;
                   for (const auto& [path, size] : live) {
                     if (stop.stop_requested()) return Status::Cancelled("the task has ended");
                     const std::string name = path.filename();
                     const auto same = std::ranges::find(known, name, &StateFile::local_name);
                     if (same != known.end() && same->size == size) {
                       files.push_back(*same);
                       continue;
                     }
                     ARROW_ASSIGN_OR_RAISE(files.emplace_back(),
                                           folder.Upload(path, size, prefix + name, *scratch));
                   }
                   ARROW_RETURN_NOT_OK(folder.Sync());
                   return files;
                 });
  return Status::OK();
}

Result<std::optional<StateSnapshot>> StateStore::FinishSnapshot(Duration timeout) {
  if (upload_.valid()) {
    if (upload_.wait_for(timeout) != std::future_status::ready) return std::nullopt;
    ARROW_ASSIGN_OR_RAISE(files_, upload_.get());
    ARROW_RETURN_NOT_OK(options_.scratch->Explain(database_->UnpinFiles()));
  }
  return StateSnapshot{options_.groups, files_, snapshot_counters_};
}

RecordTable& OperatorState::OpenRecords(char name, Duration ttl) const {
  const std::string prefix = id_ + name;
  if (ttl.count() > 0) {
    store_->ttls_[prefix] = ttl;
    if (store_->database_) store_->database_->SetTtl(prefix, ttl);
  }
  auto table = std::make_unique<RecordTable>(store_->context_, prefix, ttl);
  return static_cast<RecordTable&>(*(store_->tables_[prefix] = std::move(table)));
}

// The pages below the roots are in the table of the upper-case letter.
MapTable& OperatorState::OpenMaps(char name, Duration ttl) const {
  RecordTable& pages = OpenRecords(static_cast<char>(name - 'a' + 'A'), ttl);
  return store_->maps_.emplace_back(OpenRecords(name, ttl), pages, OpenCounter("pages"));
}

TimeQueue& OperatorState::OpenQueue(char name) const {
  auto queue = std::make_unique<TimeQueue>(store_->context_, id_ + name, OpenCounter("queued"));
  return static_cast<TimeQueue&>(*(store_->tables_[id_ + name] = std::move(queue)));
}

int64_t& OperatorState::OpenCounter(std::string_view name, int64_t initial) const {
  return store_->counters_.try_emplace(fmt::format("{}.{}", id_, name), initial).first->second;
}

}  // namespace inlet
