#include "runtime/exchange/input_gate.h"

#include <utility>

namespace inlet {

InputGate::InputGate(ChannelEnd end)
    : end_(std::move(end)), is_blocked_(end_.peers.count), valve_(end_.peers.count) {}

void InputGate::Receive(int sender, StreamElement element) {
  if (!is_closed_) arrived_.push_back({sender, std::move(element)});
}

std::optional<InputGate::Arrival> InputGate::Poll() {
  while (true) {
    if (ended_count_ == end_.peers.count && !std::exchange(has_ended_, true)) {
      return Arrival{.element = EndOfInput{}};
    }
    if (arrived_.empty()) return std::nullopt;
    const int sender = arrived_.front().sender;
    const size_t channel = sender - end_.peers.first;
    if (is_blocked_[channel]) {
      held_.splice(held_.end(), arrived_, arrived_.begin());
      continue;
    }
    std::optional<StreamElement> merged = Merge(channel, std::move(arrived_.front().element));
    arrived_.pop_front();
    if (merged) return Arrival{sender, std::move(*merged)};
  }
}

std::optional<StreamElement> InputGate::Merge(size_t channel, StreamElement element) {
  if (std::holds_alternative<CheckpointBarrier>(element)) {
    is_blocked_[channel] = true;
    ++blocked_count_;
    return std::nullopt;
  }
  if (std::holds_alternative<EndOfInput>(element)) {
    ++ended_count_;
    valve_.Remove(channel);
  } else if (const auto* watermark = std::get_if<Watermark>(&element)) {
    valve_.Set(channel, *watermark);
  } else {
    return element;
  }
  return valve_.Advance();
}

void InputGate::Acknowledge(int sender) const { end_.Send(sender - end_.peers.first, Credit{}); }

void InputGate::Close() {
  if (has_ended_ || std::exchange(is_closed_, true)) return;
  arrived_.clear();
  held_.clear();
  for (int peer = 0; peer < end_.peers.count; ++peer) end_.Send(peer, CloseChannel{});
}

void InputGate::Resume() {
  if (blocked_count_ == 0) return;
  is_blocked_.assign(is_blocked_.size(), false);
  blocked_count_ = 0;
  arrived_.splice(arrived_.begin(), held_);
}

}  // namespace inlet
