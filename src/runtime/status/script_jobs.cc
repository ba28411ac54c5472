#include "runtime/status/script_jobs.h"

#include <fmt/ranges.h>

#include <filesystem>

#include "base/text.h"
#include "runtime/job_spec.h"
#include "runtime/status/status_file.h"
#include "storage/uri.h"

namespace inlet {
namespace {

std::optional<std::string> JobListUri(const std::string& home, const std::string& script) {
  std::error_code error;
  const std::filesystem::path file = std::filesystem::canonical(script, error);
  if (!std::filesystem::is_regular_file(file, error)) return std::nullopt;
  return JoinUri(home, "scripts/" + Digest(file.native()));
}

}  // namespace

void RememberJobsOfScript(Storage& storage, const std::string& home, const std::string& script,
                          const std::set<std::string>& job_ids) {
  const std::optional<std::string> uri = JobListUri(home, script);
  // A home that cannot be written is reported with the job's first status.
  if (uri) ARROW_UNUSED(storage.Replace(*uri, fmt::to_string(fmt::join(job_ids, "\n"))));
}

void RecordFailedScript(const std::shared_ptr<Storage>& storage, const std::string& home,
                        const std::string& script, int64_t start_time, const Status& outcome) {
  const std::optional<std::string> uri = JobListUri(home, script);
  const auto job_ids = uri ? storage->Read(*uri).ValueOr(std::nullopt) : std::nullopt;
  if (!job_ids) return;
  for (const std::string& id : SplitText(*job_ids, '\n')) {
    const auto last_run = ReadStatusFile(*storage, home, id).ValueOr(std::nullopt);
    if (!last_run || last_run->updated_time >= start_time) continue;
    RecordFailedStart(
        {.id = id, .name = last_run->name, .host = {.storage = storage, .home = home}}, outcome);
  }
}

}  // namespace inlet
