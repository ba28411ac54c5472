// These types say where reading of a Hudi table goes on. They are a Split's `position`, and so a
// stored format.
#pragma once

#include <cstdint>
#include <deque>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "hudi/timeline/timeline.h"
#include "runtime/api/source.h"

namespace inlet::hudi::source {

/// A commit set is stored in a size that does not grow with the table's age. Commits need not
/// complete in the order of their instants, so it is all commits up to one instant, except a few.
struct CommitSet {
  /// "" for the empty set.
  std::string latest;
  /// Instants up to `latest` that are not in the set.
  std::set<std::string, std::less<>> except;
  /// From table version 8: when the set's last commit completed.
  std::string completed;

  /// Returns the timeline's completed writes, and all that were archived.
  static CommitSet Of(const Timeline& timeline);
  /// Returns the writes that come before `start`. `later` are the completed ones that do not.
  static CommitSet Before(const std::string& start, const Timeline& timeline,
                          const std::vector<Instant>& later);

  bool Has(std::string_view instant) const {
    return instant <= latest && !except.contains(instant);
  }
  /// Returns whether the set has the commit. This also handles one that began long ago and was not
  /// on the timeline until it completed.
  bool Has(const Instant& commit) const {
    return Has(commit.time) && (completed.empty() || commit.completion_time <= completed);
  }
  /// Returns whether `latest` is a commit, and not just a bound.
  bool ends_at_commit() const { return !latest.empty() && !except.contains(latest); }
  /// Returns the set with one more commit. `outstanding` are the instants that are pending, or
  /// completed and not yet read.
  CommitSet With(const Instant& commit, const std::vector<std::string>& outstanding) const;
};

/// Returns the instants of the writes that are under way and will bring changes.
std::vector<std::string> PendingChanges(const Timeline& timeline);

/// A part is what to read of one file group. Its files are fixed when it is planned, so that a
/// count of rows stays a valid position whatever the table's writer does meanwhile.
struct Part {
  enum class Kind {
    /// The slice's rows.
    kMerged,
    kUnmerged,
    /// The two parts of a commit's changes: see ChangePart.
    kRemovals,
    kRest,
    /// The slice's rows that a commit left out when it rewrote or replaced the group.
    kLeftOut,
  };

  Kind kind = Kind::kMerged;
  std::string partition;
  /// Names without the partition. A base file may be "".
  std::string base;
  std::vector<std::string> logs;
  /// Of kLeftOut: the rewritten base file.
  std::string new_base;
  /// This says that the files of kRemovals or kRest are the whole slice, whose rows may beat the
  /// commit's.
  bool is_contested = false;
};

/// A position lists the parts that take a reader from the commits `before` to the commits
/// `through`, and says how far it has read.
struct Position {
  CommitSet before;
  CommitSet through;
  /// The one commit between them, or "" if the parts are slices.
  std::string commit;
  bool replays = false;
  std::deque<Part> parts;
  /// How many rows of the first part were read.
  int64_t rows = 0;

  static Result<Position> Parse(const Split& split);
  Json ToJson() const;
};

}  // namespace inlet::hudi::source
