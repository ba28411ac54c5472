#include "connectors/hudi/sink/background_sync.h"

#include <algorithm>
#include <utility>

#include "base/exceptions.h"
#include "base/units.h"

namespace inlet::hudi {
namespace {

constexpr Duration kFirstSyncPause{1'000};
constexpr Duration kLongestSyncPause{30'000};

}  // namespace

BackgroundSync::BackgroundSync(std::unique_ptr<HiveSync> sync, SyncedTable table)
    : sync_(std::move(sync)),
      table_(std::move(table)),
      thread_([this](const std::stop_token& stop) { Work(stop); }) {}

void BackgroundSync::Request(const std::string& instant, const Fields& columns,
                             const std::set<std::string>& partitions) {
  const MutexLock lock(mutex_);
  table_.columns = columns;
  instant_ = std::max(instant_, instant);
  partitions_.insert(partitions.begin(), partitions.end());
  ++requested_;
  changed_.notify_all();
}

Status BackgroundSync::last_outcome() const {
  const MutexLock lock(mutex_);
  return outcome_;
}

Status BackgroundSync::Drain() {
  MutexLock lock(mutex_);
  const int64_t wanted = requested_;
  if (synced_ >= wanted) return Status::OK();
  ++requested_;
  draining_ = true;
  changed_.notify_all();
  changed_.wait(lock, [&]() REQUIRES(mutex_) { return synced_ >= wanted || tried_ > wanted; });
  return synced_ >= wanted ? Status::OK() : outcome_;
}

void BackgroundSync::Work(const std::stop_token& stop) {
  Duration pause = kFirstSyncPause;
  MutexLock lock(mutex_);
  while (changed_.wait(lock, stop, [this]() REQUIRES(mutex_) { return synced_ < requested_; }) &&
         !stop.stop_requested()) {
    const int64_t covered = requested_;
    const SyncedTable table = table_;
    const std::string instant = instant_;
    std::set<std::string> partitions = std::exchange(partitions_, {});
    draining_ = false;
    lock.unlock();
    const Status outcome = CatchExceptions([&] { return sync_->Sync(table, instant, partitions); });
    lock.lock();
    outcome_ = outcome;
    tried_ = covered;
    // A Drain that came during this try asked for nothing new.
    if (outcome.ok()) {
      const bool is_current =
          instant == instant_ && partitions_.empty() && table.columns == table_.columns;
      synced_ = is_current ? requested_ : covered;
    }
    changed_.notify_all();
    if (outcome.ok()) {
      pause = kFirstSyncPause;
      continue;
    }
    partitions_.merge(partitions);
    changed_.wait_for(lock, stop, pause, [this]() REQUIRES(mutex_) { return draining_; });
    pause = std::min(2 * pause, kLongestSyncPause);
  }
}

}  // namespace inlet::hudi
