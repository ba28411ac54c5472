#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "inlet/log.h"
#include "runtime/progress/feeds.h"
#include "runtime/progress/stored_jobs.h"

namespace inlet {

/// A predecessor is another job, some of whose loads the starting job takes over.
struct Predecessor {
  StoredJob* job = nullptr;
  /// A rival would still write some of those loads if it were running.
  bool is_rival = false;
  /// These are its records of the sinks concerned, and those among them that positions are taken
  /// from.
  std::set<const StoredSink*> sinks;
  std::set<const StoredSink*> inherited;
};

/// A start decision says how a job goes on from what earlier runs left. "Later runs" in
/// docs/exactly-once.md has the rules.
struct StartDecision {
  struct Note {
    LogLevel level;
    std::string text;
  };

  /// The pointers below lead into this. It is null for a query.
  std::shared_ptr<StoredJobs> stored;
  /// This marks a bounded job that finished in an earlier run, whose script went on or failed
  /// later.
  bool is_finished = false;

  std::string checkpoint_directory;
  /// The attempt saves this checkpoint first. It lacks the splits of each reader that starts from
  /// the startup mode.
  Checkpoint checkpoint;
  std::vector<ReaderLayout> readers;
  /// The identities of the sinks in which some load resumes.
  std::set<std::string> resumed;
  /// The sinks that start over empty, so that their staged rows must not be published.
  std::set<size_t> discarded;

  /// This is AttemptState::ids.
  std::vector<std::string> state_ids;
  /// Each sink has its state folder in one of these. There are none unless the job keeps state, or
  /// did in its last run.
  std::vector<std::string> state_directories;
  /// These states of the checkpoint have their files in another directory than their sink's.
  std::map<std::string, std::string> state_origins;

  std::vector<Feed> feeds;
  /// This says that the job has a load that its own last run did not have.
  bool claims_loads = false;
  std::vector<Predecessor> predecessors;
  /// The stored loads that the new checkpoint makes needless.
  std::set<const Load*> superseded;
  /// The home should forget that each of these jobs has written to the sink with this identity.
  std::vector<std::pair<std::string, std::string>> forgotten;

  /// The notes tell the log what resumes from where, and what starts anew and why.
  std::vector<Note> notes;

  /// Returns a new attempt, whose token is later than any that the sinks have seen.
  Attempt MakeAttempt(const JobSpec& spec, int64_t epoch) const;
};

/// Decides how the job starts, and changes nothing. A start that could skip or double rows is an
/// error that names each remedy.
Result<StartDecision> DecideStart(const JobSpec& spec);
/// Decides the same, for a caller that has asked the sources' servers itself.
Result<StartDecision> DecideStart(const JobSpec& spec, std::vector<Feed> feeds);

/// Returns one error for all these refusals, or OK for none. A flag that answers one of them
/// applies to the others too, so the operator must see them together.
Status JoinStops(const std::vector<Status>& stops);

}  // namespace inlet
