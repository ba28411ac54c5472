#include "connectors/hudi/sink/compactor.h"

#include <algorithm>

#include "base/crash_point.h"
#include "base/exceptions.h"
#include "storage/uri.h"

namespace inlet::hudi {

Compactor::Compactor(Table table, CompactionTask common, std::string staging_uri,
                     std::string write_token, const Resources& resources)
    : table_(std::move(table)),
      common_(std::move(common)),
      staging_uri_(std::move(staging_uri)),
      write_token_(std::move(write_token)),
      resources_(resources) {
  for (int thread = 0; thread < resources.threads; ++thread) {
    threads_.emplace_back([this](const std::stop_token& stop) { Work(stop); });
  }
}

void Compactor::Add(const CompactionPlan& plan, const Timeline& timeline) {
  const MutexLock lock(mutex_);
  if (!plans_.try_emplace(plan.instant, Progress{.left = plan.operations.size()}).second) return;
  const auto as_planned = std::make_shared<const Timeline>(timeline);
  for (size_t index = 0; index < plan.operations.size(); ++index) {
    const CompactionOperation& operation = plan.operations[index];
    CompactionTask task = common_;
    task.partition_path = operation.partition;
    task.file_id = operation.file_id;
    task.base_instant = operation.base_instant;
    if (!operation.base_file.empty()) {
      task.files.base = table_.FileUri(operation.partition, operation.base_file);
    }
    for (const std::string& log : operation.log_files) {
      task.files.logs.push_back(table_.FileUri(operation.partition, log));
    }
    // A folder for each, since two partitions may have a file id in common.
    task.output_uri = JoinUri(
        staging_uri_, fmt::format("{}-compaction-{}/{}", plan.instant, index,
                                  BaseFileName(operation.file_id, write_token_, plan.instant)));
    task.is_valid_instant = [as_planned](std::string_view time) {
      return as_planned->IsCommitted(time);
    };
    queue_.push_back({plan.instant, std::move(task)});
  }
  changed_.notify_all();
}

Result<std::vector<Commit>> Compactor::TakeFinished(Duration timeout) {
  const auto is_done = [](const auto& plan) { return plan.second.left == 0; };
  MutexLock lock(mutex_);
  changed_.wait_for(lock, timeout, [&]() REQUIRES(mutex_) {
    return !failure_.ok() || plans_.empty() || std::ranges::any_of(plans_, is_done);
  });
  ARROW_RETURN_NOT_OK(failure_);
  std::vector<Commit> commits;
  for (auto& [instant, progress] : plans_) {
    if (progress.left > 0) continue;
    commits.push_back(
        {.instant = instant,
         .action = Action::kCompaction,
         .metadata = {
             .operation = "COMPACT", .compacted = true, .stats = std::move(progress.stats)}});
  }
  std::erase_if(plans_, is_done);
  return commits;
}

void Compactor::Work(const std::stop_token& stop) {
  MutexLock lock(mutex_);
  while (changed_.wait(lock, stop, [this]() REQUIRES(mutex_) {
    return !queue_.empty() && failure_.ok();
  }) && !stop.stop_requested()) {
    const Operation operation = std::move(queue_.front());
    queue_.pop_front();
    lock.unlock();
    Result<WriteStat> stat = CatchExceptions([&] { return Run(operation, stop); });
    lock.lock();
    if (stat.ok()) {
      Progress& progress = plans_[operation.instant];
      progress.stats.push_back(stat.MoveValueUnsafe());
      --progress.left;
    } else if (failure_.ok()) {
      failure_ = WithContext(stat.status(), "compaction " + operation.instant);
    }
    changed_.notify_all();
  }
}

Result<WriteStat> Compactor::Run(const Operation& operation, const std::stop_token& stop) const {
  const MemoryReservation memory(resources_.memory, MemoryReservation::Kind::kPinned,
                                 resources_.thread_bytes);
  ARROW_ASSIGN_OR_RAISE(WriteStat stat, CompactSlice(*table_.storage, operation.task, stop));
  stat.staged_uri = operation.task.output_uri;
  ARROW_RETURN_NOT_OK(table_.storage->SyncDirectory(ParentUri(stat.staged_uri)));
  CrashPoint("hudi.compacted");
  return stat;
}

}  // namespace inlet::hudi
