#pragma once

#include <list>

#include "runtime/exchange/output_gate.h"
#include "runtime/task/node_output.h"

namespace inlet {

/// An event outbox keeps a source's events from overtaking its rows. The two travel on different
/// channels, so an event waits until the rows that were sent before it have been acknowledged.
class EventOutbox {
 public:
  /// Both must outlive the outbox.
  EventOutbox(const NodeOutput& rows, OutputGate& events) : rows_(rows), events_(events) {
    events.AddProducer();
  }

  void Add(int receiver, WorkerEvent event) {
    waiting_.push_back({receiver, std::move(event), rows_.MakeMark()});
  }

  /// Sends the events whose rows have been acknowledged, and returns whether none is left.
  bool SendDue() {
    for (; !waiting_.empty() && rows_.HasDelivered(waiting_.front().mark); waiting_.pop_front()) {
      events_.SendEvent(waiting_.front().receiver, std::move(waiting_.front().event));
    }
    return waiting_.empty();
  }

  /// REQUIRES: no event is left.
  void SendBarrier() { events_.SendBarrier(); }

 private:
  struct Waiting {
    int receiver;
    WorkerEvent event;
    NodeOutput::Mark mark;
  };

  const NodeOutput& rows_;
  OutputGate& events_;
  std::list<Waiting> waiting_;
};

}  // namespace inlet
