// Locks whose use Clang checks: touching a GUARDED_BY member without its mutex does not compile.
// They wrap std::mutex, which libstdc++ does not annotate. absl::Mutex is annotated, but TSan
// cannot see its locking in a prebuilt Abseil.
#pragma once

#include <absl/base/thread_annotations.h>

#include <condition_variable>
#include <mutex>

/// Marks a variable that may be used only while `mutex` is held.
#define GUARDED_BY(mutex) ABSL_GUARDED_BY(mutex)
/// Marks a function or a lambda whose caller must hold the mutexes.
#define REQUIRES(...) ABSL_EXCLUSIVE_LOCKS_REQUIRED(__VA_ARGS__)

namespace inlet {

/// A Mutex is locked only through a MutexLock.
class ABSL_LOCKABLE Mutex {
 private:
  friend class MutexLock;
  std::mutex mutex_;
};

/// A MutexLock holds a mutex until the end of its scope, except between unlock() and lock().
class ABSL_SCOPED_LOCKABLE MutexLock {
 public:
  explicit MutexLock(Mutex& mutex) ABSL_EXCLUSIVE_LOCK_FUNCTION(mutex) : lock_(mutex.mutex_) {}
  ~MutexLock() ABSL_UNLOCK_FUNCTION() {}

  void lock() ABSL_EXCLUSIVE_LOCK_FUNCTION() { lock_.lock(); }
  void unlock() ABSL_UNLOCK_FUNCTION() { lock_.unlock(); }

 private:
  std::unique_lock<std::mutex> lock_;
};

/// A ConditionVariable waits on a MutexLock. Clang checks a lambda by itself, so a predicate names
/// its mutex: `changed_.wait(lock, [this]() REQUIRES(mutex_) { return done_; })`.
using ConditionVariable = std::condition_variable_any;

}  // namespace inlet
