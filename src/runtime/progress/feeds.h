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
  /// The table is counted as in Branch::table.
  size_t table = 0;
  std::vector<size_t> branches;
  size_t sink = 0;

  /// The key's `target` is not known until the sink is inspected.
  LoadKey key;
  SourceTraits traits;
  SnapshotTraits snapshots;
  /// These are the Load::source and Load::slot that it gets if all branches of its source share one
  /// reader.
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
