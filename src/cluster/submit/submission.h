#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>

#include "cluster/submit/flink_command.h"
#include "runtime/job_delegate.h"

namespace inlet::cluster {

struct SubmissionPlan {
  FlinkCommand flink;
  /// The `inlet` that is sent along.
  std::filesystem::path command;
  /// Whether to leave the job to itself once it runs.
  bool detaches = false;
  /// This returns what a worker needs to plan the job again, given the submission's name.
  std::function<std::string(const JobSpec& spec, const std::string& submission)> describe;
};

/// Packs a job with Inlet itself into a jar, gives that to Flink's command, and follows the job.
std::shared_ptr<JobDelegate> MakeSubmission(SubmissionPlan plan);

}  // namespace inlet::cluster
