// Claims record which stored loads the feeds of one sink have taken so far, and which are free. A
// stream is a topic, a MySQL table or a directory; see SourceSurvey. A sibling is another job of
// the same script.
#pragma once

#include <list>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "runtime/progress/load_matching.h"

namespace inlet {

using Loads = std::vector<const StoredLoad*>;

bool IsReplaced(const StoredLoad* stored);
bool IsMigrated(const StoredLoad* stored);

template <typename Test>
Loads Where(Loads loads, const Test& test) {
  std::erase_if(loads, [&](const StoredLoad* stored) { return !test(stored); });
  return loads;
}

/// A claimant is one feed, of this job or of another statement of its script, while it is matched.
struct Claimant {
  FeedMatch match;
  bool is_own = true;
  /// The loads that have read from its server.
  std::set<const StoredLoad*> same_server;
  /// For each of its streams, the latest load of each query that has read it.
  std::map<std::string, Loads> current;
  /// These streams have yet to be matched with a load.
  std::set<std::string> open;

  const Feed& feed() const { return *match.feed; }
  Loads OnSameServer(const std::string& stream) const;
};

/// Claims knows the facts about feeds and loads. What follows from them is in load_matching.cc.
class Claims {
 public:
  Claims(const JobSpec& spec, const std::vector<StoredLoad>& loads, bool with_finished)
      : spec_(spec), loads_(loads), with_finished_(with_finished) {}

  /// Adds the job's feeds, each of which takes the loads of its very query.
  Status Add(const std::vector<const Feed*>& feeds);
  /// The job's own claimants come first.
  std::vector<Claimant>& claimants() { return claimants_; }

  void Take(Claimant& claimant, const std::string& stream, const StoredLoad* stored);
  void TakeAsEdit(Claimant& claimant, const std::string& stream, const StoredLoad* stored);
  /// Marks a load as replaced by the claimant's query, which goes on from another.
  void Displace(Claimant& claimant, const std::string& stream, const StoredLoad* stored);
  bool IsTaken(const StoredLoad* stored, const std::string& stream) const {
    return taken_.contains({stored, stream});
  }

  /// Returns the load that the first release recorded for the claimant's statement, or null.
  const StoredLoad* FindMigrated(const Claimant& claimant, const std::string& stream) const;
  /// Returns the load of another source table of the same INSERT that has let the stream go.
  const StoredLoad* FindPassedOn(const Claimant& claimant, const std::string& stream) const;
  /// Returns the loads that no feed has taken. With `--resume`, several can go on from one.
  Loads FindUnclaimed(const Claimant& claimant, const std::string& stream) const;
  /// Counts the feeds, this one included, that could be the edited form of the same stored loads.
  int64_t CountRivals(const Claimant& claimant, const std::string& stream,
                      bool with_siblings) const;

  bool IsInScript(const LoadKey& key) const;
  bool HasRun(const LoadKey& key) const;
  /// Returns whether the query has got another `inlet.job.id`, or has started over as an edit.
  bool WasRenamed(const LoadKey& key) const;
  /// Returns whether the script has a query without a stored load, which may be the edited form of
  /// this load's query.
  bool HasHeir(const StoredLoad& stored, const std::string& stream) const;
  /// Returns whether the script has fed this sink since it last had the candidate's query.
  bool RanWithout(const StoredLoad& candidate, const std::string& stream) const;
  /// Returns whether the load was last run under the script's file name and `pipeline.name`.
  bool IsSameScript(const Load& load) const;
  /// Returns whether its query last ran under those names, or under an `inlet.job.id`.
  bool IsOfScript(const StoredLoad& stored) const;

 private:
  Status AddSiblings(const Feed& first);
  void AddClaimant(const Feed& feed, bool is_own);
  const StoredLoad* FindOwn(const Claimant& claimant, const std::string& stream) const;
  bool IsSiblingsJob(const StoredLoad& stored) const;

  const JobSpec& spec_;
  const std::vector<StoredLoad>& loads_;
  const bool with_finished_;
  std::list<Feed> sibling_feeds_;
  std::vector<Claimant> claimants_;
  std::set<std::pair<const StoredLoad*, std::string>> taken_;
  std::set<const StoredLoad*> edited_;
};

}  // namespace inlet
