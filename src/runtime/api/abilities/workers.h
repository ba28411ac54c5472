#pragma once

#include <memory>
#include <vector>

#include "runtime/api/abilities/ability.h"
#include "runtime/api/source.h"

namespace inlet {

/// A Source with this ability has one split, whose reader can give work to the other tasks, as
/// MySQL's has them read chunks of a snapshot. It may do so only if ReadContext::has_workers.
class SupportsWorkers {
 public:
  virtual ~SupportsWorkers() = default;
  /// Makes a worker: a reader without a split, which does what source events ask of it and is
  /// drained in between. The worker and the split's reader both have SupportsSourceEvents.
  virtual Result<std::unique_ptr<SourceReader>> MakeWorker(const ReadContext& context) const = 0;
};

/// A source event is a message between a source's reader and a worker in another task.
///
/// An event never overtakes rows. The rows that its sender returned before it have reached their
/// writers when it arrives, and no checkpoint falls between them and it. So a worker can report
/// "I have emitted this chunk", and the reader can then move its position past the chunk.
struct SourceEvent {
  /// This is the receiver's task when the event is sent, and the sender's when it arrives.
  int task = 0;
  Json body;
  /// An event may carry rows. They are for the receiver, and go to no sink.
  BatchPtr rows;
};

/// A SourceReader with this ability sends and receives source events.
class SupportsSourceEvents {
 public:
  virtual ~SupportsSourceEvents() = default;
  /// Returns the events to send. It is called after each Read, unless SplitBatch::continues.
  virtual std::vector<SourceEvent> TakeEvents() = 0;
  /// Handles an event, and may move positions past the rows that its sender has emitted. Any rows
  /// or events in reply wait for the next Read, which may come after a checkpoint, or never.
  virtual Status OnEvent(const SourceEvent& event) = 0;
};

}  // namespace inlet
