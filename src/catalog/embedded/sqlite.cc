#include "catalog/embedded/sqlite.h"

#include <sqlite3.h>

namespace inlet {
namespace {

constexpr int kBusyTimeoutMillis = 30'000;

}  // namespace

Sqlite::Sqlite(sqlite3* connection, std::string path)
    : connection_(connection, sqlite3_close), path_(std::move(path)) {}

Result<Sqlite> Sqlite::Open(const std::string& path) {
  sqlite3* connection = nullptr;
  const int code = sqlite3_open_v2(path.c_str(), &connection, SQLITE_OPEN_READWRITE, nullptr);
  Sqlite file(connection, path);
  if (code != SQLITE_OK) return file.LastError();
  sqlite3_busy_timeout(connection, kBusyTimeoutMillis);
  // The default leaves the last commit open to a power loss.
  ARROW_RETURN_NOT_OK(file.Execute("PRAGMA synchronous = EXTRA"));
  return file;
}

Result<std::vector<Sqlite::Row>> Sqlite::Query(std::string_view sql, const Row& values) {
  sqlite3_stmt* statement = nullptr;
  if (sqlite3_prepare_v2(connection_.get(), sql.data(), static_cast<int>(sql.size()), &statement,
                         nullptr) != SQLITE_OK) {
    return LastError();
  }
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> owner(statement, sqlite3_finalize);
  int index = 0;
  for (const std::string& value : values) {
    if (sqlite3_bind_text64(statement, ++index, value.data(), value.size(), SQLITE_STATIC,
                            SQLITE_UTF8) != SQLITE_OK) {
      return LastError();
    }
  }
  std::vector<Row> rows;
  int code = SQLITE_OK;
  while ((code = sqlite3_step(statement)) == SQLITE_ROW) {
    Row& row = rows.emplace_back();
    for (int column = 0; column < sqlite3_column_count(statement); ++column) {
      const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(statement, column));
      row.emplace_back(text != nullptr ? text : "", sqlite3_column_bytes(statement, column));
    }
  }
  if (code != SQLITE_DONE) return LastError();
  return rows;
}

Status Sqlite::LastError() const {
  const Status error = Status::IOError(
      fmt::format("cannot use the catalog '{}': {}", path_, sqlite3_errmsg(connection_.get())));
  return sqlite3_errcode(connection_.get()) == SQLITE_BUSY ? MarkTransient(error) : error;
}

}  // namespace inlet
