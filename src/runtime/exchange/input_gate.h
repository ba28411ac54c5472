#pragma once

#include <list>
#include <optional>
#include <vector>

#include "runtime/exchange/channel.h"
#include "runtime/exchange/watermark_valve.h"

namespace inlet {

/// An input gate is the receiving end of one input in one task. It merges its senders' channels
/// into one stream, with their lowest watermark, and aligns their barriers. It takes whatever
/// arrives at once, since the senders' credits bound what can wait here.
class InputGate {
 public:
  struct Arrival {
    int sender = 0;
    StreamElement element;
  };

  explicit InputGate(ChannelEnd end);

  void Receive(int sender, StreamElement element);

  /// Returns the next rows, event or rise of the watermark, or EndOfInput once every sender has
  /// ended. It returns nothing that a sender sent after a barrier, until Resume.
  std::optional<Arrival> Poll();
  /// Gives the sender of some rows its credit back, once the node has dealt with them.
  void Acknowledge(int sender) const;
  /// Tells the senders to stop, and drops all that is under way. The gate is not polled again.
  void Close();

  /// Returns whether Poll has come to the barrier or the end of every sender.
  bool is_aligned() const { return blocked_count_ + ended_count_ == end_.peers.count; }
  /// Goes on after a barrier.
  void Resume();

  bool has_ended() const { return has_ended_; }

 private:
  /// Returns what the element means for the merged stream, if anything.
  std::optional<StreamElement> Merge(size_t channel, StreamElement element);

  ChannelEnd end_;
  std::list<Arrival> arrived_;
  /// These came after their sender's barrier.
  std::list<Arrival> held_;
  std::vector<bool> is_blocked_;
  int blocked_count_ = 0;
  int ended_count_ = 0;
  bool has_ended_ = false;
  bool is_closed_ = false;
  WatermarkValve valve_;
};

}  // namespace inlet
