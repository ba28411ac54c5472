// These checks decide whether a sink's records can be trusted. docs/exactly-once.md has the rules,
// in its table of changed tables.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "runtime/progress/load_matching.h"

namespace inlet {

/// Refuses a start that would double or skip rows of one sink, and names the ways on. Returns the
/// ids of the jobs that the home should no longer connect with the sink.
Result<std::vector<std::string>> CheckSink(const JobSpec& spec, const StoredJobs& stored,
                                           size_t sink, std::span<const FeedMatch> matches);

/// Refuses to go on from a job whose last commit has dead letters that this run cannot publish.
Status CheckNoStrandedRows(const JobSpec& spec, const StoredJobs& stored, const StoredJob& job);

/// Returns whether the home's status of a job tells of a commit.
bool HasCommitted(const JobSpec& spec, const std::string& job_id);

}  // namespace inlet
