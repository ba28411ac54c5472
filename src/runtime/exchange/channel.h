// A channel joins one task's OutputGate to one task's InputGate, and keeps the order of what it
// carries. Its messages are plain values, so that a cluster can carry them between processes.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <variant>

#include "base/json.h"
#include "runtime/api/abilities/row_tags.h"
#include "types/batch.h"

namespace inlet {

struct Rows {
  BatchPtr batch;
  RowTag tag = 0;
};

/// A watermark promises that no earlier event time follows on its channel.
struct Watermark {
  int64_t millis = std::numeric_limits<int64_t>::min();
  /// An idle channel does not hold the watermark of other channels back.
  bool is_idle = false;

  bool operator==(const Watermark&) const = default;
};

/// A barrier follows all rows that belong to the checkpoint under way.
struct CheckpointBarrier {};

/// The end of the input is the last that a channel carries, and stands for every later barrier.
struct EndOfInput {};

/// A worker event carries a SourceEvent between a source's reader and its workers.
struct WorkerEvent {
  Json body;
  /// This may be null.
  BatchPtr rows;
  /// The split and watermark of the sender's rows, since only the split's own task reports them.
  std::string split_id;
  std::optional<int64_t> watermark;
};

using StreamElement = std::variant<Rows, Watermark, CheckpointBarrier, EndOfInput, WorkerEvent>;

/// A credit tells a sender that one of its batches has been taken, so that it may send another.
struct Credit {};

/// This tells a sender that the receiver needs no more rows.
struct CloseChannel {};

struct ChannelMessage {
  /// Each input in the job graph has one gate number, which is the same in every task.
  size_t gate = 0;
  /// The task that sent this message.
  int from = 0;
  /// Elements go downstream, to the InputGate. The others go upstream, to the OutputGate.
  std::variant<StreamElement, Credit, CloseChannel> content;
};

/// A task range holds the tasks at the far ends of a gate's channels.
struct TaskRange {
  int first = 0;
  int count = 0;
};

/// A channel end says how one task's gate reaches its counterparts.
struct ChannelEnd {
  size_t gate = 0;
  int task = 0;
  TaskRange peers;
  /// This delivers a message to a task, which may be the sender's own. It never blocks.
  std::function<void(int task, ChannelMessage)> deliver;

  void Send(int peer, decltype(ChannelMessage::content) content) const {
    deliver(peers.first + peer, {gate, task, std::move(content)});
  }
};

}  // namespace inlet
