#pragma once

#include <string>

#include "runtime/job_spec.h"
#include "storage/uri.h"

namespace inlet::cluster {

/// The machine that submitted a job talks to its coordinator through these files. They are beside
/// the job's lease, which both can reach.
struct StatusFiles {
  StatusFiles(const JobSpec& spec, const std::string& submission)
      : folder(JoinUri(spec.Directory(), "cluster")),
        status(JoinUri(folder, submission + ".json")),
        stop_request(JoinUri(folder, submission + ".stop")) {}

  /// A submission empties this folder, which ends any earlier one that Flink might still restart.
  std::string folder;
  std::string status;
  /// If this file exists, the job commits once more and ends.
  std::string stop_request;
};

}  // namespace inlet::cluster
