#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace inlet {

enum class LogLevel { kInfo, kNotice, kWarning, kError };

using LogHandler = std::function<void(LogLevel level, std::string_view message)>;

/// Replaces the default, which writes lines to standard error; null restores it.
/// The handler is called from any thread, one call at a time.
void SetLogHandler(LogHandler handler);

/// The line that the default handler writes: time, level and message.
std::string FormatLogLine(LogLevel level, std::string_view message);
/// The same as one line of JSON, with `time` in UTC, `level` and `message`.
std::string FormatJsonLogLine(LogLevel level, std::string_view message);

}  // namespace inlet
