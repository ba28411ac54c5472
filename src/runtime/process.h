#pragma once

#include <cstdint>
#include <string>

#include "base/json.h"

namespace inlet {

/// A process id names a process so that another can tell whether it still runs.
struct ProcessId {
  std::string host;
  /// The kernel's boot and the PID namespace. A pid means something only where these agree.
  std::string pid_space;
  int64_t pid = 0;
  /// Tells the process from a later one with the same pid.
  std::string start_time;

  static ProcessId Self();

  enum class Liveness { kRunning, kSuspended, kDead, kElsewhere };
  Liveness Probe() const;

  std::string ToString() const;
};

void to_json(Json& json, const ProcessId& id);
void from_json(const Json& json, ProcessId& id);

}  // namespace inlet
