#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string_view>

#include "mysql/client/connection.h"

struct st_mysql_stmt;

namespace inlet::mysql {

/// A Parameter is the value of one `?`. It borrows its bytes.
struct Parameter {
  /// A decimal is text. The other numbers are in the machine's own form.
  enum class Kind {
    kNull,
    kInt8,
    kInt16,
    kInt32,
    kInt64,
    kFloat,
    kDouble,
    kDecimal,
    kText,
    kBytes
  };

  Kind kind = Kind::kNull;
  std::string_view bytes;
};

/// A PreparedStatement is parsed by the server once, and then run with bound values. Its
/// connection must outlive it.
class PreparedStatement {
 public:
  static Result<std::unique_ptr<PreparedStatement>> Make(Connection& connection);
  ~PreparedStatement();
  PreparedStatement(const PreparedStatement&) = delete;
  PreparedStatement& operator=(const PreparedStatement&) = delete;

  Status Prepare(std::string_view sql);
  /// Runs the statement, and gives any rows as they arrive. Their values are text, as from
  /// Connection::Stream, but a FLOAT keeps all its digits. If `visit` fails, the connection is
  /// cancelled.
  Status Execute(std::span<const Parameter> parameters, const std::function<Status(RawRow)>& visit);
  /// These return MySQL's number and the SQLSTATE for the last failure.
  int error_number() const;
  std::string_view sql_state() const;

 private:
  PreparedStatement(Connection& connection, st_mysql_stmt* handle)
      : connection_(connection), handle_(handle) {}

  Status Fetch(const std::function<Status(RawRow)>& visit);
  Status Failure() const;

  Connection& connection_;
  st_mysql_stmt* const handle_;
};

}  // namespace inlet::mysql
