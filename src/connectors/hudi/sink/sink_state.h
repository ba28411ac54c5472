// What a Hudi sink keeps in checkpoints and in its commits, and what its parts tell each other.
// docs/checkpoint-format.md describes the stored forms.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "base/json.h"
#include "hudi/services/publication.h"

namespace inlet::hudi {

struct SinkState {
  Publication publication;
  /// Totals over the job's life: rows taken in, and files committed.
  int64_t rows = 0;
  int64_t files = 0;

  /// Null is the first state.
  static Result<SinkState> Parse(const Json& json);
  Json ToJson() const;
  /// Whether there is a publication, without the cost of parsing it.
  static bool HasWork(const Json& json);
};

/// From the committer to every writer, at a barrier.
struct Announcement {
  /// The name of the commit.
  std::string instant;
  /// What was published since the last barrier.
  Publication published;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Announcement, instant, published)

/// From a writer to the committer.
struct FlushReport {
  int64_t rows = 0;
  std::vector<WriteStat> stats;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FlushReport, rows, stats)

/// Each of Inlet's commits names, under this key of its extra metadata, every job that has rows in
/// the table. So they are known when their own commits have been archived.
inline constexpr const char* kJobsKey = "inlet.jobs";
Result<std::set<std::string>> ReadJobsOfTable(const Table& table, const Timeline& timeline);

}  // namespace inlet::hudi
