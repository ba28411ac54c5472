#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "inlet/table_environment.h"

namespace inlet {

/// A LineEditor edits one statement at a time on the terminal, over as many lines as it takes.
class LineEditor {
 public:
  struct Language {
    /// Whether Enter ends the text. If not, it starts a new line.
    std::function<bool(std::string_view text)> is_complete;
    std::function<CompletionHints(std::string_view text, size_t position)> complete;
  };

  /// With an empty `history_path`, history lasts for this run.
  LineEditor(Language language, std::string history_path);
  ~LineEditor();

  /// Returns the next statement: "" after Ctrl-C, and nothing at the end of input.
  std::optional<std::string> Read(const std::string& prompt);
  /// Adds to the history, and to its file.
  void Remember(const std::string& text);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace inlet
