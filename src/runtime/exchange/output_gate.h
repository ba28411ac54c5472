#pragma once

#include <list>
#include <memory>
#include <vector>

#include "base/memory_budget.h"
#include "runtime/api/router.h"
#include "runtime/exchange/channel.h"
#include "runtime/exchange/watermark_valve.h"

namespace inlet {

/// An output gate is the sending end of one input in one task. All edges that lead to that input
/// are its producers.
///
/// No send blocks. Instead a channel has credits for a few batches, and a producer waits its turn
/// while the gate is not available. A task therefore always serves its other nodes, and since
/// sinks always take rows, no chain of exchanges can deadlock.
class OutputGate {
 public:
  /// A barrier waits behind the batches in its channel, so even small ones are limited.
  static constexpr size_t kCredits = 8;
  /// No barrier crosses a bounded query, so its tasks may run further ahead of each other. That
  /// keeps one busy while another opens a file or grows a table.
  static constexpr size_t kCreditsOfBoundedQuery = 128;

  /// Without a router, every receiver gets every row. All gates of a task share `in_flight`, which
  /// holds the bytes that receivers have not taken yet, and must outlive the gate.
  OutputGate(ChannelEnd end, std::unique_ptr<Router> router, size_t credits,
             MemoryReservation& in_flight);

  /// Returns the number of a new producer. REQUIRES: nothing has been sent.
  size_t AddProducer();

  Status SendRows(const BatchPtr& batch, RowTag tag);
  void SendEvent(int receiver, WorkerEvent event) const;
  /// These pass on the lowest watermark of the producers, and a barrier or the end once every
  /// producer has sent it. A producer that has ended sends no barrier.
  void SendWatermark(size_t producer, Watermark watermark);
  void SendBarrier();
  void SendEnd(size_t producer);

  void OnCredit(int receiver);
  void OnClose(int receiver);

  /// Returns whether every channel has a credit. Only a channel with nothing under way has one
  /// while memory is short.
  bool is_available() const;
  /// Returns whether no receiver needs rows any more.
  bool is_closed() const { return closed_count_ == channels_.size(); }

  /// Returns how many batches each channel has been sent so far.
  std::vector<int64_t> Mark() const;
  /// Returns whether the receivers have dealt with all batches up to a Mark.
  bool HasDelivered(const std::vector<int64_t>& mark) const;

 private:
  struct Channel {
    /// The bytes of each batch under way.
    std::list<int64_t> unacknowledged;
    int64_t sent = 0;
    bool is_closed = false;
  };

  void SendToChannel(int channel, const BatchPtr& batch, RowTag tag);
  void SendToAll(const StreamElement& element) const;
  void SendBarrierIfDue();
  void ReleaseOldest(Channel& channel);

  ChannelEnd end_;
  std::unique_ptr<Router> router_;
  size_t credits_;
  MemoryReservation& in_flight_;
  std::vector<Channel> channels_;
  size_t closed_count_ = 0;

  WatermarkValve valve_;
  size_t producer_count_ = 0;
  size_t barrier_count_ = 0;
  size_t ended_count_ = 0;
};

}  // namespace inlet
