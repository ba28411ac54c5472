// The two kinds of process that a Flink subtask starts. Each serves until its subtask hangs up.
#pragma once

#include <string>

#include "cluster/worker/flink_link.h"
#include "runtime/job_spec.h"

namespace inlet::cluster {

/// Runs one of the job's tasks, anew for each attempt that the coordinator begins.
Status ServeTask(const JobSpec& spec, int index, FlinkLink& link);

/// Runs the job's coordinator, as on one machine, over the other workers' tasks.
Status ServeCoordinator(JobSpec spec, const std::string& flink_job_id, FlinkLink& link);

}  // namespace inlet::cluster
