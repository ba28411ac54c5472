#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <thread>

#include "connectors/hudi/sync/hive_sync.h"

namespace inlet::hudi {

/// Runs Hive sync on a thread of its own, so that a slow or absent metastore delays no commit.
/// A sync that fails is tried again, together with whatever was committed meanwhile.
class BackgroundSync {
 public:
  BackgroundSync(std::unique_ptr<HiveSync> sync, SyncedTable table);

  /// `instant` is the newest completed commit, and `columns` are its; `partitions` got files.
  void Request(const std::string& instant, const Fields& columns,
               const std::set<std::string>& partitions);
  /// Why the last try failed; OK once one has succeeded.
  Status last_outcome() const;
  /// Waits until all that was requested is synced, or a try that starts from now on has failed.
  Status Drain();

 private:
  void Work(const std::stop_token& stop);

  const std::unique_ptr<HiveSync> sync_;

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  SyncedTable table_;
  std::string instant_;
  std::set<std::string> partitions_;
  /// Counts of the calls of Request and Drain: all, those that a try has covered, and those that a
  /// successful one has.
  int64_t requested_ = 0;
  int64_t tried_ = 0;
  int64_t synced_ = 0;
  bool draining_ = false;
  Status outcome_;
  /// Last, so that it is stopped first.
  std::jthread thread_;
};

}  // namespace inlet::hudi
