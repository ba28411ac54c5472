// What every source implements. What only some can do is in abilities/.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/json.h"
#include "base/status.h"
#include "base/units.h"
#include "types/batch.h"

namespace inlet {

class MemoryBudget;

/// A split is a unit of reading, such as a Kafka partition or a range of a file. Positions are kept
/// for each split, never for each task, so parallelism can change between runs.
struct Split {
  /// The id is the same in every run, and is shown to people: `orders-3`.
  std::string id;
  /// The position is the source's own record of where reading goes on. Checkpoints keep it, so
  /// every later release must understand it.
  Json position;
  /// A finished split will never have more rows. The end of a catch-up does not finish a split.
  bool finished = false;
};

/// A split's progress is what its reader reports, for checkpoints and for the job's status.
struct SplitProgress {
  Split split;
  /// The status shows the position as this text: `offset 1500`.
  std::string position_text;
  /// The backlog is what is left to read, in SourceTraits::backlog_noun. It is unset while that is
  /// unknown. Only a split whose backlog is 0 can become idle and let the watermark pass.
  std::optional<int64_t> backlog;
  /// A drained split gives no more rows in this run: it is finished, or at the end of a catch-up.
  bool drained = false;
  /// The status shows this fraction, from 0 to 1, while the split reads a table's snapshot.
  std::optional<double> snapshot_progress;
};

/// A split batch holds rows of one split, and the records among them that could not be decoded.
struct SplitBatch {
  std::string split_id;
  DecodedBatch decoded;
  /// A merged source says which of its tables the rows are from; see SupportsMerging.
  size_t table = 0;
  /// A reader sets this if its position lies beyond this batch. The task then reads the next batch
  /// at once, and takes no checkpoint in between.
  bool continues = false;
};

/// A read context tells a reader or an enumerator where and how it runs.
struct ReadContext {
  /// These say which of the job's tasks this is, and how many there are.
  int task_index = 0;
  int task_count = 1;
  /// This many of the tasks run in this process, and share its memory budget.
  int local_task_count = 1;
  /// Each task reads this many sources.
  int source_count = 1;
  /// This says whether the reader may give work to other tasks; see SupportsWorkers.
  bool has_workers = false;
  /// A catch-up reads only what the source holds when the run starts.
  bool catch_up = false;
  /// A batch should have about this many rows.
  int64_t batch_rows = 8192;
  /// A reader reserves its buffers from this budget, which outlives it. Tests may leave it null.
  MemoryBudget* memory = nullptr;
  /// This says whether SourceReader::Trace must give a record's bytes, for a dead letter.
  bool keeps_records = false;

  /// Returns the most that one reader should reserve for buffers that it cannot shrink later. All
  /// readers together then pin a quarter of the budget at most.
  int64_t max_buffer_bytes() const;
};

/// A source reader reads some splits, on one task's thread. After an error it is only destroyed,
/// and the job goes back to its checkpoint.
class SourceReader {
 public:
  virtual ~SourceReader() = default;
  /// Adds splits to read from their positions. It is called before the first Read, and again
  /// whenever the enumerator finds more.
  virtual Status AddSplits(const std::vector<Split>& splits) = 0;
  /// Returns the next rows, or nothing if none come within about `timeout`. It does not wait if
  /// every split is drained.
  virtual Result<std::optional<SplitBatch>> Read(Duration timeout) = 0;
  /// Returns every split that was added. A checkpoint saves these positions, so each must be
  /// exactly after the rows that Read has returned.
  virtual std::vector<SplitProgress> Progress() = 0;
  /// Returns whether every split is drained. It is called after each Read, so it must be cheap.
  virtual bool drained() const = 0;
  /// Returns the record that a row of the last batch was decoded from, if that is known, so that an
  /// error in the row can name it. The caller fills in the error.
  virtual Result<std::optional<RejectedRecord>> Trace(int64_t /*row*/) { return std::nullopt; }
};

/// A split enumerator finds the splits of a source, on the coordinator's thread.
class SplitEnumerator {
 public:
  virtual ~SplitEnumerator() = default;
  /// Returns the splits that are not among `known`, each at a resolved position. `from_start` is
  /// true for a job without a checkpoint, where the startup mode applies. The first call also
  /// checks that `known` can be read without a gap, and names an unreachable server within 30 s.
  /// Only that call may return a known split, which replaces its position.
  virtual Result<std::vector<Split>> Discover(const std::vector<Split>& known, bool from_start) = 0;
  /// Returns how often to call Discover again, or nothing if once is enough.
  virtual std::optional<Duration> discovery_interval() const { return std::nullopt; }
};

/// A source's traits are the facts that the planner and the runtime need about it.
struct SourceTraits {
  /// The identity names what is read, whatever the SQL names and the servers' addresses:
  /// `kafka:orders`. Several names are joined by `;`. A job finds its checkpoint by it, so it must
  /// not change between releases.
  std::string identity;
  /// Messages give this as where a new job begins: `earliest-offset`. It is empty if there is no
  /// choice.
  std::string startup;
  /// Messages use these nouns for a split and for the backlog's unit. Each takes a plural in `s`.
  std::string split_noun = "split";
  std::string backlog_noun = "record";
  /// A bounded source ends: every split becomes finished.
  bool bounded = false;
  /// A resumable source can go on from any position that it reports. A job whose source cannot
  /// commits only at its end.
  bool resumable = true;
  /// A changelog has updates and deletes. The last column of its batches is the row kind.
  bool changelog = false;
  /// This marks a changelog of upserts: an update is only the new row, and a delete only its key.
  bool omits_old_rows = false;
  /// This marks a changelog that another program recorded, perhaps with some changes twice.
  bool may_repeat_changes = false;
  /// This marks a stream whose splits all finish, and which goes on with new ones.
  bool grows_by_splits = false;
  /// This says that it can be asked for only some fields of a ROW column.
  bool reads_parts_of_rows = false;
  /// This says whether records that cannot be decoded are skipped. If they are not, the error names
  /// `skip_hint` as the option that would skip them.
  bool skips_bad_records = false;
  std::string skip_hint;
};

/// A source is a planned read of one table. It is immutable, all threads share it, and making it
/// touches no server and no file.
class Source {
 public:
  virtual ~Source() = default;
  virtual SourceTraits traits() const = 0;
  virtual Result<std::unique_ptr<SplitEnumerator>> MakeEnumerator(
      const ReadContext& context) const = 0;
  /// Makes the reader of one task. A task that gets no split makes none.
  virtual Result<std::unique_ptr<SourceReader>> MakeReader(const ReadContext& context) const = 0;
};

}  // namespace inlet
