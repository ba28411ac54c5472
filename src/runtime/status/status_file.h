#pragma once

#include <string>
#include <vector>

#include "inlet/job_status.h"
#include "storage/storage.h"

namespace inlet {

/// Each job keeps its last status in the home, where `inlet status` reads it. It is never used
/// to decide anything about rows.
Status WriteStatusFile(Storage& storage, const std::string& home, const JobStatus& status);
/// A job whose process died without a word is given as stopped.
Result<std::optional<JobStatus>> ReadStatusFile(Storage& storage, const std::string& home,
                                                const std::string& job_id);
/// Sorted by name.
Result<std::vector<JobStatus>> ReadStatusFiles(Storage& storage, const std::string& home);

}  // namespace inlet
