#pragma once

#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/memory_budget.h"
#include "runtime/api/abilities/schema_evolution.h"
#include "runtime/api/clock.h"
#include "runtime/job_options.h"
#include "runtime/job_plan.h"
#include "storage/storage.h"
#include "types/time_zone.h"

namespace inlet {

class JobDelegate;
class TaskLauncher;

/// The script info is what a job knows of the script that starts it.
struct ScriptInfo {
  /// The file's name is empty if the script is in no file.
  std::string file;
  /// The run began at this time, in milliseconds since the epoch.
  int64_t start_time = 0;
  /// In a script that has a job that never ends, the INSERTs that have finished stay finished.
  bool streams = false;
  /// A later job of the script has yet to start, perhaps from the offsets that this one would
  /// report.
  bool withholds_offsets = false;
  /// The script's other jobs, by id, may load the same source on purpose.
  std::map<std::string, JobPlan> siblings;
  /// A statement of the shell or the library has no script, so it is retired once it has finished.
  bool is_absent = false;
};

/// The run flags are those of `inlet run`.
struct RunFlags {
  bool catch_up = false;
  bool fresh = false;
  bool append = false;
  bool resume = false;
  bool discard_state = false;
  /// A drain is a catch-up that ends with the final watermark.
  bool drain = false;
};

/// A job's host is the process that it runs in.
struct JobHost {
  std::shared_ptr<Storage> storage;
  /// The home is a normalised URI. It is empty on a cluster.
  std::string home;
  /// All copies of the spec in one process share this budget. Tests may leave it null.
  std::shared_ptr<MemoryBudget> memory;
  const Clock* clock = &SystemClock();

  /// This is set on the machine that hands the job to a cluster.
  std::shared_ptr<JobDelegate> delegate;
  /// On the cluster, where each task has a process, this names the submission of the job.
  std::string submission;
  /// This is set in the process of the cluster's coordinator.
  std::shared_ptr<TaskLauncher> launcher;
};

/// A job spec is a plan with all that running it needs. What changes from one attempt to the next
/// is in AttemptSpec.
struct JobSpec {
  /// The id names the job's folders and its lease. It is empty for a SELECT, which has neither.
  std::string id;
  /// Version 1 was stored under this id, which leaves out `inlet.job.id` and static partitions.
  std::string plain_id;
  std::string name;
  /// The statement's Digest tells a finished INSERT from another of the same identity.
  std::string statement_digest;

  JobPlan plan;
  /// If the plan takes added columns, this plans the statement again with them, on any thread.
  std::function<Result<JobPlan>(const AddedColumns&)> replan;
  /// If this is set, the plan's last sink takes the rejected records. It is no part of the id.
  bool has_dead_letters = false;
  JobOptions options;
  /// Instants are shown in this zone.
  TimeZone zone;
  bool batch_mode = false;

  ScriptInfo script;
  RunFlags flags;
  /// An earlier attempt of this run has saved a checkpoint, so the job must resume from that.
  bool has_started = false;
  JobHost host;

  bool is_query() const { return id.empty(); }
  /// Returns the sinks that the statement names.
  std::span<const SinkPlan> tables() const;
  /// Returns where the lease is: in the first sink's location by name, else in the home.
  std::string Directory() const;
  /// Returns the name of each source in a checkpoint: its identity, numbered if it is read twice.
  std::vector<std::string> SourceKeys() const;
  /// Returns the name of each sink in a checkpoint, numbered in the same way.
  std::vector<std::string> SinkKeys() const;
  /// Returns the job id that a sink knows. A second sink of one identity gets another, so that the
  /// two never share a file's name.
  std::string IdForSink(size_t index) const;
  CommitterContext ContextForCommitter(Attempt attempt) const;
  /// Returns false if a commit before the end would be wrong, or of no use.
  bool HasPeriodicCheckpoints() const;
  /// Gives the plan these columns, if there are any, and these readers. Call it once.
  Status Rearrange(const AddedColumns& added, const std::vector<ReaderLayout>& layout);
};

/// Adds `#2` to the second of equal names, and so on.
std::vector<std::string> NumberRepeats(std::vector<std::string> identities);

/// Returns a digest of what a plan reads and writes. `occurrence` counts the earlier statements of
/// the script that read and write the same.
std::string MakeJobId(const JobPlan& plan, int occurrence);

/// Returns twelve hexadecimal digits that stand for the text in every release.
std::string Digest(std::string_view text);

/// Returns `<home>/jobs/<job id>`.
std::string HomeJobDirectory(const std::string& home, const std::string& job_id);

}  // namespace inlet
