#include "cli/terminal.h"

#include <unistd.h>

#include <cstdlib>

#include "base/secrets.h"
#include "base/terminal_text.h"
#include "base/text.h"

namespace inlet {
namespace {

constexpr std::string_view kEraseLine = "\r\033[K";

bool logs_json = false;

bool IsTerminal() {
  const char* kind = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && (kind == nullptr || std::string_view(kind) != "dumb");
}

void Put(FILE* stream, std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stream);
  std::fflush(stream);
}

// With wrapping off, a line too long for the window is cut and can still be erased.
void DrawLive(const std::string& line) {
  if (!line.empty()) Put(stderr, "\033[?7l" + Excerpt(line, line.size()) + "\033[?7h\r");
}

}  // namespace

Terminal::Terminal() : is_live_(IsTerminal() && !logs_json) {
  if (logs_json) return;
  SetLogHandler(
      [this](LogLevel level, std::string_view text) { Write(stderr, FormatLogLine(level, text)); });
}

Terminal::~Terminal() {
  if (!logs_json) SetLogHandler(nullptr);
  ShowLive("");
}

void Terminal::WriteResult(std::string_view text) { Write(stdout, text); }

arrow::Status Terminal::CheckOutput() const {
  if (std::ferror(stdout) == 0) return arrow::Status::OK();
  return arrow::Status::IOError("the result could not be written to standard output");
}

void Terminal::Write(FILE* stream, std::string_view text) {
  const MutexLock lock(mutex_);
  if (!live_line_.empty()) Put(stderr, kEraseLine);
  WriteData(stream, text);
  DrawLive(live_line_);
}

void Terminal::ShowLive(std::string line) {
  const MutexLock lock(mutex_);
  if (!is_live_ || line == live_line_) return;
  live_line_ = std::move(line);
  Put(stderr, kEraseLine);
  DrawLive(live_line_);
}

void UseJsonLog() {
  logs_json = true;
  SetLogHandler([](LogLevel level, std::string_view text) {
    WriteData(stderr, FormatJsonLogLine(level, text));
  });
}

std::string FormatInChosenForm(LogLevel level, std::string_view message) {
  return logs_json ? FormatJsonLogLine(level, message) : FormatLogLine(level, message);
}

int Fail(const arrow::Status& error) {
  const std::string message = MaskUrlPasswords(error.message());
  WriteData(stderr, logs_json ? FormatJsonLogLine(LogLevel::kError, message)
                              : "error: " + EscapeControlCharacters(message) + "\n");
  return 1;
}

}  // namespace inlet
