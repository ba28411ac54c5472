#pragma once

#include <deque>
#include <future>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/memory_budget.h"
#include "base/scratch_directory.h"
#include "state/map_table.h"
#include "state/state_files.h"
#include "state/time_queue.h"

namespace inlet {

/// A state store holds the state of some of a task's operators: in memory while that lasts, and the
/// rest in a database on the local disk. The task's thread alone uses it.
class StateStore {
 public:
  struct Options {
    KeyGroupRange groups;
    /// These two outlive the store. The budget may be null.
    ScratchDirectory* scratch = nullptr;
    MemoryBudget* memory = nullptr;
    /// This many stores share the budget.
    int store_count = 1;
    /// This returns the wall clock in milliseconds, on any thread.
    std::function<int64_t()> now;
  };

  explicit StateStore(Options options);
  StateStore(const StateStore&) = delete;
  StateStore& operator=(const StateStore&) = delete;
  ~StateStore();

  /// Takes its key groups of these operators from the snapshots. REQUIRES: no table is open.
  Status Restore(const StateFolder& folder, const std::vector<RestoredState>& states);

  /// Reads the clock for the writes and expiries that follow.
  void ReadClock() { context_.now = options_.now(); }
  /// Returns the first failure. What was read from the state since then is not to be trusted.
  Status status() const {
    return database_ ? options_.scratch->Explain(context_.status) : context_.status;
  }
  /// Gives memory back if the budget asks for it. REQUIRES: nobody holds a view of the state.
  void Relieve();
  int64_t ApproximateBytes(const std::string& operator_id);

  /// Writes every change to the database, and starts to upload the files that the folder lacks,
  /// under names that start with `name_prefix`. The state may change at once. The last snapshot
  /// must have been finished, and its files must still be in the folder.
  Status BeginSnapshot(const StateFolder& folder, const std::string& name_prefix);
  /// Returns the snapshot once it is durable, or nothing if that takes longer than `timeout`.
  Result<std::optional<StateSnapshot>> FinishSnapshot(Duration timeout);

 private:
  friend class OperatorState;

  Database::Options DatabaseOptions() const;
  Status OpenDatabase();
  void Adopt(std::unique_ptr<Database> database);
  void WriteBack(uint64_t before);
  uint64_t FindEvictionTick(int64_t target_bytes) const;

  const Options options_;
  MemoryReservation cache_memory_;
  MemoryReservation database_memory_;
  CacheContext context_;
  std::unique_ptr<Database> database_;
  /// The tables are here under their prefixes, and so in the order of the database.
  std::map<std::string, std::unique_ptr<CachedTable>> tables_;
  std::map<std::string, Duration> ttls_;
  std::deque<MapTable> maps_;
  std::map<std::string, int64_t> counters_;
  /// These are the operators' sizes in the database, until it is next written.
  std::map<std::string, int64_t> stored_bytes_;
  /// No cached record was last used before this tick.
  uint64_t oldest_tick_ = 0;

  /// These are the files of the last snapshot, and whether the database has been written since.
  std::vector<StateFile> files_;
  bool has_changed_ = false;
  int64_t snapshot_count_ = 0;
  std::map<std::string, int64_t> snapshot_counters_;
  std::stop_source stop_upload_;
  std::future<Result<std::vector<StateFile>>> upload_;
};

/// An operator's state is its part of a store, which must outlive it. The operator names each table
/// by a lower-case letter, which is stored. A TTL of 0 means none.
class OperatorState {
 public:
  /// The id has kOperatorIdBytes letters and digits.
  OperatorState(StateStore& store, std::string id) : store_(&store), id_(std::move(id)) {}

  const std::string& id() const { return id_; }
  StateStore& store() const { return *store_; }

  RecordTable& OpenRecords(char name, Duration ttl = {}) const;
  MapTable& OpenMaps(char name, Duration ttl = {}) const;
  TimeQueue& OpenQueue(char name) const;
  /// Returns a number that must only rise. After a change of parallelism it is the highest of all.
  int64_t& OpenCounter(std::string_view name, int64_t initial = 0) const;

 private:
  StateStore* store_;
  std::string id_;
};

}  // namespace inlet
