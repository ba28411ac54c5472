#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/status.h"

namespace inlet {

using Duration = std::chrono::milliseconds;

struct MemorySize {
  int64_t bytes = 0;
};

/// These parse Flink's spelling: digits and an optional unit, as in `10 s` or `128MB`.
Result<Duration> ParseDuration(std::string_view text);
Result<MemorySize> ParseMemorySize(std::string_view text);

/// These format for people: `1 min 30 s`, `1.5 MB`.
std::string FormatDuration(Duration duration);
std::string FormatBytes(int64_t bytes);

/// Returns the wall clock, in milliseconds since the epoch.
int64_t NowMillis();

}  // namespace inlet
