// Running jobs on a Flink cluster. docs/scale-out.md describes it.
#pragma once

#include <arrow/result.h>

#include <optional>
#include <string>

namespace inlet {

struct ClusterSettings {
  /// The `inlet` command of this installation, which is sent to the cluster with each job.
  std::string command;
  /// A job that has no end is left to itself once it runs, and counts as ended here.
  bool detach = false;
};

/// The directory of the settings of the user's Flink, or an error that says what is missing.
arrow::Result<std::string> FindFlinkConfiguration();

/// What a Flink subtask tells the worker that it starts.
struct WorkerRole {
  std::string flink_job_id;
  int task_count = 1;
  /// Nothing for the committer.
  std::optional<int> task;
};

/// `inlet worker`: serves the subtask on standard input and output, until that hangs up.
arrow::Status RunWorker(const WorkerRole& role);

}  // namespace inlet
