#include "runtime/status/status_file.h"

#include <algorithm>

#include "runtime/job_spec.h"
#include "runtime/status/status_json.h"
#include "storage/uri.h"

namespace inlet {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ClusterStatus, process, job, commits)

namespace {

struct StatusFile {
  ProcessId process;
  JobStatus job;
  std::string cluster_uri;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(StatusFile, process, job, cluster_uri)

std::string StatusUri(const std::string& home, const std::string& job_id) {
  return JoinUri(HomeJobDirectory(home, job_id), "status.json");
}

const ProcessId& ThisProcess() {
  static const ProcessId self = ProcessId::Self();
  return self;
}

bool HasEnded(const JobStatus& job) {
  return job.state != JobState::kRunning && job.state != JobState::kRestarting;
}

// A running job writes its file every few seconds, but not while one commit lasts.
bool IsAbandoned(const ProcessId& process, const JobStatus& job) {
  if (HasEnded(job)) return false;
  const ProcessId::Liveness liveness = process.Probe();
  if (liveness != ProcessId::Liveness::kElsewhere) return liveness == ProcessId::Liveness::kDead;
  return NowMillis() - job.updated_time >= 120'000;
}

JobStatus AsStopped(JobStatus job, const ProcessId& process, std::string_view what_next) {
  job.state = JobState::kStopped;
  job.problem =
      fmt::format("{} ended without a last commit; {}the next run resumes from the last checkpoint",
                  process.ToString(), what_next);
  return job;
}

JobStatus LatestOnCluster(Storage& storage, StatusFile file) {
  const Result<std::optional<ClusterStatus>> read = ReadClusterStatus(storage, file.cluster_uri);
  if (!read.ok()) {
    if (HasEnded(file.job)) return file.job;
    file.job.problem = "its status on the cluster cannot be read: " + read.status().message();
    return file.job;
  }
  if (!*read) {
    if (HasEnded(file.job)) return file.job;
    file.job.state = JobState::kStopped;
    file.job.problem = "its table was dropped, or it was submitted again with another home";
    return file.job;
  }
  const ClusterStatus& cluster = **read;
  // Only the machine that submitted a job hears why Flink gave it up.
  if (HasEnded(file.job) && (cluster.is_abandoned() || !cluster.has_started())) return file.job;
  if (!cluster.is_abandoned()) return cluster.job;
  return AsStopped(cluster.job, cluster.process, "unless Flink restarts it, ");
}

}  // namespace

std::string ToString(JobState state) { return Json(state); }

std::string ToJson(const JobStatus& status) { return ToJsonLine(status); }

Status WriteStatusFile(Storage& storage, const std::string& home, const JobStatus& status,
                       const std::string& cluster_uri) {
  return storage.Replace(StatusUri(home, status.id),
                         ToJsonLine(StatusFile{ThisProcess(), status, cluster_uri}));
}

Result<std::optional<JobStatus>> ReadStatusFile(Storage& storage, const std::string& home,
                                                const std::string& job_id) {
  ARROW_ASSIGN_OR_RAISE(const auto text, storage.Read(StatusUri(home, job_id)));
  // The file is not synced, so a power loss may leave it empty.
  const Result<StatusFile> file = FromJsonText<StatusFile>(text.value_or(""));
  if (!file.ok() || file->job.id.empty()) return std::optional<JobStatus>();
  if (!file->cluster_uri.empty()) return std::optional(LatestOnCluster(storage, *file));
  const bool died = IsAbandoned(file->process, file->job);
  return std::optional(died ? AsStopped(file->job, file->process, "") : file->job);
}

Status DeleteStatusFile(Storage& storage, const std::string& home, const std::string& job_id) {
  return storage.Delete(StatusUri(home, job_id));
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

void RecordFailedStart(const JobSpec& spec, const Status& outcome) {
  if (outcome.ok() || outcome.IsCancelled() || spec.is_query() || spec.host.home.empty()) return;
  const auto last_run =
      ReadStatusFile(*spec.host.storage, spec.host.home, spec.id).ValueOr(std::nullopt);
  if (last_run && !HasEnded(*last_run)) return;
  JobStatus job = last_run.value_or(JobStatus{.id = spec.id, .started_time = NowMillis()});
  job.name = spec.name;
  job.state = JobState::kFailed;
  job.problem = "it did not start: " + outcome.message();
  job.updated_time = NowMillis();
  for (SourceStatus& source : job.sources) {
    for (SplitStatus& split : source.splits) split.lag.reset();
  }
  // The caller reports `outcome`, which matters more than a home that cannot be written.
  ARROW_UNUSED(WriteStatusFile(*spec.host.storage, spec.host.home, job));
}

bool ClusterStatus::has_ended() const { return HasEnded(job); }

bool ClusterStatus::is_abandoned() const { return IsAbandoned(process, job); }

Status WriteClusterStatus(Storage& storage, const std::string& uri, const JobStatus& job,
                          const std::vector<CommitRecord>& commits) {
  return storage.Replace(uri, ToJsonLine(ClusterStatus{ThisProcess(), job, commits}));
}

Result<std::optional<ClusterStatus>> ReadClusterStatus(Storage& storage, const std::string& uri) {
  ARROW_ASSIGN_OR_RAISE(const auto text, storage.Read(uri));
  if (!text) return std::optional<ClusterStatus>();
  // One that a power loss has emptied stands for a job that nobody has heard of yet.
  return std::optional(FromJsonText<ClusterStatus>(*text).ValueOr(ClusterStatus{}));
}

}  // namespace inlet
