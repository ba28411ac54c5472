#include "connectors/jdbc/postgres/postgres_errors.h"

#include <algorithm>

#include "base/text.h"
#include "runtime/api/transform.h"

namespace inlet::jdbc {
namespace {

bool IsInClass(std::string_view state, std::initializer_list<std::string_view> classes) {
  return std::ranges::any_of(classes, [&](auto each) { return state.starts_with(each); });
}

/// These are a lost connection, a read-only server after a failover, a deadlock, a lack of
/// resources, a lock that was waited for too long, a shutdown, and a fault of the system.
bool MayPassInPostgres(std::string_view state) {
  return IsInClass(state, {"08", "25006", "25P03", "40", "53", "55P03", "57", "58"});
}

/// Returns the first line of libpq's message, without the address that it begins with.
std::string_view ReasonOfFailedLogin(std::string_view message) {
  constexpr std::string_view kEndOfAddress = " failed: ";
  message = message.substr(0, message.find('\n'));
  const size_t end = message.find(kEndOfAddress);
  const bool has_address = message.starts_with("connection to server") && end != message.npos;
  return has_address ? message.substr(end + kEndOfAddress.size()) : message;
}

}  // namespace

Status ExplainFailedStatement(const std::string& server_name, const PostgresError& error) {
  const Status failure =
      Error("{}: {}{}{} (error {})", server_name, Excerpt(error.message, 600),
            error.detail.empty() ? "" : ": ", Excerpt(error.detail, 300), error.state);
  // A prepared statement does not outlast a change of a column's type, but a new session works.
  if (MayPassInPostgres(error.state) || error.function == "RevalidateCachedQuery") {
    return MarkTransient(failure);
  }
  // Besides values and constraints, these are a key that a statement meets twice, a view's check,
  // a value too large for an index, and a trigger's RAISE or ASSERT, which may have any code.
  const bool is_fault_of_value =
      IsInClass(error.state, {"22", "23", "21000", "44", "54000", "P0001", "P0004"}) ||
      error.function == "exec_stmt_raise";
  return is_fault_of_value ? MarkBadRow(failure) : failure;
}

Status ExplainFailedLogin(const std::string& server_name, std::string_view message,
                          bool lacks_password) {
  std::string_view reason = ReasonOfFailedLogin(message);
  // The server's own words come as `FATAL:  28P01: text`.
  std::string_view state;
  if (const size_t colon = reason.find(":  "); colon != reason.npos && reason.size() > colon + 10) {
    state = reason.substr(colon + 3, 5);
    reason.remove_prefix(colon + 10);
  }
  const Status failure = Error("cannot connect to {}: {}", server_name, Excerpt(reason, 600));
  if (lacks_password || IsInClass(state, {"28"})) {
    return Error("{}; check 'username' and 'password', and whether the server requires TLS",
                 failure.message());
  }
  if (!state.empty()) return MayPassInPostgres(state) ? MarkTransient(failure) : failure;
  const auto mentions = [&](std::string_view words) { return reason.find(words) != reason.npos; };
  if (mentions("certificate") || mentions("does not support SSL") || mentions("private key") ||
      mentions("channel binding")) {
    return Error("{}; see the URL's sslmode and sslrootcert", failure.message());
  }
  return MarkTransient(failure);
}

}  // namespace inlet::jdbc
