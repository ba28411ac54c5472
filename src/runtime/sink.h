#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/json.h"
#include "base/status.h"
#include "base/units.h"
#include "inlet/commit_record.h"
#include "inlet/job_status.h"
#include "runtime/api/router.h"
#include "runtime/row_tag.h"
#include "runtime/source.h"
#include "types/batch.h"

namespace inlet {

/// One attempt at running a job. A file's name carries the id, the epoch and the token, so that no
/// two attempts share a name and a table shows which job wrote it.
struct Attempt {
  /// Hexadecimal; the same in every run of the job.
  std::string job_id;
  /// Rises with each attempt.
  int64_t epoch = 0;
  /// Hexadecimal and unlike any other attempt's, for when the epoch's record was lost.
  std::string token;
  /// Where the job keeps its records. A sink without a location may use its `staging` folder.
  std::string directory;
  /// The operator has said that a file which is neither staged nor in place was published.
  bool accepts_missing_files = false;

  /// Returns a token that tells this time. Only a job that never ends has such a token.
  static std::string MakeToken(int64_t millis);
  /// Returns the time that a token tells, or 0.
  static int64_t TimeOfToken(std::string_view token);
};

/// A mark says how far one job's writes to a sink go. A checkpoint and its sink each show one, so a
/// start can tell if either is older than the other.
struct WriteMark {
  /// The time in the token of the latest attempt that wrote; 0 if that has none.
  int64_t time = 0;
  /// The sink's own counters, which rise within that attempt.
  std::map<std::string, int64_t> counts;

  bool IsPast(const WriteMark& other) const;
  /// Makes this the later of the two.
  void Raise(const WriteMark& other);
};

struct WriteContext {
  Attempt attempt;
  int task_index = 0;
  int task_count = 1;
  /// The most that one writer may buffer.
  int64_t memory_bytes = int64_t{128} << 20;
  /// A source is being read again, so a row replaces the stored one even if it looks older.
  bool is_reloading = false;
};

/// Writes one task's rows where no reader sees them yet. One thread. After an error it is only
/// destroyed, and the job goes back to its checkpoint.
class SinkWriter {
 public:
  virtual ~SinkWriter() = default;
  /// An error from MarkBadRow if any row is one that the table cannot hold. Changes nothing. Asked
  /// in the task that read the rows, before they are routed.
  virtual Status Check(const BatchPtr& /*batch*/) { return Status::OK(); }
  virtual Status Write(const BatchPtr& batch) = 0;
  /// Just before Flush: what the committer announced for this barrier.
  virtual void OnBarrier(const Json& /*announcement*/) {}
  /// The rows of the next writes have this tag.
  virtual void SetTag(RowTag /*tag*/) {}
  /// Between OnBarrier and Flush, deletes this task's share of the rows that any of these deletes.
  virtual Status SweepRows(const std::vector<Sweep>& /*sweeps*/) { return Status::OK(); }
  /// At a barrier: makes all rows so far durable, and describes them for the committer.
  /// Null if there were none.
  virtual Result<Json> Flush() = 0;
  /// True ends the job, as a LIMIT does.
  virtual bool satisfied() const { return false; }
  /// For people: a few of the partitions that have got rows since the last Flush.
  virtual std::vector<std::string> OpenPartitions() const { return {}; }
};

/// What the job knows at a barrier.
struct CommitContext {
  int64_t now_millis = 0;
  /// Milliseconds since the epoch; a TIMESTAMP's wall clock is counted as if in UTC. It never
  /// goes back. Nothing if no source has one yet.
  std::optional<int64_t> watermark;
  /// Whether the watermark is an instant (TIMESTAMP_LTZ) rather than a wall clock.
  bool watermark_is_instant = false;
  /// What holds the watermark where it is, with the fix: a clause to follow a semicolon.
  std::string watermark_note;
  /// The split that holds it there, unless all are idle: its source's table, and its id.
  std::pair<std::string, std::string> watermark_holder;
  /// How long every split has had nothing to read; 0 if one has a backlog.
  Duration quiet_for{0};
  /// The input has ended for good, so every partition commits.
  bool end_of_input = false;
  /// The run has read all that it will, so Prepare may wait for work in the background.
  bool draining = false;
};

/// What a sink holds from earlier runs.
struct SinkContent {
  /// Whether a reader would see rows. A sink that cannot tell, such as a topic, has none.
  bool has_rows = false;
  /// The jobs whose writes show, by Attempt::job_id.
  std::map<std::string, WriteMark> writers;
  /// Whether every write shows, even after retention. Then one that is missing was undone.
  bool shows_all_writes = false;
  /// The id of the sink's server, if the same name could be on another.
  std::string server;
};

/// A sink's half of the commit protocol, on the committer's thread. All that it must remember is
/// in `state`, which checkpoints keep and every later release must understand; null at first.
class SinkCommitter {
 public:
  virtual ~SinkCommitter() = default;

