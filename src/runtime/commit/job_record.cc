#include "runtime/commit/job_record.h"

#include <set>

#include "runtime/commit/lease.h"
#include "runtime/json_text.h"
#include "storage/uri.h"

namespace inlet {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(JobRecord, id, name, sources, lease, checkpoints)

namespace {

std::string RecordUri(const std::string& directory) { return JoinUri(directory, "job.json"); }

Status WriteJobRecord(Storage& storage, const std::string& directory, const JobRecord& record) {
  const Result<std::optional<JobRecord>> old = ReadJobRecord(storage, directory);
  if (IsTransient(old.status())) return old.status();
  // A new name alone is not worth a moment without any record.
  if (old.ok() && *old && (*old)->checkpoints == record.checkpoints) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(const std::string text, ToJsonText(record));
  ARROW_RETURN_NOT_OK(storage.Delete(RecordUri(directory)));
  return storage.WriteIfAbsent(RecordUri(directory), text).status();
}

}  // namespace

Result<std::optional<JobRecord>> ReadJobRecord(Storage& storage, const std::string& directory) {
  ARROW_ASSIGN_OR_RAISE(const auto text, storage.Read(RecordUri(directory)));
  if (!text) return std::optional<JobRecord>();
  Result<JobRecord> record = FromJsonText<JobRecord>(*text);
  if (record.ok()) return std::optional(record.MoveValueUnsafe());
  return Error("the job record {} is damaged ({}); delete it, and the job will write it again",
               RecordUri(directory), record.status().message());
}

Result<std::vector<JobRecord>> ListJobRecords(Storage& storage, const std::string& location) {
  ARROW_ASSIGN_OR_RAISE(const auto entries, storage.List(ParentUri(JobDirectory(location, "id"))));
  std::vector<JobRecord> records;
  for (const FileInfo& entry : entries) {
    if (!entry.is_directory) continue;
    ARROW_ASSIGN_OR_RAISE(std::optional<JobRecord> record, ReadJobRecord(storage, entry.uri));
    if (record) records.push_back(std::move(*record));
  }
  return records;
}

Status WriteJobRecords(const JobSpec& spec, const std::string& checkpoint_directory) {
  const JobRecord record{spec.id, spec.name, spec.SourceKeys(), spec.Directory(),
                         checkpoint_directory};
  std::set<std::string> directories = {record.lease};
  for (const SinkPlan& table : spec.tables()) {
    const std::optional<std::string> location = table.sink->traits().location;
    if (location) directories.insert(JobDirectory(*location, spec.id));
  }
  for (const std::string& directory : directories) {
    ARROW_RETURN_NOT_OK(WriteJobRecord(*spec.storage, directory, record));
  }
  return Status::OK();
}

Status CheckNoLiveJob(Storage& storage, const std::string& location) {
  ARROW_ASSIGN_OR_RAISE(const std::vector<JobRecord> records, ListJobRecords(storage, location));
  for (const JobRecord& record : records) {
    ARROW_ASSIGN_OR_RAISE(const auto holder, Lease::FindHolder(storage, record.lease));
    if (holder) {
      return Error("job '{}' ({}) is already running and writes to {}; stop it first", record.name,
                   holder->ToString(), location);
    }
  }
  return Status::OK();
}

}  // namespace inlet
