// This is what the file of a completed commit, deltacommit or replacecommit holds.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "base/status.h"

namespace inlet::hudi {

/// A WriteStat describes one file that an instant wrote. For a log, Hudi's `logVersion` and
/// `logFiles` follow from `path`.
struct WriteStat {
  std::string partition;
  std::string file_id;
  /// The path is relative to the table: `<partition>/<name>`, or the name alone.
  std::string path;
  /// The file is staged here until its commit is published. The table's own records never have
  /// this.
  std::string staged_uri;
  /// This is a log's base instant, or the instant of the base file that this one follows, or "".
  std::string previous_commit;
  /// For a log, this is the name of its slice's base file, or "".
  std::string base_file;
  /// The size must be right: readers skip a file that seems empty.
  int64_t file_bytes = 0;
  /// This counts the rows in the file.
  int64_t writes = 0;
  int64_t inserts = 0;
  int64_t updates = 0;
  int64_t deletes = 0;

  bool operator==(const WriteStat&) const = default;
};

struct CommitMetadata {
  /// Hudi's names are `UPSERT`, `INSERT`, `BULK_INSERT`, `INSERT_OVERWRITE`,
  /// `INSERT_OVERWRITE_TABLE`, `COMPACT`, `CLUSTER`, ...
  std::string operation = "UNKNOWN";
  bool compacted = false;
  std::vector<WriteStat> stats;
  /// A replacecommit replaces these file ids, by partition.
  std::map<std::string, std::vector<std::string>> replaced;
  /// `schema` is the table's Avro schema without meta columns. Other keys are the writer's.
  std::map<std::string, std::string> extra;
  /// Whether the stats were rebuilt from a listing; see ReadCommit.
  bool is_rebuilt = false;

  bool operator==(const CommitMetadata&) const = default;
};

/// Returns whether a job of Inlet's made the commit, which then has keys of its own in `extra`.
bool IsInletsCommit(const CommitMetadata& metadata);

/// These use Hudi's field names. Reading takes a missing or null field as its default.
void to_json(Json& json, const WriteStat& stat);
void from_json(const Json& json, WriteStat& stat);
void to_json(Json& json, const CommitMetadata& metadata);
void from_json(const Json& json, CommitMetadata& metadata);

/// Parses a completed file's content: JSON, or from version 8 Avro. An empty one is an error.
Result<CommitMetadata> ParseCommitFile(std::string_view content);
/// Returns the completed file's JSON, which leaves out each `staged_uri`.
std::string FormatCommitFile(CommitMetadata metadata);

}  // namespace inlet::hudi
