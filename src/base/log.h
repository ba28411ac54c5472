#pragma once

#include <fmt/format.h>

#include <string_view>

#include "inlet/log.h"

namespace inlet {

void Log(LogLevel level, std::string_view message);

/// Logs progress.
template <typename... Args>
void LogInfo(fmt::format_string<Args...> format, Args&&... args) {
  Log(LogLevel::kInfo, fmt::format(format, std::forward<Args>(args)...));
}

/// Logs that Inlet did something other than the literal statement, on purpose.
template <typename... Args>
void LogNotice(fmt::format_string<Args...> format, Args&&... args) {
  Log(LogLevel::kNotice, fmt::format(format, std::forward<Args>(args)...));
}

/// Logs something that the user probably wants to fix.
template <typename... Args>
void LogWarning(fmt::format_string<Args...> format, Args&&... args) {
  Log(LogLevel::kWarning, fmt::format(format, std::forward<Args>(args)...));
}

/// A ScopedLogSilence drops this thread's messages while it lives, so that a script which is
/// planned twice logs only once.
class ScopedLogSilence {
 public:
  ScopedLogSilence();
  ~ScopedLogSilence();
  ScopedLogSilence(const ScopedLogSilence&) = delete;
  ScopedLogSilence& operator=(const ScopedLogSilence&) = delete;
};

}  // namespace inlet
