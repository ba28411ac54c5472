#include "runtime/status/status_file.h"

#include <algorithm>

#include "runtime/job_spec.h"
#include "runtime/json_text.h"
#include "runtime/process.h"
#include "storage/uri.h"

namespace inlet {

NLOHMANN_JSON_SERIALIZE_ENUM(JobState, {{JobState::kStopped, "stopped"},
                                        {JobState::kRunning, "running"},
                                        {JobState::kRestarting, "restarting"},
                                        {JobState::kFinished, "finished"},
                                        {JobState::kFailed, "failed"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(WaitingPartition, partition, rows, reason)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(SinkStatus, table, rows, files, partition_commits,
                                                late_rows, waiting)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(SplitStatus, id, position, lag, watermark, idle,
                                                finished)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(SourceStatus, table, lag_unit, splits)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(JobStatus, id, name, state, problem, rows_read,
                                                skipped_records, nulled_fields, restarts, watermark,
                                                watermark_note, checkpoint, last_commit_time,
                                                updated_time, sources, sinks)

namespace {

struct StatusFile {
  ProcessId process;
  JobStatus job;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StatusFile, process, job)

std::string StatusUri(const std::string& home, const std::string& job_id) {
  return JoinUri(HomeJobDirectory(home, job_id), "status.json");
}

std::string Dump(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

// A running job writes its file every few seconds, but not while one commit lasts.
bool IsAlive(const StatusFile& file) {
  const ProcessId::Liveness liveness = file.process.Probe();
  if (liveness != ProcessId::Liveness::kElsewhere) return liveness != ProcessId::Liveness::kDead;
  return NowMillis() - file.job.updated_time < 120'000;
}

}  // namespace

std::string ToString(JobState state) { return Json(state); }

std::string ToJson(const JobStatus& status) { return Dump(status); }

Status WriteStatusFile(Storage& storage, const std::string& home, const JobStatus& status) {
  static const ProcessId self = ProcessId::Self();
  return storage.Replace(StatusUri(home, status.id), Dump(StatusFile{self, status}));
}

Result<std::optional<JobStatus>> ReadStatusFile(Storage& storage, const std::string& home,
                                                const std::string& job_id) {
  ARROW_ASSIGN_OR_RAISE(const auto text, storage.Read(StatusUri(home, job_id)));
  // The file is not synced, so a power loss may leave it empty.
  Result<StatusFile> file = FromJsonText<StatusFile>(text.value_or(""));
  if (!file.ok()) return std::optional<JobStatus>();
  JobStatus& job = file->job;
  if ((job.state == JobState::kRunning || job.state == JobState::kRestarting) && !IsAlive(*file)) {
    job.state = JobState::kStopped;
    job.problem = fmt::format(
        "{} ended without a last commit; the next run resumes from the "
        "last checkpoint",
        file->process.ToString());
  }
  return std::optional(job);
}

Result<std::vector<JobStatus>> ReadStatusFiles(Storage& storage, const std::string& home) {
  ARROW_ASSIGN_OR_RAISE(const auto entries, storage.List(ParentUri(HomeJobDirectory(home, "id"))));
  std::vector<JobStatus> jobs;
  for (const FileInfo& entry : entries) {
    if (!entry.is_directory) continue;
    const std::string id(BaseName(entry.uri));
    ARROW_ASSIGN_OR_RAISE(std::optional<JobStatus> job, ReadStatusFile(storage, home, id));
    if (job) jobs.push_back(std::move(*job));
  }
  std::ranges::stable_sort(jobs, {}, &JobStatus::name);
  return jobs;
}

}  // namespace inlet
