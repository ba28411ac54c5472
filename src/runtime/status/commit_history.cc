#include "runtime/status/commit_history.h"

#include <algorithm>
#include <cstring>
#include <fstream>

#include "runtime/job_spec.h"
#include "runtime/status/status_json.h"
#include "storage/uri.h"

namespace inlet {
namespace {

constexpr size_t kRemembered = 200;
constexpr size_t kLongestList = 100;
constexpr size_t kMostPositions = 1000;
constexpr std::streamoff kHistoryFileBytes = 1 << 20;
constexpr const char* kNewerFile = "history.jsonl";
constexpr const char* kOlderFile = "history.old.jsonl";

std::filesystem::path HistoryFolder(const std::string& home, const std::string& job_id) {
  return SplitUri(HomeJobDirectory(home, job_id)).path;
}

// A line that a crash tore is passed over.
std::vector<CommitRecord> ReadHistory(const std::filesystem::path& folder, size_t most) {
  std::deque<std::string> lines;
  for (const char* name : {kOlderFile, kNewerFile}) {
    std::ifstream file(folder / name);
    for (std::string line; std::getline(file, line);) {
      if (!line.empty()) lines.push_back(std::move(line));
      if (lines.size() > most) lines.pop_front();
    }
  }
  std::vector<CommitRecord> commits;
  for (const std::string& line : lines) {
    if (auto commit = FromJsonText<CommitRecord>(line); commit.ok()) commits.push_back(*commit);
  }
  return commits;
}

template <typename T>
void CutAfter(std::vector<T>& list, size_t length) {
  list.resize(std::min(list.size(), length));
  list.shrink_to_fit();
}

}  // namespace

std::string ToJson(const CommitRecord& commit) { return ToJsonLine(commit); }

CommitHistory::CommitHistory(const std::string& home, const std::string& job_id)
    : folder_(home.empty() ? "" : HistoryFolder(home, job_id)) {
  if (folder_.empty()) return;
  std::ranges::move(ReadHistory(folder_, kRemembered), std::back_inserter(recent_));
}

Status CommitHistory::Add(CommitRecord commit) {
  CutAfter(commit.positions, kMostPositions);
  for (SinkCommit& sink : commit.sinks) {
    CutAfter(sink.files, kLongestList);
    CutAfter(sink.partitions, kLongestList);
  }
  // An earlier run may have left half a line.
  const std::string line = (std::exchange(has_written_, true) ? "" : "\n") + ToJson(commit) + "\n";
  {
    const MutexLock lock(mutex_);
    recent_.push_back(std::move(commit));
    if (recent_.size() > kRemembered) recent_.pop_front();
  }
  if (folder_.empty()) return Status::OK();
  std::ofstream file(folder_ / kNewerFile, std::ios::app);
  if (!(file << line << std::flush)) return Error("{}: {}", folder_.string(), std::strerror(errno));
  std::error_code error;
  if (file.tellp() >= kHistoryFileBytes) rename(folder_ / kNewerFile, folder_ / kOlderFile, error);
  return error ? Error("{}: {}", folder_.string(), error.message()) : Status::OK();
}

std::vector<CommitRecord> CommitHistory::After(int64_t time) const {
  const MutexLock lock(mutex_);
  std::vector<CommitRecord> commits;
  std::ranges::copy_if(recent_, std::back_inserter(commits),
                       [time](const CommitRecord& commit) { return commit.time > time; });
  return commits;
}

std::vector<CommitRecord> ReadCommitHistories(const std::string& home) {
  std::vector<CommitRecord> commits;
  std::error_code no_jobs;
  for (const auto& job :
       std::filesystem::directory_iterator(HistoryFolder(home, "id").parent_path(), no_jobs)) {
    std::ranges::move(ReadHistory(job, SIZE_MAX), std::back_inserter(commits));
  }
  std::ranges::stable_sort(commits, {}, &CommitRecord::time);
  return commits;
}

}  // namespace inlet
