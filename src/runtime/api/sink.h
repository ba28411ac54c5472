// What every sink implements. What only some can do is in abilities/.
//
// A sink is exactly once through a two-phase commit. Writers stage rows where no reader sees them.
// At a barrier each writer flushes, and the committer prepares a state that lists what is staged.
// The job saves that state in a checkpoint, and only then has the committer publish it.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/json.h"
#include "base/status.h"
#include "base/units.h"
#include "inlet/commit_record.h"
#include "inlet/job_status.h"
#include "runtime/api/attempt.h"
#include "runtime/api/router.h"
#include "types/batch.h"

namespace inlet {

class DroppedRows;
class JobRegistry;
class MemoryBudget;

/// A write context tells a writer where it runs.
struct WriteContext {
  Attempt attempt;
  /// These say which of the job's tasks this is, and how many there are.
  int task_index = 0;
  int task_count = 1;
  /// A writer reserves its buffers from this budget, which outlives it. Tests may leave it null.
  MemoryBudget* memory = nullptr;
  /// This many of the tasks run in this process, and share that budget.
  int local_task_count = 1;
  /// A writer hands over the rows that its server refuses here. It outlives the writer.
  DroppedRows* dropped = nullptr;
};

/// A barrier is the point in the stream at which a checkpoint is taken.
struct Barrier {
  /// The sink's committer gives this to all its writers; see SupportsBarrierMetadata.
  Json metadata;
};

/// A sink writer stages one task's rows, on that task's thread. After an error it is only
/// destroyed, and the job goes back to its checkpoint.
class SinkWriter {
 public:
  virtual ~SinkWriter() = default;
  /// Returns an error from MarkBadRow if the table cannot hold one of the rows. It writes nothing.
  /// The task that read the rows calls it before they are routed, so it can still name the record.
  virtual Status Check(const BatchPtr& /*batch*/) { return Status::OK(); }
  virtual Status Write(const BatchPtr& batch) = 0;
  /// Makes the rows since the last barrier durable, and describes them for SinkCommitter::Prepare.
  /// Returns null if there were none.
  virtual Result<Json> Flush(const Barrier& barrier) = 0;
};

/// A sink's watermark is the event time that all its sources have passed.
struct SinkWatermark {
  /// The time is in milliseconds since the epoch, and never goes back. A TIMESTAMP's wall clock is
  /// counted as if in UTC. It is unset until a source has one.
  std::optional<int64_t> millis;
  /// This says whether the time is an instant (TIMESTAMP_LTZ) rather than a wall clock.
  bool is_instant = false;
  /// The note tells people what holds the watermark back, as a clause to follow a semicolon.
  std::string note;
  /// These name the split that holds it back. They are empty if every split is idle.
  std::string holder_table;
  std::string holder_split;
};

/// A commit context is what the job knows at a barrier.
struct CommitContext {
  int64_t now_millis = 0;
  SinkWatermark watermark;
  /// Every split has had nothing to read for this long. It is 0 if one has a backlog.
  Duration quiet_for{0};
  /// This says that the input has ended for good, so nothing may wait for a later commit.
  bool end_of_input = false;
  /// This says that the run has read all that it will, so Prepare may wait for background work.
  bool draining = false;
};

/// A sink committer makes staged rows visible, on the coordinator's thread. All that it must
/// remember is in `state`, which is null at first. Checkpoints keep it, so every later release
/// must understand it.
class SinkCommitter {
 public:
  virtual ~SinkCommitter() = default;

  /// Returns the state to save in the next checkpoint: what to publish, and what still waits.
  /// `state` is the last one, which has been published, and `flushed` has each writer's result that
  /// is not null. It changes nothing that a reader or a later run can see.
  virtual Result<Json> Prepare(const Json& state, const std::vector<Json>& flushed,
                               const CommitContext& context) = 0;
  /// Returns whether Publish has anything to do. If not, and no position has moved, the job saves
  /// no checkpoint.
  virtual bool HasWork(const Json& state) const = 0;
  /// Makes a saved state visible, durably. It must be repeatable after a crash at any step, and
  /// safe beside a stalled instance that repeats it too. A file that is neither staged nor
  /// published is an error.
  virtual Status Publish(const Json& state) = 0;
  /// Cleans up when an attempt starts, after `state` has been published and before any writer is
  /// made. It deletes what the job's earlier attempts staged and never committed.
  virtual Status Recover(const Json& state) = 0;

  /// Returns the totals and the waiting partitions that the status shows, but for `table`.
  virtual SinkStatus Describe(const Json& state, const CommitContext& context) const = 0;
  /// Returns the files, partitions and instants that Publish makes visible, for the job's history.
  /// The caller fills in the counts.
  virtual SinkCommit DescribeCommit(const Json& /*state*/) const { return {}; }
};

/// A committer's context holds what the job gives it for one attempt.
struct CommitterContext {
  Attempt attempt;
  /// Background work reserves from this budget, which outlives the committer. Tests may leave it
  /// null.
  MemoryBudget* memory = nullptr;
  /// The registry tells of the other jobs that write to the same table.
  std::shared_ptr<const JobRegistry> jobs;
};

/// A sink's traits are the facts that the planner and the runtime need about it.
struct SinkTraits {
  /// The identity names what is written, whatever the SQL name: the location, or `kafka:topic`. A
  /// job finds its checkpoint by it, so it must not change between releases.
  std::string identity;
  /// A sink of files gives its directory, under which the job keeps its own JobDirectory.
  std::optional<std::string> location;
  /// This marks an INSERT OVERWRITE. Such a job commits only at its end.
  bool overwrites = false;
  /// This says whether the sink takes a changelog, whose batches end with the row kind.
  bool accepts_changes = false;
  /// This says that it has no use for the old row of an update, though it has no key.
  bool ignores_old_rows = false;
  /// This says that a row replaces the stored one with its key, so loading a source again doubles
  /// nothing.
  bool upserts = false;
  /// This says that each change is appended as a record, from which readers work out the rows.
  /// Without a primary key, such a record can take a row back only by repeating it.
  bool records_changes = false;
  /// This marks a stream of upserts, whose readers keep the last record of each key.
  bool records_upserts = false;
  /// This says that a split's rows must all pass through one task, in order. A sink clears it if
  /// order does not matter, or matters only among the rows that its router brings together.
  bool needs_total_order = true;
  /// The job writes at most this many rows in a second, over all tasks. 0 means no limit.
  int64_t rows_per_second = 0;
};

/// A sink is a planned write to one table. It is immutable, all threads share it, and making it
/// touches no server and no file.
class Sink {
 public:
  virtual ~Sink() = default;
  virtual SinkTraits traits() const = 0;
  /// Makes the writer of one task.
  virtual Result<std::unique_ptr<SinkWriter>> MakeWriter(const WriteContext& context) const = 0;
  /// Makes the committer, or returns null if rows are visible as soon as they are flushed. Such a
  /// sink is at least once.
  virtual Result<std::unique_ptr<SinkCommitter>> MakeCommitter(
      const CommitterContext& /*context*/) const {
    return std::unique_ptr<SinkCommitter>();
  }
  /// Returns what makes the routers that bring related rows to one writer. It is empty if any task
  /// may write any row. The factory may be used only while the sink lives.
  virtual RouterFactory router_factory() const { return nullptr; }
};

}  // namespace inlet
