// These sort PostgreSQL's errors into those that may pass, those of a row, and the rest.
#pragma once

#include <string>
#include <string_view>

#include "base/status.h"

namespace inlet::jdbc {

struct PostgresError {
  /// The state is the five characters of an SQLSTATE.
  std::string_view state;
  std::string_view message;
  std::string_view detail;
  /// This is the server's function that raised the error.
  std::string_view function;
};

Status ExplainFailedStatement(const std::string& server_name, const PostgresError& error);

/// `message` is libpq's, in its verbose form.
Status ExplainFailedLogin(const std::string& server_name, std::string_view message,
                          bool lacks_password);

}  // namespace inlet::jdbc
