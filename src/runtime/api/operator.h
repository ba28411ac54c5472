#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "base/status.h"
#include "runtime/api/clock.h"
#include "types/batch.h"

namespace inlet {

class MemoryBudget;
class OperatorState;
class ScratchDirectory;

inline constexpr int64_t kFinalWatermark = INT64_MAX;

/// Held rows are those that an operator has taken and gives only after a timer, without keeping
/// them in its state. A barrier, the end of the input and later watermarks wait behind them.
struct HeldRows {
  int64_t count = 0;
  /// The operator had this watermark when the first of them came.
  int64_t watermark = INT64_MIN;
  /// A full operator takes no more input.
  bool is_full = false;
};

/// An operator is a node of the job graph that may keep state. Each task has an instance of its
/// own, and calls it on one thread.
///
/// The task hands it one thing at a time: rows, a watermark, a barrier, a timer or the end of an
/// input. It then calls Pull until that returns null, and only then passes the watermark, barrier
/// or end on. The task stops pulling while the next node is behind, so an operator that makes its
/// rows in Pull never fills memory with them.
class Operator {
 public:
  virtual ~Operator() = default;

  /// Takes at least one row from an input. Inputs are counted from 0.
  virtual Status Push(int input, const BatchPtr& rows) = 0;
  /// Returns about one batch of the output, or null if there is no more for now. A batch without
  /// rows means "call again", so that a job can be stopped in the middle of long work.
  virtual Result<BatchPtr> Pull() = 0;

  /// Reports that the input will give no more rows. Once every input has ended and Pull has
  /// returned null, the operator has ended too, and is destroyed.
  virtual Status OnEndOfInput(int /*input*/) { return Status::OK(); }
  /// Reports that the lowest watermark of all inputs has risen, in milliseconds since the epoch.
  /// kFinalWatermark says that the job's input has ended for good.
  virtual Status OnWatermark(int64_t /*millis*/) { return Status::OK(); }
  /// Reports that every input has given all its rows from before a checkpoint.
  virtual Status OnBarrier() { return Status::OK(); }

  /// Returns how far the watermark that the operator passes on stays behind the one that it gets.
  virtual int64_t watermark_delay() const { return 0; }
  /// Returns the lowest watermark that something in the operator waits for, for the job's status.
  virtual std::optional<int64_t> awaited_watermark() const { return std::nullopt; }

  /// Returns the wall-clock time at which the task should call OnTimer, in milliseconds.
  virtual std::optional<int64_t> next_timer() const { return std::nullopt; }
  virtual Status OnTimer() { return Status::OK(); }
  virtual HeldRows held_rows() const { return {}; }

  /// Returns the only input that the operator takes for now, as a hash join takes its build side
  /// first. The others wait, and so does a barrier, so only bounded queries may select an input.
  /// The order must agree with JobGraph::scan_order.
  virtual std::optional<int> selected_input() const { return std::nullopt; }
  /// Returns false once no more input is needed, as after a LIMIT. The operator then ends when Pull
  /// returns null, and the nodes that feed it stop.
  virtual bool needs_input() const { return true; }
};

/// Dropped rows are those that an operator leaves out. The job counts them and keeps them as dead
/// letters, or else stops at a bad row.
class DroppedRows {
 public:
  virtual ~DroppedRows() = default;
  /// Takes a row that came after its watermark. A partial aggregate stands for `count` rows.
  virtual Status DropLate(const arrow::RecordBatch& rows, int64_t row, int64_t count) = 0;
  /// Takes a row that an expression fails on.
  virtual Status DropBad(const arrow::RecordBatch& rows, int64_t row, const Status& error) = 0;
};

/// An operator's context says where an instance runs. What it points to outlives the instance.
struct OperatorContext {
  /// Which instance this is, and how many there are.
  int task_index = 0;
  int task_count = 1;
  /// The number of rows that an output batch should have.
  int64_t batch_rows = 8192;
  const Clock* clock = &SystemClock();
  MemoryBudget* memory = nullptr;
  /// The operators of a task spill into this directory.
  ScratchDirectory* scratch = nullptr;
  /// Checkpoints keep this state if the operator's node has StateTraits.
  const OperatorState* state = nullptr;
  DroppedRows* dropped = nullptr;
};

/// An operator's factory makes one task's instance. All tasks share it, so it changes nothing.
using OperatorFactory = std::function<Result<std::unique_ptr<Operator>>(const OperatorContext&)>;

}  // namespace inlet
