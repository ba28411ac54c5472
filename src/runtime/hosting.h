// Where a job and its tasks run. By default they are threads of this process; src/cluster puts
// them on a Flink cluster through these interfaces.
#pragma once

#include <memory>
#include <optional>
#include <stop_token>

#include "runtime/job_spec.h"
#include "runtime/tasks/mailbox.h"
#include "runtime/tasks/messages.h"

namespace inlet {

class JobMonitor;

/// One task's ways in and out, used on its thread. No send blocks, so that two tasks never wait
/// for each other; a task reads less while the loads are high. Messages from one sender to one
/// receiver keep their order.
class TaskLinks {
 public:
  virtual ~TaskLinks() = default;
  virtual std::optional<TaskMessage> Receive(Duration timeout) = 0;
  virtual void SendToPeer(int task, TaskMessage message, int64_t weight) = 0;
  virtual void SendToCoordinator(CoordinatorMessage message) = 0;
  /// The weight in the longest queue that rows for a peer go through.
  virtual int64_t peer_load() const = 0;
  /// Whether earlier reports still wait.
  virtual bool coordinator_is_busy() const = 0;
};

/// An attempt's tasks, as its coordinator sees them. Destroying it halts them.
class TaskGroup {
 public:
  virtual ~TaskGroup() = default;
  virtual void Send(size_t task, TaskMessage message) = 0;
  virtual void Broadcast(const TaskMessage& message) = 0;
};

/// Starts tasks in other processes.
class TaskLauncher {
 public:
  virtual ~TaskLauncher() = default;
  /// The inbox must outlive the group.
  virtual std::unique_ptr<TaskGroup> Launch(const JobSpec& spec, const Attempt& attempt,
                                            Mailbox<CoordinatorMessage>& inbox) = 0;
};

/// Has a job run elsewhere, from the checkpoint that its start has saved.
class JobDelegate {
 public:
  virtual ~JobDelegate() = default;
  /// While the job's lease is still held.
  virtual Status Prepare(const JobSpec& spec, JobMonitor& monitor) = 0;
  /// Keeps the monitor current until the job ends. kRunning if it is left to run unwatched.
  virtual Result<JobState> Run(const JobSpec& spec, JobMonitor& monitor,
                               const std::stop_token& stop) = 0;
};

}  // namespace inlet
