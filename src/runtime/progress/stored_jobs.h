// Stored jobs are what earlier runs, of any script, have recorded with the sinks of a job.
#pragma once

#include <list>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "runtime/checkpoint/checkpoint.h"
#include "runtime/checkpoint/job_record.h"

namespace inlet {

/// A stored folder is one folder of a job's checkpoints: in a table, in the home, or in the
/// checkpoint directory.
struct StoredFolder {
  std::string directory;
  /// The highest number in use there, or -1.
  int64_t highest = -1;
  /// The checkpoint that counts, with its paths moved to where its table is now.
  std::optional<Checkpoint> checkpoint = {};
  /// Whether that is the table's part of a checkpoint which was saved only elsewhere so far.
  bool is_unsaved = false;
};

struct StoredJob {
  std::string id;
  std::optional<JobRecord> record;
  /// The directory of its lease, or "" if that is gone.
  std::string lease;
  /// The directory of its whole checkpoint, and whether that is `execution.checkpointing.dir`.
  std::string whole;
  bool is_external = false;
  std::map<std::string, StoredFolder> folders;
  /// Why one of its checkpoints cannot be read.
  Status damage;

  std::string Name() const;
};

/// A stored sink is one job's record of one sink.
struct StoredSink {
  StoredJob* job = nullptr;
  StoredFolder* folder = nullptr;
  /// Its key in that folder's checkpoint.
  std::string key;
  /// The sink of the starting job that it belongs to.
  size_t sink = 0;
  /// The doubt, unless it is empty, says why the job may go on from here only with `--resume`.
  std::string doubt = {};

  const Checkpoint& checkpoint() const { return *folder->checkpoint; }
  SavedSink& saved() const { return folder->checkpoint->sinks.at(key); }
  /// Returns the directory with the state folder of its loads.
  const std::string& StateDirectory() const {
    const bool is_with_whole = (job->is_external || !saved().is_local) && !job->whole.empty();
    return is_with_whole ? job->whole : folder->directory;
  }
  /// Orders the records of one sink, the latest last. No two are equal.
  auto Recency() const { return std::tuple(checkpoint().time, checkpoint().number, this); }
};

/// StoredJobs holds every record that concerns a job's sinks. It has pointers into itself, so it
/// can be moved but not copied.
struct StoredJobs {
  StoredJobs() = default;
  StoredJobs(StoredJobs&&) = default;
  StoredJobs& operator=(StoredJobs&&) = default;

  /// Reads the records, and changes nothing.
  static Result<StoredJobs> Read(const JobSpec& spec);

  const StoredJob* Find(const std::string& id) const;
  /// Returns the records of a sink, and of any other of the job's sinks in the same place.
  std::vector<const StoredSink*> SinksOf(const JobSpec& spec, size_t sink) const;

  /// For each of the job's tables, what it held just before the records were read.
  std::vector<SinkContent> contents;
  std::map<std::string, StoredJob> jobs;
  std::list<StoredSink> sinks;
};

/// Returns the state that a job has saved for the table at `location` and not published, or null.
Result<Json> ReadUnpublishedState(Storage& storage, const std::string& location,
                                  const JobRecord& job);

/// Reads the checkpoint that counts in a directory.
Result<StoredFolder> ReadFolder(Storage& storage, const std::string& directory);

}  // namespace inlet
