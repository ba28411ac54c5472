#pragma once

#include <arrow/status.h>

#include <cstdio>
#include <string>
#include <string_view>

#include "base/mutex.h"
#include "inlet/log.h"

namespace inlet {

/// A Terminal writes all of the command's output. Results go to standard output and the log to
/// standard error, where on a terminal one live status line stays below them. It is thread-safe.
class Terminal {
 public:
  /// A Terminal handles the log while it lives.
  Terminal();
  ~Terminal();

  void WriteResult(std::string_view text);
  /// Fails if a result could not be written, as on a full disk.
  arrow::Status CheckOutput() const;
  /// Replaces the live line; "" removes it.
  void ShowLive(std::string line);
  /// Returns whether standard error is a terminal.
  bool is_live() const { return is_live_; }

 private:
  void Write(FILE* stream, std::string_view text);

  const bool is_live_;
  Mutex mutex_;
  std::string live_line_ GUARDED_BY(mutex_);
};

/// From now on, all that goes to standard error is lines of JSON. Call it before any thread starts.
void UseJsonLog();
std::string FormatInChosenForm(LogLevel level, std::string_view message);

/// Prints an error that ends the command, and returns the exit status.
int Fail(const arrow::Status& error);

}  // namespace inlet
