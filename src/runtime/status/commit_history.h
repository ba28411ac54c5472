#pragma once

#include <deque>
#include <filesystem>
#include <string>
#include <vector>

#include "base/mutex.h"
#include "base/status.h"
#include "inlet/commit_record.h"

namespace inlet {

/// A commit history holds a job's latest commits, as lines of JSON in its folder of the home, about
/// 2 MB at most. It is for people, and is not synced; recovery never reads it. One thread adds, and
/// any may ask.
class CommitHistory {
 public:
  /// Without a home it writes nothing.
  CommitHistory(const std::string& home, const std::string& job_id);

  /// Keeps the record in memory even if it cannot be written.
  Status Add(CommitRecord commit);
  /// Returns the commits after `time`, oldest first, from among the last 200 of this and earlier
  /// runs.
  std::vector<CommitRecord> After(int64_t time) const;

 private:
  const std::filesystem::path folder_;
  bool has_written_ = false;
  mutable Mutex mutex_;
  std::deque<CommitRecord> recent_ GUARDED_BY(mutex_);
};

/// Returns what the histories of all the home's jobs hold, oldest first.
std::vector<CommitRecord> ReadCommitHistories(const std::string& home);

}  // namespace inlet
