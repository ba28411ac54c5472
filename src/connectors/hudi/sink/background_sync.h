#pragma once

#include <memory>
#include <set>
#include <string>
#include <thread>

#include "base/mutex.h"
#include "connectors/hudi/sync/hive_sync.h"

namespace inlet::hudi {

/// A BackgroundSync runs Hive sync on a thread of its own, so that a slow or absent metastore
/// delays no commit. A sync that fails is tried again, together with whatever was committed
/// meanwhile.
class BackgroundSync {
 public:
  BackgroundSync(std::unique_ptr<HiveSync> sync, SyncedTable table);

  /// Asks for a sync. `instant` is the newest completed commit, `columns` are its schema, and
  /// `partitions` got files.
  void Request(const std::string& instant, const Fields& columns,
               const std::set<std::string>& partitions);
  /// Returns why the last try failed; OK once one has succeeded.
  Status last_outcome() const;
  /// Waits until all that was requested is synced, or a try that starts from now on has failed.
  Status Drain();

 private:
  void Work(const std::stop_token& stop);

  const std::unique_ptr<HiveSync> sync_;

  mutable Mutex mutex_;
  ConditionVariable changed_;
  SyncedTable table_ GUARDED_BY(mutex_);
  std::string instant_ GUARDED_BY(mutex_);
  std::set<std::string> partitions_ GUARDED_BY(mutex_);
  /// Counts of the calls of Request and Drain: all, those that a try has covered, and those that a
  /// successful one has.
  int64_t requested_ GUARDED_BY(mutex_) = 0;
  int64_t tried_ GUARDED_BY(mutex_) = 0;
  int64_t synced_ GUARDED_BY(mutex_) = 0;
  bool draining_ GUARDED_BY(mutex_) = false;
  Status outcome_ GUARDED_BY(mutex_);
  /// Last, so that it is stopped first.
  std::jthread thread_;
};

}  // namespace inlet::hudi
