#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <utility>

#include "base/units.h"

namespace inlet {

/// A queue with any number of senders and one receiver.
template <typename Message>
class Mailbox {
 public:
  /// `weight` counts towards the load until the message is received.
  void Send(Message message, int64_t weight = 0) {
    {
      const std::lock_guard lock(mutex_);
      messages_.emplace_back(std::move(message), weight);
      load_ += weight;
    }
    arrived_.notify_one();
  }

  /// Nothing if none comes within the timeout.
  std::optional<Message> Receive(Duration timeout) {
    std::unique_lock lock(mutex_);
    if (timeout > Duration(0)) arrived_.wait_for(lock, timeout, [&] { return !messages_.empty(); });
    if (messages_.empty()) return std::nullopt;
    std::optional<Message> message(std::move(messages_.front().first));
    load_ -= messages_.front().second;
    messages_.pop_front();
    return message;
  }

  int64_t load() const {
    const std::lock_guard lock(mutex_);
    return load_;
  }

 private:
  mutable std::mutex mutex_;
  std::condition_variable arrived_;
  std::deque<std::pair<Message, int64_t>> messages_;
  int64_t load_ = 0;
};

}  // namespace inlet
