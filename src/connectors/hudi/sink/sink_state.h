// What a Hudi sink keeps in checkpoints and in its commits, and what its parts tell each other.
// docs/internals/checkpoint-format.md describes the stored forms.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/json.h"
#include "hudi/services/publication.h"
#include "inlet/commit_record.h"
#include "runtime/api/abilities/inspection.h"
#include "runtime/api/sink.h"

namespace inlet::hudi {

struct SinkState {
  Publication publication;
  /// Totals over the job's life: rows taken in, and files committed.
  int64_t rows = 0;
  int64_t files = 0;

  /// Null is the first state.
  static Result<SinkState> Parse(const Json& json);
  Json ToJson() const;
  /// Returns whether there is a publication, without the cost of parsing it.
  static bool HasWork(const Json& json);
};

/// Its files and instants, for the job's history.
SinkCommit DescribePublication(const Publication& publication);

/// The committer gives this to every writer at a barrier.
struct BarrierMetadata {
  /// The name of the commit.
  std::string instant;
  /// What was published since the last barrier.
  Publication published;
  /// This says whether another program has changed the table's files, so that writers must list
  /// them.
  bool relists = false;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(BarrierMetadata, instant, published, relists)

/// A flush report tells the committer what one writer has staged.
struct FlushReport {
  int64_t rows = 0;
  std::vector<WriteStat> stats;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FlushReport, rows, stats)

/// TableWriters lists every job that has written to the table. Each of Inlet's commits repeats the
/// list in its extra metadata, so a job is known even after its own commits have been archived.
struct TableWriters {
  /// The jobs that have rows in the table.
  std::set<std::string> jobs;
  /// The last write of each job that never ends.
  std::map<std::string, WriteMark> marks;
  /// This says whether a commit told these, or the table has none.
  bool is_known = false;

  static Result<TableWriters> Read(const Table& table, const Timeline& timeline);
  static WriteMark MarkOf(const Attempt& attempt, const std::string& instant);
  void AddTo(std::map<std::string, std::string>& extra_metadata) const;
};

}  // namespace inlet::hudi
