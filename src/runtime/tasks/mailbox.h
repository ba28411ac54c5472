#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>

#include "base/units.h"

namespace inlet {

/// A queue with any number of senders and one receiver.
template <typename Message>
class Mailbox {
 public:
  void Send(Message message) {
    {
      const std::lock_guard lock(mutex_);
      messages_.push_back(std::move(message));
    }
    arrived_.notify_one();
  }

  /// Nothing if none comes within the timeout.
  std::optional<Message> Receive(Duration timeout) {
    std::unique_lock lock(mutex_);
    if (timeout > Duration(0)) arrived_.wait_for(lock, timeout, [&] { return !messages_.empty(); });
    if (messages_.empty()) return std::nullopt;
    std::optional<Message> message(std::move(messages_.front()));
    messages_.pop_front();
    return message;
  }

  size_t size() const {
    const std::lock_guard lock(mutex_);
    return messages_.size();
  }

 private:
  mutable std::mutex mutex_;
  std::condition_variable arrived_;
  std::deque<Message> messages_;
};

}  // namespace inlet
