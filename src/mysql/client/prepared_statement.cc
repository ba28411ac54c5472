#include "mysql/client/prepared_statement.h"

#include <mariadb/mysql.h>

#include <charconv>
#include <cstring>
#include <string>
#include <vector>

namespace inlet::mysql {
namespace {

enum_field_types WireTypeOf(Parameter::Kind kind) {
  constexpr enum_field_types kTypes[] = {
      MYSQL_TYPE_NULL,     MYSQL_TYPE_TINY,  MYSQL_TYPE_SHORT,  MYSQL_TYPE_LONG,
      MYSQL_TYPE_LONGLONG, MYSQL_TYPE_FLOAT, MYSQL_TYPE_DOUBLE, MYSQL_TYPE_NEWDECIMAL,
      MYSQL_TYPE_STRING,   MYSQL_TYPE_BLOB};
  return kTypes[static_cast<int>(kind)];
}

/// A result cell receives one column's value of each row.
class ResultCell {
 public:
  /// The library's own text of a number is slow, and rounds a FLOAT to six digits.
  static enum_field_types TypeFor(const MYSQL_FIELD& field) {
    switch (field.type) {
      case MYSQL_TYPE_TINY:
      case MYSQL_TYPE_SHORT:
      case MYSQL_TYPE_INT24:
      case MYSQL_TYPE_LONG:
      case MYSQL_TYPE_LONGLONG:
        return MYSQL_TYPE_LONGLONG;
      case MYSQL_TYPE_FLOAT:
      case MYSQL_TYPE_DOUBLE:
        return field.type;
      default:
        return MYSQL_TYPE_STRING;
    }
  }

  void Attach(MYSQL_BIND& bind) {
    bind.buffer = buffer_.data();
    bind.buffer_length = buffer_.size();
    bind.length = &length_;
    bind.is_null = &is_null_;
  }

  /// Makes room for the value if it was cut short, and returns whether it was.
  bool Grow() {
    if (is_null_ || length_ <= buffer_.size()) return false;
    buffer_.resize(std::max<size_t>(length_ + 1, 2 * buffer_.size()));
    return true;
  }

  std::string_view Text(const MYSQL_BIND& bind) {
    if (is_null_) return {};
    switch (bind.buffer_type) {
      case MYSQL_TYPE_LONGLONG:
        return bind.is_unsigned ? Spell<uint64_t>() : Spell<int64_t>();
      case MYSQL_TYPE_FLOAT:
        return Spell<float>();
      case MYSQL_TYPE_DOUBLE:
        return Spell<double>();
      default:
        return {buffer_.data(), length_};
    }
  }

 private:
  template <typename T>
  std::string_view Spell() {
    T value;
    std::memcpy(&value, buffer_.data(), sizeof value);
    char* begin = buffer_.data();
    return {begin, std::to_chars(begin, begin + buffer_.size(), value).ptr};
  }

  std::string buffer_ = std::string(256, '\0');
  unsigned long length_ = 0;
  my_bool is_null_ = 0;
};

}  // namespace

Result<std::unique_ptr<PreparedStatement>> PreparedStatement::Make(Connection& connection) {
  MYSQL_STMT* handle = mysql_stmt_init(connection.handle_);
  if (handle == nullptr) return connection.Failure();
  return std::unique_ptr<PreparedStatement>(new PreparedStatement(connection, handle));
}

PreparedStatement::~PreparedStatement() { mysql_stmt_close(handle_); }

Status PreparedStatement::Prepare(std::string_view sql) {
  return mysql_stmt_prepare(handle_, sql.data(), sql.size()) == 0 ? Status::OK() : Failure();
}

Status PreparedStatement::Execute(std::span<const Parameter> parameters,
                                  const std::function<Status(RawRow)>& visit) {
  if (parameters.size() != mysql_stmt_param_count(handle_)) {
    return Error("a statement was given {} values for {} places", parameters.size(),
                 mysql_stmt_param_count(handle_));
  }
  std::vector<MYSQL_BIND> binds;
  binds.reserve(parameters.size());
  for (const Parameter& parameter : parameters) {
    // The library takes a value without an address for NULL.
    const char* bytes = parameter.bytes.empty() ? "" : parameter.bytes.data();
    binds.push_back({.buffer = const_cast<char*>(bytes),
                     .buffer_length = parameter.bytes.size(),
                     .buffer_type = WireTypeOf(parameter.kind)});
  }
  if (!binds.empty() && mysql_stmt_bind_param(handle_, binds.data()) != 0) return Failure();
  if (mysql_stmt_execute(handle_) != 0) return Failure();
  return mysql_stmt_field_count(handle_) > 0 ? Fetch(visit) : Status::OK();
}

Status PreparedStatement::Fetch(const std::function<Status(RawRow)>& visit) {
  const std::span fields(mariadb_stmt_fetch_fields(handle_), mysql_stmt_field_count(handle_));
  std::vector<ResultCell> cells(fields.size());
  std::vector<MYSQL_BIND> binds;
  for (const MYSQL_FIELD& field : fields) {
    binds.push_back({.buffer_type = ResultCell::TypeFor(field),
                     .is_unsigned = static_cast<my_bool>((field.flags & UNSIGNED_FLAG) != 0)});
    cells[binds.size() - 1].Attach(binds.back());
  }
  if (mysql_stmt_bind_result(handle_, binds.data()) != 0) return Failure();
  std::vector<std::string_view> row(fields.size());
  for (int outcome = mysql_stmt_fetch(handle_); outcome != MYSQL_NO_DATA;
       outcome = mysql_stmt_fetch(handle_)) {
    if (outcome != 0 && outcome != MYSQL_DATA_TRUNCATED) return Failure();
    bool has_grown = false;
    for (unsigned column = 0; column < row.size(); ++column) {
      if (cells[column].Grow()) {
        has_grown = true;
        cells[column].Attach(binds[column]);
        MYSQL_BIND whole = binds[column];
        if (mysql_stmt_fetch_column(handle_, &whole, column, 0) != 0) return Failure();
      }
      row[column] = cells[column].Text(binds[column]);
    }
    if (has_grown && mysql_stmt_bind_result(handle_, binds.data()) != 0) return Failure();
    if (const Status visited = visit(row); !visited.ok()) {
      connection_.Cancel();  // Closing the statement would read all the rest.
      return visited;
    }
  }
  return Status::OK();
}

int PreparedStatement::error_number() const {
  const auto own = static_cast<int>(mysql_stmt_errno(handle_));
  return own != 0 ? own : connection_.error_number();
}

std::string_view PreparedStatement::sql_state() const {
  return mysql_stmt_errno(handle_) != 0 ? mysql_stmt_sqlstate(handle_) : connection_.sql_state();
}

Status PreparedStatement::Failure() const {
  if (mysql_stmt_errno(handle_) == 0) return connection_.Failure();
  return connection_.Failure(error_number(), mysql_stmt_error(handle_));
}

}  // namespace inlet::mysql
