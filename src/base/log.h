#pragma once

#include <fmt/format.h>

#include <string_view>

#include "inlet/log.h"

namespace inlet {

void Log(LogLevel level, std::string_view message);

/// Progress.
template <typename... Args>
void LogInfo(fmt::format_string<Args...> format, Args&&... args) {
  Log(LogLevel::kInfo, fmt::format(format, std::forward<Args>(args)...));
}

/// Inlet did something other than the literal statement, on purpose.
template <typename... Args>
void LogNotice(fmt::format_string<Args...> format, Args&&... args) {
  Log(LogLevel::kNotice, fmt::format(format, std::forward<Args>(args)...));
}

/// Something that the user probably wants to fix.
template <typename... Args>
void LogWarning(fmt::format_string<Args...> format, Args&&... args) {
  Log(LogLevel::kWarning, fmt::format(format, std::forward<Args>(args)...));
}

/// Drops this thread's messages while it lives. A script is planned twice, and speaks once.
class ScopedLogSilence {
 public:
  ScopedLogSilence();
  ~ScopedLogSilence();
  ScopedLogSilence(const ScopedLogSilence&) = delete;
  ScopedLogSilence& operator=(const ScopedLogSilence&) = delete;
};

}  // namespace inlet
