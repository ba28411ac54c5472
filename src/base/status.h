#pragma once

#include <arrow/result.h>
#include <arrow/status.h>
#include <fmt/format.h>

#include <memory>
#include <string>
#include <string_view>

namespace inlet {

using arrow::Result;
using arrow::Status;

/// A Script is SQL or settings as the user wrote them, kept so that errors can quote them.
struct Script {
  std::string name;
  std::string text;
};

/// A Span is a range of bytes in a script. It is empty for what no script holds, such as a stored
/// option.
struct Span {
  std::shared_ptr<const Script> script;
  size_t offset = 0;
  size_t length = 0;

  /// Returns `orders.sql:14:3`, or "" without a script. Columns count characters.
  std::string ToString() const;
};

/// Adds `file:line:column`, the line and a caret to an error that has no location yet. Secrets on
/// the quoted line are masked.
Status Locate(const Status& status, const Span& span);

/// Prefixes an error with what was being done. It stays transient if it was.
Status WithContext(const Status& status, std::string_view context);

/// Marks an error that may pass by itself, such as a server that does not answer.
/// A running job waits and retries those, and stops at any other.
Status MarkTransient(const Status& status);
bool IsTransient(const Status& status);

/// Returns an error that the user must fix. The message says what is wrong and then the fix, in
/// lower case and without a final stop.
template <typename... Args>
Status Error(fmt::format_string<Args...> format, Args&&... args) {
  return Status::Invalid(fmt::format(format, std::forward<Args>(args)...));
}

template <typename... Args>
Status ErrorAt(const Span& span, fmt::format_string<Args...> format, Args&&... args) {
  return Locate(Error(format, std::forward<Args>(args)...), span);
}

template <typename... Args>
Status TransientError(fmt::format_string<Args...> format, Args&&... args) {
  return MarkTransient(Status::IOError(fmt::format(format, std::forward<Args>(args)...)));
}

template <typename T>
Result<T> Locate(Result<T> result, const Span& span) {
  if (result.ok()) return result;
  return Locate(result.status(), span);
}

}  // namespace inlet
