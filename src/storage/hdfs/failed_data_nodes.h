#pragma once

#include <chrono>
#include <map>
#include <string>

#include "base/mutex.h"

namespace inlet {

/// FailedDataNodes remembers the DataNodes that have lately given no answer. A NameNode goes on
/// naming such a node until it takes it for dead, unless the request excludes it. It is
/// thread-safe.
class FailedDataNodes {
 public:
  void Add(const std::string& host);
  void Clear();
  /// Returns the value for WebHDFS's `excludedatanodes`, which is empty if none has failed.
  std::string Exclusions();

 private:
  Mutex mutex_;
  /// This gives the time of the failure by name and by address.
  std::map<std::string, std::chrono::steady_clock::time_point> failures_ GUARDED_BY(mutex_);
};

}  // namespace inlet
