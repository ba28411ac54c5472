#pragma once

#include <atomic>
#include <cstdio>
#include <optional>
#include <thread>

#include "base/status.h"
#include "cluster/worker/frame.h"
#include "runtime/task/mailbox.h"

namespace inlet::cluster {

/// A Flink link is a worker's two pipes to its subtask. A frame on them is its length in 4 bytes,
/// its kind, its address in 4 bytes, and its payload; numbers are big-endian.
class FlinkLink {
 public:
  /// Takes over both descriptors.
  FlinkLink(int input, int output);
  /// Writes what is still queued.
  ~FlinkLink();

  /// Waits for a frame, and returns nothing once the subtask has hung up. Only one thread may call
  /// it.
  Result<std::optional<Frame>> Receive();
  /// Never waits. `unsent`, which must outlive the link, counts the frame until it is written. Any
  /// thread may call it.
  void Send(Frame frame, std::atomic<int64_t>* unsent = nullptr);
  /// Asks Flink to restart the job if the error may pass, and otherwise to fail it.
  void SendError(const Status& error);

 private:
  struct Outgoing {
    /// An entry without a frame ends the writer.
    std::optional<Frame> frame;
    std::atomic<int64_t>* unsent = nullptr;
  };

  void WriteAll();

  std::FILE* const input_;
  std::FILE* const output_;
  Mailbox<Outgoing> outbox_;
  std::thread writer_;
};

/// Ends this process a few seconds after the pipe's other end is closed, whatever it is doing by
/// then, so that a worker never outlives its subtask.
void ExitAfterHangUp(int input);

}  // namespace inlet::cluster
