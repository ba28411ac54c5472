#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/api/abilities/inspection.h"
#include "runtime/api/sink.h"
#include "runtime/api/source.h"
#include "runtime/checkpoint/load.h"

namespace inlet {

struct SavedSplit {
  Split split;
  std::optional<int64_t> watermark;
  /// The split last gave a record, or was found, at this time. It is saved so that the quiet time
  /// of scheduled runs adds up.
  int64_t quiet_since = 0;
};

std::vector<Split> PositionsOf(const std::vector<SavedSplit>& splits);

struct SavedSink {
  /// The job id that the sink knows; see JobSpec::IdForSink.
  std::string id;
  /// The table's directory. It is empty for a sink without one, and for dead letters.
  std::string location;
  /// Whether this file of the checkpoint is in that directory, wherever it has been moved since.
  bool is_local = false;
  bool is_dead_letters = false;

  /// The state belongs to the sink's SinkCommitter.
  Json state;
  /// Whether the state has nothing left to publish.
  bool published = true;
  std::optional<int64_t> watermark;
  /// Whether any row was written since the loads started from their startup modes.
  bool has_rows = false;
  /// The mark says how far the job's files in the sink go, once this is published.
  WriteMark mark;
  /// This is the time of the latest mark that any job had in the sink when this attempt started.
  int64_t seen = 0;
  std::vector<Load> loads;
};

/// A checkpoint is the job's one decision: the rows before these positions are in these files.
/// docs/internals/checkpoint-format.md describes the stored form.
struct Checkpoint {
  int64_t number = 0;
  /// A series is the time at which the numbering began. It begins again after the job's folder was
  /// dropped with its table.
  int64_t series = 0;
  int64_t epoch = 0;
  int64_t time = 0;
  std::string statement_digest;
  /// A bounded job has read all its input.
  bool finished = false;
  /// Each reader has its splits here, under its name in JobSpec::SourceKeys. So have the loads that
  /// are not running.
  std::map<std::string, std::vector<SavedSplit>> sources;
  /// Each sink is here under its name in JobSpec::SinkKeys.
  std::map<std::string, SavedSink> sinks;
  /// The running loads share one state from the attempt's first barrier on. Others keep their own.
  SavedStates states;

  bool HasRows() const;
  bool IsPublished() const;
  void SetPublished();
  /// Returns whether positions, watermarks and the states of sinks and operators are all the same.
  bool SameProgress(const Checkpoint& other) const;
  /// Returns the states that a sink's loads refer to.
  SavedStates StatesOf(const SavedSink& sink) const;
  /// Returns a checkpoint of only the sinks that `keeps` accepts, with the positions and states of
  /// their loads.
  /// `narrow` is given the key and each position of a source, and returns what to keep of that.
  Checkpoint Select(const std::function<bool(const SavedSink&)>& keeps,
                    const std::function<Json(const std::string&, const Json&)>& narrow = {}) const;
};

Result<std::string> EncodeCheckpoint(const Checkpoint& checkpoint);
/// Refuses any bytes that are not a whole checkpoint of a known version. Version 1 does not name
/// its job, so that is given.
Result<Checkpoint> DecodeCheckpoint(std::string_view bytes, const std::string& job_id);

}  // namespace inlet
