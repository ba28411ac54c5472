#include "base/log.h"

#include <fmt/chrono.h>

#include <cstdio>
#include <ctime>

#include "base/json.h"
#include "base/mutex.h"
#include "base/secrets.h"
#include "base/terminal_text.h"

namespace inlet {
namespace {

Mutex log_mutex;
LogHandler log_handler GUARDED_BY(log_mutex);
thread_local int silence_depth = 0;

}  // namespace

void SetLogHandler(LogHandler handler) {
  const MutexLock lock(log_mutex);
  log_handler = std::move(handler);
}

std::string FormatLogLine(LogLevel level, std::string_view message) {
  constexpr std::string_view kLabels[] = {"", "notice: ", "warning: ", "error: "};
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  localtime_r(&now, &local);
  return fmt::format("{:%F %T} {}{}\n", local, kLabels[static_cast<int>(level)],
                     EscapeControlCharacters(message));
}

std::string FormatJsonLogLine(LogLevel level, std::string_view message) {
  constexpr std::string_view kNames[] = {"info", "notice", "warning", "error"};
  const auto now = std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
  return fmt::format("{{\"time\":\"{:%FT%T}Z\",\"level\":\"{}\",\"message\":{}}}\n", now,
                     kNames[static_cast<int>(level)], ToJsonLine(message));
}

void Log(LogLevel level, std::string_view message) {
  if (silence_depth > 0) return;
  const std::string masked = MaskUrlPasswords(message);
  const MutexLock lock(log_mutex);
  if (log_handler) {
    log_handler(level, masked);
  } else {
    std::fputs(FormatLogLine(level, masked).c_str(), stderr);
  }
}

ScopedLogSilence::ScopedLogSilence() { ++silence_depth; }
ScopedLogSilence::~ScopedLogSilence() { --silence_depth; }

}  // namespace inlet
