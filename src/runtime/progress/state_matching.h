#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "runtime/progress/load_matching.h"
#include "runtime/progress/start_decision.h"

namespace inlet {

/// A state matcher decides which stored state each operator goes on from. State belongs to loads,
/// as positions do: an operator gets the state that was saved with the positions of all its feeds,
/// if it has the same fingerprint.
class StateMatcher {
 public:
  /// Both must outlive the matcher, which adds to the decision's checkpoint, ids and notes.
  StateMatcher(const JobSpec& spec, StartDecision& decision) : spec_(spec), decision_(decision) {}

  /// Returns an error if an edit or a damaged file would lose state, and no flag allows that.
  /// REQUIRES: the decision has its checkpoint directory.
  Status Match(std::vector<FeedMatch>& matches);
  /// Gives a running load its operators and its state.
  void Describe(const FeedMatch& match, Load& load);
  /// Takes the state of a stored load into the new checkpoint, and returns its key there.
  std::string Keep(const StoredLoad& stored, size_t sink);

 private:
  /// A feed's state says what its rows reach now, and what they reached in the load that it
  /// resumes.
  struct FeedState {
    /// Each operator that keeps state is here with its SavedOperator::inputs.
    std::map<size_t, int> operators;
    std::vector<const StoredLoad*> resumed;
    /// This is the latest of those loads, unless its state is discarded.
    const StoredLoad* origin = nullptr;
  };

  FeedState Trace(const FeedMatch& match) const;
  Status CheckFiles(FeedState& feed);
  Status CheckNotDrained(const FeedState& feed) const;
  /// Returns the id of the stored state that fits an operator, or "".
  std::string FindStoredId(size_t index) const;
  Status ReportMisfits(const std::set<std::string>& names, size_t sink);
  Status ReportNewNormalizing(const Feed& feed) const;
  bool MayGoOnWithoutState(const Load& load, const FeedState& feed) const;
  /// Returns whether a feed that ends has given all its rows to state that starts empty.
  bool MustRefill(const FeedMatch& match) const;
  void NoteGrowingState();
  void NoteKeptInput(const FeedMatch& match);

  const JobSpec& spec_;
  StartDecision& decision_;
  std::map<const FeedMatch*, FeedState> feeds_;
  std::set<std::string> claimed_ids_;
  std::map<std::pair<const StoredFolder*, std::string>, std::string> kept_;
  std::map<const SavedState*, Status> verdicts_;
};

/// Returns what the tasks restore for a sink of an attempt's first checkpoint.
std::vector<RestoredState> FindRestoredStates(const Checkpoint& checkpoint, const SavedSink& sink);

}  // namespace inlet
