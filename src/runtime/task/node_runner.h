#pragma once

#include <optional>

#include "base/status.h"
#include "base/units.h"
#include "runtime/task/messages.h"

namespace inlet {

/// A node runner is one task's instance of one node of the job graph. It works in short steps and
/// never waits for another node, so one thread can run them all.
class NodeRunner {
 public:
  virtual ~NodeRunner() = default;

  /// Does about a batch's worth of work. Returns false if there is none until a message arrives at
  /// one of the node's gates, a barrier begins or ends, or `time_to_wake` has passed.
  virtual Result<bool> Step() = 0;
  virtual std::optional<Duration> time_to_wake() const { return std::nullopt; }

  /// Adds what the coordinator must know of this node.
  virtual void Report(TaskReport& report) = 0;

  /// A barrier begins for all nodes of a task at once, and ends when each has passed it on.
  void BeginBarrier() { barrier_ = BarrierState::kAligning; }
  bool has_passed_barrier() const { return barrier_ == BarrierState::kPassed; }
  virtual void EndBarrier() { barrier_ = BarrierState::kNone; }

 protected:
  bool is_in_barrier() const { return barrier_ != BarrierState::kNone; }
  void PassBarrier() { barrier_ = BarrierState::kPassed; }

 private:
  enum class BarrierState { kNone, kAligning, kPassed };

  BarrierState barrier_ = BarrierState::kNone;
};

}  // namespace inlet
