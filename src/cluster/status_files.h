#pragma once

#include <string>

#include "runtime/job_spec.h"
#include "storage/uri.h"

namespace inlet::cluster {

/// The files through which the machine that submitted a job and its coordinator talk. They are
/// beside the job's lease, which both can reach.
struct StatusFiles {
  StatusFiles(const JobSpec& spec, const std::string& submission)
      : folder(JoinUri(spec.Directory(), "cluster")),
        status(JoinUri(folder, submission + ".json")),
        stop_request(JoinUri(folder, submission + ".stop")) {}

  /// A submission empties it, which ends any earlier one that Flink might still restart.
  std::string folder;
  std::string status;
  /// If it exists, the job commits once more and ends.
  std::string stop_request;
};

}  // namespace inlet::cluster
