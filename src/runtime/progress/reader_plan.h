#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/progress/load_matching.h"

namespace inlet {

/// A reader plan is one reader of an attempt, and the feeds that it serves.
struct ReaderPlan {
  ReaderLayout layout;
  /// Its key in Checkpoint::sources.
  std::string key;
  /// The splits are unset if it starts from the startup mode.
  std::optional<std::vector<SavedSplit>> splits;

  struct Table {
    std::string slot;
    std::vector<const FeedMatch*> feeds;
  };
  std::vector<Table> tables;
};

/// Gives each source as few readers as its feeds' positions allow. Feeds at the same position share
/// one, so a sink that has caught up joins the others at the next start.
Result<std::vector<ReaderPlan>> PlanReaders(const JobSpec& spec,
                                            const std::vector<FeedMatch>& matches);

}  // namespace inlet
