#pragma once

#include <deque>
#include <map>
#include <thread>
#include <vector>

#include "base/memory_budget.h"
#include "base/mutex.h"
#include "base/units.h"
#include "hudi/read/compaction.h"
#include "hudi/services/publication.h"

namespace inlet::hudi {

/// A Compactor carries out compaction plans on threads of its own, into the staging folder. It
/// changes nothing that a reader sees. Its calls are for one thread.
class Compactor {
 public:
  struct Resources {
    int threads = 1;
    /// Each thread reserves `thread_bytes` from this budget while it works.
    MemoryBudget* memory = nullptr;
    int64_t thread_bytes = 0;
  };

  /// `common` has what all operations share: the schema, the rule, and the limits.
  Compactor(Table table, CompactionTask common, std::string staging_uri, std::string write_token,
            const Resources& resources);

  /// Queues a plan whose request is published, unless it is queued or running already.
  void Add(const CompactionPlan& plan, const Timeline& timeline);
  /// Returns the plans that have finished, as commits; each is given once. If there is none, waits
  /// for one up to `timeout`. Fails if an operation has.
  Result<std::vector<Commit>> TakeFinished(Duration timeout);

 private:
  struct Operation {
    std::string instant;
    CompactionTask task;
  };
  struct Progress {
    size_t left = 0;
    std::vector<WriteStat> stats;
  };

  void Work(const std::stop_token& stop);
  Result<WriteStat> Run(const Operation& operation, const std::stop_token& stop) const;

  const Table table_;
  const CompactionTask common_;
  const std::string staging_uri_;
  const std::string write_token_;
  const Resources resources_;

  Mutex mutex_;
  ConditionVariable changed_;
  std::deque<Operation> queue_ GUARDED_BY(mutex_);
  /// By instant.
  std::map<std::string, Progress> plans_ GUARDED_BY(mutex_);
  Status failure_ GUARDED_BY(mutex_);
  /// Last, so that they are stopped first.
  std::vector<std::jthread> threads_;
};

}  // namespace inlet::hudi
