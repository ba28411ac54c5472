#pragma once

#include <deque>
#include <optional>
#include <utility>

#include "base/mutex.h"
#include "base/units.h"

namespace inlet {

/// A mailbox is a queue with any number of senders and one receiver. A send never waits.
template <typename Message>
class Mailbox {
 public:
  void Send(Message message) {
    {
      const MutexLock lock(mutex_);
      messages_.push_back(std::move(message));
    }
    arrived_.notify_one();
  }

  /// Returns the oldest message, or nothing if none comes within the timeout.
  std::optional<Message> Receive(Duration timeout) {
    MutexLock lock(mutex_);
    if (timeout > Duration(0)) {
      arrived_.wait_for(lock, timeout, [this]() REQUIRES(mutex_) { return !messages_.empty(); });
    }
    if (messages_.empty()) return std::nullopt;
    std::optional<Message> message(std::move(messages_.front()));
    messages_.pop_front();
    return message;
  }

  size_t size() const {
    const MutexLock lock(mutex_);
    return messages_.size();
  }

 private:
  mutable Mutex mutex_;
  ConditionVariable arrived_;
  std::deque<Message> messages_ GUARDED_BY(mutex_);
};

}  // namespace inlet
