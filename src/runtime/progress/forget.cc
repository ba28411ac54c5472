#include "runtime/progress/forget.h"

#include <algorithm>

#include "runtime/checkpoint/job_checkpoints.h"
#include "runtime/checkpoint/lease.h"
#include "runtime/progress/stored_jobs.h"
#include "storage/uri.h"

namespace inlet {

Result<AffectedTable> AffectedTable::Open(Storage& storage, std::string home,
                                          std::string location) {
  AffectedTable table(storage, std::move(home), std::move(location));
  ARROW_ASSIGN_OR_RAISE(const auto directories, ListJobDirectories(storage, table.location_));
  for (const std::string& directory : directories) {
    // A start that was killed may have saved a checkpoint, and not yet its record.
    JobRecord unrecorded;
    unrecorded.name = unrecorded.id = BaseName(directory);
    unrecorded.directory = unrecorded.lease = unrecorded.checkpoints = directory;
    ARROW_ASSIGN_OR_RAISE(const auto record, ReadJobRecord(storage, directory));
    table.jobs_.push_back(record.value_or(unrecorded));
  }
  for (const JobRecord& job : table.jobs_) {
    // The second is where the lease is if the table has been moved or is spelt another way.
    for (const std::string& lease : {job.lease, JobDirectory(table.location_, job.id)}) {
      ARROW_ASSIGN_OR_RAISE(const auto holder, Lease::FindHolder(storage, lease));
      if (!holder) continue;
      return Error("job '{}' ({}) is already running and writes to {}; stop it first", job.name,
                   holder->ToString(), table.location_);
    }
  }
  return table;
}

Status AffectedTable::Forget(bool emptied) const {
  for (const JobRecord& job : jobs_) {
    const std::string directory = JobDirectory(location_, job.id);
    ARROW_ASSIGN_OR_RAISE(const auto folder, storage_->Stat(directory));
    if (folder && !emptied) continue;
    if (job.checkpoints != job.directory) ARROW_RETURN_NOT_OK(ForgetIn(job.checkpoints, job));
    if (folder) ARROW_RETURN_NOT_OK(ForgetIn(directory, job));
    ARROW_RETURN_NOT_OK(ForgetInHome(*storage_, home_, job.id, location_));
  }
  return Status::OK();
}

Status AffectedTable::ForgetIn(const std::string& directory, const JobRecord& job) const {
  const CheckpointStore store(*storage_, directory);
  const bool is_in_table = directory == JobDirectory(location_, job.id);
  Result<StoredFolder> folder = ReadFolder(*storage_, directory);
  if (!folder.ok() && is_in_table && !IsTransient(folder.status())) return store.Clear();
  ARROW_RETURN_NOT_OK(folder);
  if (!folder->checkpoint) return Status::OK();
  const std::string then =
      LocationOfJobDirectory(job.directory.empty() ? job.lease : job.directory);
  Checkpoint next = folder->checkpoint->Select([&](const SavedSink& sink) {
    if (is_in_table) return !sink.is_local && sink.location != then && sink.location != location_;
    return sink.is_local ||
           (sink.location != location_ && (job.directory.empty() || sink.location != then));
  });
  if (next.sinks.size() == folder->checkpoint->sinks.size()) return Status::OK();
  next.number = folder->highest + 1;
  next.epoch = 0;
  ARROW_ASSIGN_OR_RAISE(const bool claimed, store.Save(next));
  if (!claimed)
    return Error("job '{}' was started meanwhile, and writes to {}", job.name, location_);
  return store.DeleteBelow(next.number);
}

Status ForgetInHome(Storage& storage, const std::string& home, const std::string& job_id,
                    const std::string& sink) {
  if (home.empty()) return Status::OK();
  const std::string directory = HomeJobDirectory(home, job_id);
  ARROW_ASSIGN_OR_RAISE(const auto folder, storage.Stat(directory));
  if (!folder) return Status::OK();
  // Without a record, the job's status would speak for it.
  const JobRecord blank{
      .id = job_id, .lease = directory, .checkpoints = directory, .bounded = false};
  JobRecord record = ReadJobRecord(storage, directory).ValueOr(std::nullopt).value_or(blank);
  record.directory = directory;
  std::erase(record.sinks, sink);
  return WriteJobRecord(storage, record);
}

Status RetireJob(const JobSpec& spec) {
  Storage& storage = *spec.host.storage;
  ARROW_ASSIGN_OR_RAISE(const auto record, ReadJobRecord(storage, spec.Directory()));
  if (!record) return Status::OK();  // A later statement dropped the table.
  ARROW_ASSIGN_OR_RAISE(const auto lease,
                        Lease::Acquire(storage, spec.Directory(), spec.options.lease_timeout));
  ARROW_ASSIGN_OR_RAISE(const StoredFolder folder, ReadFolder(storage, record->checkpoints));
  if (folder.checkpoint) {
    // Another run may have started the job again in the meantime.
    if (!folder.checkpoint->finished || !folder.checkpoint->IsPublished()) return Status::OK();
    const JobCheckpoints checkpoints(spec, record->checkpoints);
    Checkpoint next = *folder.checkpoint;
    bool has_loads = false;
    for (auto& [key, sink] : next.sinks) {
      std::erase_if(sink.loads, [](const Load& load) { return load.state != Load::State::kIdle; });
      has_loads = has_loads || !sink.loads.empty();
    }
    // Another query between the same tables was interrupted, and has yet to go on.
    if (has_loads) {
      next.number = folder.highest + 1;
      next.finished = false;
      ARROW_RETURN_NOT_OK(checkpoints.Save(next));
      return checkpoints.DeleteBelow(next.number);
    }
    ARROW_RETURN_NOT_OK(checkpoints.Clear());
  }
  return lease->Erase();
}

}  // namespace inlet
