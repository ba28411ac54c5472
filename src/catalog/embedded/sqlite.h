#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"

struct sqlite3;

namespace inlet {

/// Sqlite is a connection to a SQLite file that exists. Values go in and out as text. It is not
/// thread-safe.
class Sqlite {
 public:
  using Row = std::vector<std::string>;

  static Result<Sqlite> Open(const std::string& path);

  /// Runs one statement, with a value for each `?`. If another process holds the file for long, the
  /// error is transient.
  Result<std::vector<Row>> Query(std::string_view sql, const Row& values = {});
  Status Execute(std::string_view sql, const Row& values = {}) {
    return Query(sql, values).status();
  }

 private:
  Sqlite(sqlite3* connection, std::string path);
  Status LastError() const;

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
  std::string path_;
};

}  // namespace inlet
