#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/commit/checkpoint.h"
#include "runtime/job_spec.h"

namespace inlet {

/// How a job goes on from what earlier runs left: the table of later runs in docs/exactly-once.md.
struct StartDecision {
  enum class Kind {
    /// From the sources' startup modes.
    kStart,
    kResume,
    /// A bounded job that finished in a run of the script that did not.
    kAlreadyFinished,
  };

  Kind kind = Kind::kStart;
  std::string checkpoint_directory;
  /// What the attempt saves first, under the next free number. For kStart it has no sources, and
  /// keeps the state of each sink that still holds the job's rows.
  Checkpoint checkpoint;
  std::vector<std::string> notices;
};

inline constexpr std::string_view kStartsOverNotice =
    "what it wrote was dropped or emptied since its last run, so it starts over";

/// Changes nothing. A start that would double rows is an error that names the ways on.
/// The caller holds the job's lease, if the job has a directory.
Result<StartDecision> DecideStart(const JobSpec& spec);

}  // namespace inlet
