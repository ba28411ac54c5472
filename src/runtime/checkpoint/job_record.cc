#include "runtime/checkpoint/job_record.h"

#include <set>

#include "base/json_codec.h"
#include "storage/uri.h"

namespace inlet {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(JobRecord, id, name, sources, lease, checkpoints,
                                                sinks, directory, label, bounded)

namespace {

std::string RecordUri(const std::string& directory) { return JoinUri(directory, "job.json"); }

Result<std::vector<std::string>> ListSiblings(Storage& storage, const std::string& directory) {
  ARROW_ASSIGN_OR_RAISE(const auto entries, storage.List(ParentUri(directory)));
  std::vector<std::string> directories;
  for (const FileInfo& entry : entries) {
    if (entry.is_directory) directories.push_back(entry.uri);
  }
  return directories;
}

}  // namespace

std::string LocationOfJobDirectory(const std::string& directory) {
  return ParentUri(ParentUri(directory));
}

Result<std::optional<JobRecord>> ReadJobRecord(Storage& storage, const std::string& directory) {
  ARROW_ASSIGN_OR_RAISE(const auto text, storage.Read(RecordUri(directory)));
  if (!text) return std::optional<JobRecord>();
  Result<JobRecord> record = FromJsonText<JobRecord>(*text);
  if (record.ok() && record->checkpoints.empty()) record = Error("it names no checkpoints");
  if (record.ok()) return std::optional(record.MoveValueUnsafe());
  return Error("the job record {} is damaged ({}); delete it, and the job will write it again",
               RecordUri(directory), record.status().message());
}

Result<std::vector<std::string>> ListJobDirectories(Storage& storage, const std::string& location) {
  return ListSiblings(storage, JobDirectory(location, "id"));
}

Result<std::vector<std::string>> ListHomeJobDirectories(Storage& storage, const std::string& home) {
  if (home.empty()) return std::vector<std::string>();
  return ListSiblings(storage, HomeJobDirectory(home, "id"));
}

Result<std::vector<JobRecord>> ListJobRecords(Storage& storage, const std::string& location) {
  ARROW_ASSIGN_OR_RAISE(const auto directories, ListJobDirectories(storage, location));
  std::vector<JobRecord> records;
  for (const std::string& directory : directories) {
    ARROW_ASSIGN_OR_RAISE(std::optional<JobRecord> record, ReadJobRecord(storage, directory));
    if (record) records.push_back(std::move(*record));
  }
  return records;
}

Status WriteJobRecord(Storage& storage, const JobRecord& record) {
  const Result<std::optional<JobRecord>> old = ReadJobRecord(storage, record.directory);
  if (IsTransient(old.status())) return old.status();
  if (old.ok() && *old) {
    // New names alone are not worth a moment without any record.
    JobRecord renamed = **old;
    renamed.name = record.name;
    renamed.sources = record.sources;
    if (renamed == record) return Status::OK();
  }
  ARROW_ASSIGN_OR_RAISE(const std::string text, ToJsonText(record));
  ARROW_RETURN_NOT_OK(storage.Delete(RecordUri(record.directory)));
  return storage.WriteIfAbsent(RecordUri(record.directory), text).status();
}

Status WriteJobRecords(const JobSpec& spec, const std::string& checkpoint_directory) {
  JobRecord record{.id = spec.id,
                   .name = spec.name,
                   .sources = spec.SourceKeys(),
                   .lease = spec.Directory(),
                   .checkpoints = checkpoint_directory,
                   .label = spec.options.job_id,
                   .bounded = spec.plan.bounded()};
  std::set<std::string> directories = {record.lease};
  for (const SinkPlan& table : spec.tables()) {
    const SinkTraits traits = table.sink->traits();
    record.sinks.push_back(traits.identity);
    if (traits.location) directories.insert(JobDirectory(*traits.location, spec.id));
  }
  for (const std::string& directory : directories) {
    record.directory = directory;
    ARROW_RETURN_NOT_OK(WriteJobRecord(*spec.host.storage, record));
  }
  if (spec.host.home.empty()) return Status::OK();
  // A job with a table can do without a home, and its status says so if that cannot be written.
  record.directory = HomeJobDirectory(spec.host.home, spec.id);
  ARROW_UNUSED(WriteJobRecord(*spec.host.storage, record));
  return Status::OK();
}

}  // namespace inlet
