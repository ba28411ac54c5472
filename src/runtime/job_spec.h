#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "runtime/job_options.h"
#include "runtime/job_plan.h"
#include "storage/storage.h"
#include "types/time_zone.h"

namespace inlet {

class JobDelegate;
class TaskLauncher;

/// A plan with all that running it needs.
struct JobSpec {
  /// From MakeJobId. Empty for a query, which takes no lease and keeps no checkpoint.
  std::string id;
  std::string name;
  /// A Digest of the statement, which tells a finished INSERT from another of the same identity.
  std::string statement_digest;
  /// The ids of the script's other jobs, which may load the same source on purpose.
  std::set<std::string> siblings;

  JobPlan plan;
  /// If the plan gains columns: plans the statement again with them. Any thread.
  std::function<Result<JobPlan>(const AddedColumns&)> widen;
  /// Whether the plan's last sink takes the rejected records. It is no part of the identity.
  bool has_dead_letters = false;
  JobOptions options;
  /// For showing instants.
  TimeZone zone;
  bool batch_mode = false;
  bool catch_up = false;
  bool fresh = false;
  bool append = false;
  /// No script is around it, so a bounded job is retired as soon as it has finished.
  bool stands_alone = false;
  /// Set for one attempt: the sinks whose source is in a Reload.
  std::set<size_t> reloading_sinks;
  /// Set for one attempt, by Widen.
  AddedColumns added_columns;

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
  /// False if a commit before the end would be wrong, or of no use.
  bool CommitsOnTheWay() const;
  /// Whether other tasks help to read the source. They do not if a sink needs rows in order and
  /// cannot have them routed.
  bool HasHelpers(const SourcePlan& source) const;
  /// Whether tasks send each other rows or notes, if there are several.
  bool LinksTasks() const;
  /// Replaces the plan with the one that `widen` gives, if there are any such columns.
  Status Widen(const AddedColumns& added);
};

/// A job is known by what it reads and writes. `occurrence` counts the earlier statements of the
/// script that read and write the same.
std::string MakeJobId(const JobPlan& plan, int occurrence);

/// Twelve hexadecimal digits that stand for the text in every release.
std::string Digest(std::string_view text);

/// `<home>/jobs/<job id>`.
std::string HomeJobDirectory(const std::string& home, const std::string& job_id);

}  // namespace inlet
