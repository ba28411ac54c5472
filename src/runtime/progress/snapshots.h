// These functions track which rows of a keyed table belong to which load, from one snapshot of its
// source to the next.
#pragma once

#include <vector>

#include "runtime/attempt_spec.h"
#include "runtime/checkpoint/checkpoint.h"
#include "runtime/progress/load_matching.h"

namespace inlet {

/// A sink's history is all that a start knows of one sink, for deciding whose rows are whose.
struct SinkHistory {
  const SinkContent& content;
  const std::vector<StoredLoad>& loads;
  const std::vector<const Feed*>& feeds;
  /// The loads that the start has made for it so far.
  const std::vector<Load>& started;
};

/// Returns the tags of a feed's new load: those that it takes over, and a new one if it begins with
/// a snapshot.
Result<LoadTags> DecideTags(const JobSpec& spec, const FeedMatch& match, const SinkHistory& sink);

/// Gives a new tag to each load of a reader that has begun to read its tables again. The spec has
/// the attempt's readers.
Status BeginSnapshots(const JobSpec& spec, size_t reader, Checkpoint& checkpoint);

/// Sets the attempt's `tags` and `sweeping_sinks`.
void ApplyTags(const JobSpec& spec, const Checkpoint& checkpoint, AttemptSpec& attempt);

/// Returns for each sink the sweeps whose snapshots are complete in the checkpoint.
std::vector<std::vector<Sweep>> FindDueSweeps(const JobSpec& spec, const Checkpoint& checkpoint);

/// Records that a sink has carried out its due sweeps.
void EndSweeps(SavedSink& sink);

}  // namespace inlet
