#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/source.h"

namespace inlet {

struct SavedSplit {
  Split split;
  std::optional<int64_t> watermark;
  /// When its last record was read, or it was found. Scheduled runs add up to one quiet time.
  int64_t quiet_since = 0;
};

struct SavedSink {
  /// The SinkCommitter's own.
  Json state;
  std::optional<int64_t> watermark;
  /// Whether any row was written since the job started from its startup mode.
  bool has_rows = false;
  /// Whether the sink has a visible file of this job once the checkpoint is published.
  bool has_files = false;
};

/// The job's one decision: the rows before these positions are in these files.
/// docs/checkpoint-format.md describes the stored form.
struct Checkpoint {
  int64_t number = 0;
  /// When the numbering began. It begins again once the job's folder was dropped with its table.
  int64_t series = 0;
  int64_t epoch = 0;
  int64_t time = 0;
  std::string statement_digest;
  /// A bounded job has read all its input.
  bool finished = false;
  /// Nothing in it is left to publish.
  bool published = false;
  /// By JobSpec::SourceKeys.
  std::map<std::string, std::vector<SavedSplit>> sources;
  /// By JobSpec::SinkKeys.
  std::map<std::string, SavedSink> sinks;

  bool HasRows() const;
  /// Whether positions, watermarks and sinks' states are all the same.
  bool SameProgress(const Checkpoint& other) const;
};

Result<std::string> EncodeCheckpoint(const Checkpoint& checkpoint);
/// Refuses any bytes that are not a whole checkpoint of a known version.
Result<Checkpoint> DecodeCheckpoint(std::string_view bytes);

}  // namespace inlet
