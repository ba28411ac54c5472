#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "runtime/api/abilities/snapshots.h"
#include "runtime/api/abilities/survey.h"
#include "runtime/checkpoint/load.h"
#include "runtime/job_spec.h"

namespace inlet {

/// A feed is a load that the script asks for: one query's reading of one source table into one
/// sink.
struct Feed {
  size_t source = 0;
  /// As in Branch::table.
  size_t table = 0;
  std::vector<size_t> branches;
  size_t sink = 0;

  /// Its `target` is not known until the sink is inspected.
  LoadKey key;
  SourceTraits traits;
  SnapshotTraits snapshots;
  /// The keys of its source and its table if the plan keeps all its branches together.
  std::string source_key;
  std::string slot;

  std::shared_ptr<const SourceSurvey> survey;
  /// The survey's streams. If there is none yet, the selector stands for those to come.
  std::set<std::string> streams;

  /// Names some of its streams for people: `topics a, b`.
  std::string Describe(const std::set<std::string>& some) const;
};

/// Asks the servers of a plan's sources what they hold. With `sink`, it leaves out the feeds of
/// sinks with another identity.
Result<std::vector<Feed>> SurveyFeeds(const JobPlan& plan, const std::string& job_id,
                                      const std::string& sink = {});

}  // namespace inlet
