// Load matching decides which stored load each feed goes on from. docs/exactly-once.md has the
// rules, in its table of changed scripts.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "runtime/progress/feeds.h"
#include "runtime/progress/stored_jobs.h"

namespace inlet {

struct StoredLoad {
  const StoredSink* sink = nullptr;
  const Load* load = nullptr;
  SavedPosition position;
  /// Whether it has read all its input, in a run of a script that did not end.
  bool is_finished = false;
};

/// Returns the loads of these records, but for those of a bounded job that wrote nothing.
std::vector<StoredLoad> ListLoads(const std::vector<const StoredSink*>& sinks, bool bounded);

using StreamsByLoad = std::map<const StoredLoad*, std::set<std::string>>;

struct FeedMatch {
  const Feed* feed = nullptr;
  /// The feed takes these streams over from these loads. Under `--fresh` they start anew all the
  /// same.
  StreamsByLoad taken;
  /// The feed is bounded, and is read again for operators whose state is discarded.
  bool refills_state = false;
  /// These loads of `taken` had another query, of which the feed's is an edit.
  std::set<const StoredLoad*> edited;
  /// The feed may be an edit of these loads too. They were at the same positions as those of
  /// `edited`.
  StreamsByLoad displaced;
  /// The streams that have no position.
  std::set<std::string> added;
  /// These are all loads from the feed's server that have any of its streams, whatever their query.
  std::set<const StoredLoad*> related;
};

/// Matches the feeds of one sink with its loads. Where two readings are possible, the error names
/// the way on for each. The finished loads of the same script count only `with_finished`.
Result<std::vector<FeedMatch>> MatchLoads(const JobSpec& spec,
                                          const std::vector<const Feed*>& feeds,
                                          const std::vector<StoredLoad>& loads, bool with_finished);

}  // namespace inlet