  /// What every writer must know at the next barrier, such as the name of the commit. `state` has
  /// been published, and nothing more is until all writers have flushed.
  virtual Result<Json> Announce(const Json& /*state*/) { return Json(); }
  /// The state to save in the next checkpoint: what to publish, and what still waits. `state`
  /// has been published. Changes nothing that a reader or a later run can see.
  virtual Result<Json> Prepare(const Json& state, const std::vector<Json>& flushed,
                               const CommitContext& context) = 0;
  /// Whether Publish has anything to do. If not, and nothing else changed, no checkpoint is saved.
  virtual bool HasWork(const Json& state) const = 0;
  /// Makes a saved state visible, durably. Repeatable after a crash at any step, and safe beside
  /// a stalled instance that repeats it too. A file that is in neither place is an error.
  virtual Status Publish(const Json& state) = 0;
  /// At start, once `state` is published: deletes what earlier epochs of this job left hidden,
  /// and registers the job's partitions again if the table was created again over its files.
  virtual Status Recover(const Json& state) = 0;
  /// Returns how far the writes go that Prepare has put into `state`.
  virtual WriteMark MarkOf(const Json& /*state*/) const { return {}; }
  /// For a job that hands over to another: returns a state whose publication leaves nothing staged.
  /// `state` has been published. Returns nothing if that holds already.
  virtual Result<std::optional<Json>> Release(const Json& /*state*/) { return std::nullopt; }
  /// Totals, and each partition that waits with its reason. `table` is the caller's to fill.
  virtual SinkStatus Describe(const Json& state, const CommitContext& context) const = 0;
  /// The files, partitions and instants that Publish makes visible. The counts are the caller's.
  virtual SinkCommit DescribeCommit(const Json& /*state*/) const { return {}; }
  /// Whether work in the background still has to be committed. A run that has read all its input
  /// commits again while this holds; one that is stopped leaves it to the next.
  virtual bool HasBackgroundWork(const Json& /*state*/) const { return false; }
  /// What the committer is retrying by itself, such as a metastore that is down; else "".
  virtual std::string trouble() const { return {}; }
  /// The run ends after its last commit: completes what follows a commit but is no part of it.
  virtual Status Finish() { return Status::OK(); }
};

struct SinkTraits {
  /// What is written, whatever the SQL name: the location, or `kafka:topic`. Part of the job's
  /// identity, so it must not change between releases.
  std::string identity;
  /// A file-based sink's directory. The job keeps its records in JobDirectory under it.
  std::optional<std::string> location;
  /// Whether it replaces rows (INSERT OVERWRITE). Such a job commits only at its end.
  bool overwrites = false;
  /// Whether it takes change streams. If so, batches of such a stream end with the row kind.
  bool accepts_changes = false;
  /// Whether a row replaces the one with its key, so that loading a source again doubles nothing.
  bool upserts = false;
  /// Whether its writers store row tags, and carry out a Sweep.
  bool sweeps = false;
  /// The most rows that it takes in a second, shared evenly among the tasks; 0 for no limit.
  int64_t rows_per_second = 0;
};

/// A planned sink. Immutable, and made without touching a server or a file.
class Sink {
 public:
  virtual ~Sink() = default;
  virtual SinkTraits traits() const = 0;
  virtual Result<std::unique_ptr<SinkWriter>> MakeWriter(const WriteContext& context) const = 0;
  /// Null if there is nothing to commit.
  virtual Result<std::unique_ptr<SinkCommitter>> MakeCommitter(const Attempt& attempt) const;
  /// Null if any task may write any row.
  virtual std::unique_ptr<Router> MakeRouter(int task_count) const;
  /// Looks at what readers see. Unless it is `thorough`, it may look at only the latest rows.
  virtual Result<SinkContent> Inspect(bool thorough) const;
  /// Returns a job's `state` with what it must carry on from that of a job whose loads it takes
  /// over. Both have been published, and `other` has been released.
  virtual Result<Json> Inherit(const Json& state, const Json& other) const;
};

/// `<location>/_inlet/<job id>`. Its `staging` folder is the sink's; the rest is the job's.
std::string JobDirectory(const std::string& location, const std::string& job_id);

}  // namespace inlet
