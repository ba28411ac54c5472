#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "base/memory_budget.h"
#include "runtime/api/abilities/row_tags.h"
#include "runtime/api/abilities/schema_evolution.h"
#include "runtime/job_options.h"
#include "runtime/job_plan.h"
#include "storage/storage.h"
#include "types/time_zone.h"

namespace inlet {

class JobDelegate;
class TaskLauncher;

/// A plan with all that running it needs.
struct JobSpec {
  /// The id names the job's folders and its lease. It is empty for a query, which has neither.
  std::string id;
  /// The id without `inlet.job.id` and static partitions, under which version 1 was stored.
  std::string plain_id;
  std::string name;
  /// The file name of the script, or "" if it is in no file, and when this run of it began.
  std::string script;
  int64_t run_time = 0;
  /// Whether the script has a job that never ends, so that its finished INSERTs stay finished.
  bool script_streams = false;
  /// A later job of the script has yet to start, perhaps from the offsets that this one would
  /// report.
  bool withholds_offsets = false;
  /// A Digest of the statement, which tells a finished INSERT from another of the same identity.
  std::string statement_digest;
  /// The script's other jobs by id, which may load the same source on purpose.
  std::map<std::string, JobPlan> siblings;

  JobPlan plan;
  /// If the plan gains columns: plans the statement again with them. Any thread.
  std::function<Result<JobPlan>(const AddedColumns&)> widen;
  /// Whether the plan's last sink takes the rejected records. It is no part of the identity.
  bool has_dead_letters = false;
  JobOptions options;
  /// All copies of the spec in one process share this budget. Tests may leave it null.
  std::shared_ptr<MemoryBudget> memory;
  /// For showing instants.
  TimeZone zone;
  bool batch_mode = false;
  bool catch_up = false;
  bool fresh = false;
  bool append = false;
  bool resume = false;
  /// An earlier attempt of this run has saved a checkpoint, so the job must resume from that.
  bool has_started = false;
  /// No script is around it, so a bounded job is retired as soon as it has finished.
  bool stands_alone = false;
  /// Set for one attempt: the tag of each branch of each source, unless this is empty, and the
  /// sinks that have a sweep ahead.
  std::vector<std::vector<RowTag>> tags;
  std::set<size_t> reloading_sinks;
  /// Set for one attempt, by Rearrange.
  AddedColumns added_columns;
  std::vector<ReaderLayout> readers;

  /// Set on the machine that hands the job to a cluster.
  std::shared_ptr<JobDelegate> delegate;
  /// Set on the cluster: the name of this submission of the job. Each task has a process there.
  std::string submission;
  /// Set in the process of the cluster's committer.
  std::shared_ptr<TaskLauncher> launcher;

  std::shared_ptr<Storage> storage;
  /// A normalised URI. Empty on a cluster.
  std::string home;

  bool is_query() const { return id.empty(); }
  /// The sinks that the statement names.
  std::span<const SinkPlan> tables() const;
  /// Where the lease is: in the first sink's location by name, else in the home.
  std::string Directory() const;
  /// The name of each source in a checkpoint: its identity, numbered if it is read twice.
  std::vector<std::string> SourceKeys() const;
  /// The same for sinks.
  std::vector<std::string> SinkKeys() const;
  /// The job id that a sink knows. A second sink of one identity gets another, so that the two
  /// never share a file's name.
  std::string IdForSink(size_t index) const;
  CommitterContext ContextForCommitter(Attempt attempt) const;
  /// False if a commit before the end would be wrong, or of no use.
  bool CommitsOnTheWay() const;
  /// Whether other tasks help to read the source. They do not if a sink needs rows in order and
  /// cannot have them routed.
  bool HasWorkers(const SourcePlan& source) const;
  /// Whether tasks send each other rows or notes, if there are several.
  bool LinksTasks() const;
  /// Gives the plan these columns, if there are any, and these readers. Call it once.
  Status Rearrange(const AddedColumns& added, const std::vector<ReaderLayout>& layout);
};

/// Adds `#2` to the second of equal names, and so on.
std::vector<std::string> NumberRepeats(std::vector<std::string> identities);

/// Returns a digest of what a plan reads and writes. `occurrence` counts the earlier statements of
/// the script that read and write the same.
std::string MakeJobId(const JobPlan& plan, int occurrence);

/// Twelve hexadecimal digits that stand for the text in every release.
std::string Digest(std::string_view text);

/// `<home>/jobs/<job id>`.
std::string HomeJobDirectory(const std::string& home, const std::string& job_id);

}  // namespace inlet
