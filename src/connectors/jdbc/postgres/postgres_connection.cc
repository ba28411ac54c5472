#include "connectors/jdbc/postgres/postgres_connection.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <fcntl.h>
#include <fmt/ranges.h>
#include <libpq-fe.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <unordered_map>

#include "base/text.h"
#include "connectors/jdbc/postgres/postgres_errors.h"
#include "connectors/jdbc/postgres/postgres_values.h"
#include "runtime/api/transform.h"

namespace inlet::jdbc {
namespace {

using PgResult = std::unique_ptr<PGresult, decltype(&PQclear)>;

/// The library holds at most this many rows of a result at a time.
constexpr int kRowsInChunk = 64;

/// PostgresParameters holds the values of one statement as text.
class PostgresParameters {
 public:
  Status Fill(const arrow::RecordBatch& values) {
    constexpr size_t kNull = SIZE_MAX;
    const arrow::ArrayVector& columns = values.columns();
    text_.clear();
    starts_.clear();
    for (int64_t row = 0; row < values.num_rows(); ++row) {
      for (const ArrayPtr& column : columns) {
        starts_.push_back(column->IsNull(row) ? kNull : text_.size());
        if (starts_.back() == kNull) continue;
        AppendPostgresText(*column, row, &text_);
        // The library would send only what comes before it.
        if (text_.find('\0', starts_.back()) != std::string::npos) {
          return MarkBadRow(Error("PostgreSQL cannot hold the character U+0000 in a text"));
        }
        text_.push_back('\0');
      }
    }
    pointers_.clear();
    for (const size_t start : starts_) {
      pointers_.push_back(start == kNull ? nullptr : text_.data() + start);
    }
    return Status::OK();
  }

  static std::vector<Oid> TypesOf(const arrow::RecordBatch& values) {
    std::vector<Oid> types;
    for (int64_t row = 0; row < values.num_rows(); ++row) {
      for (const ArrayPtr& column : values.columns()) {
        types.push_back(PostgresTypeOf(*column->type()));
      }
    }
    return types;
  }

  int count() const { return static_cast<int>(pointers_.size()); }
  const char* const* pointers() const { return pointers_.data(); }

 private:
  std::string text_;
  std::vector<size_t> starts_;
  std::vector<const char*> pointers_;
};

/// The library never waits by itself here, so that every wait has a limit and can be cancelled.
class PostgresConnection : public Connection {
 public:
  PostgresConnection(const PostgresSettings& settings, const JdbcUrl::Host& host)
      : name_("PostgreSQL at " + host.ToString()), keeps_statements_(settings.keeps_statements) {}

  ~PostgresConnection() override {
    PQfinish(handle_);
    if (socket_ >= 0) close(socket_);
  }

  Status LogIn(const PostgresSettings& settings, const JdbcUrl::Host& host) {
    const std::string port = std::to_string(host.port);
    std::vector<const char*> keywords = {"host", "port"};
    std::vector<const char*> values = {host.name.c_str(), port.c_str()};
    for (const auto& [keyword, value] : settings.keywords) {
      keywords.push_back(keyword.c_str());
      values.push_back(value.c_str());
    }
    keywords.push_back(nullptr);
    values.push_back(nullptr);
    handle_ = PQconnectStartParams(keywords.data(), values.data(), /*expand_dbname=*/0);
    if (handle_ == nullptr) throw std::bad_alloc();
    // Only a verbose message tells the SQLSTATE of a failed login.
    PQsetErrorVerbosity(handle_, PQERRORS_VERBOSE);
    PQsetNoticeProcessor(handle_, [](void*, const char*) {}, nullptr);
    silence_ = settings.connect_timeout;
    for (auto step = PGRES_POLLING_WRITING; step != PGRES_POLLING_OK;
         step = PQconnectPoll(handle_)) {
      if (step == PGRES_POLLING_FAILED || PQstatus(handle_) == CONNECTION_BAD) {
        return ExplainFailedLogin(name_, PQerrorMessage(handle_),
                                  PQconnectionNeedsPassword(handle_) != 0);
      }
      if (!Await(step == PGRES_POLLING_READING ? POLLIN : POLLOUT).ok()) {
        return TransientError("cannot connect to {}: it has not answered for {}", name_,
                              FormatDuration(settings.connect_timeout));
      }
    }
    socket_ = fcntl(PQsocket(handle_), F_DUPFD_CLOEXEC, 0);
    return PQsetnonblocking(handle_, 1) == 0 ? Status::OK() : Lost();
  }

  Status SetUp(const PostgresSettings& settings, Server::Use use) {
    const auto millis = [](Duration time) {
      return std::to_string(std::min<int64_t>(time.count(), INT32_MAX));
    };
    std::map<std::string, std::string> session = settings.session;
    session.insert({{"DateStyle", "ISO"},
                    {"extra_float_digits", "3"},
                    {"bytea_output", "hex"},
                    {"lock_timeout", millis(settings.lock_timeouts.For(use))},
                    {"idle_in_transaction_session_timeout", millis(settings.timeout)}});
    // The server then gives up a long query whose reader has gone.
    if (PQserverVersion(handle_) >= 14'00'00) session["client_connection_check_interval"] = "2s";
    std::vector<std::string> calls;
    std::vector<std::string> values;
    for (const auto& [name, value] : session) {
      values.push_back(value);
      calls.push_back(fmt::format("set_config('{}', ${}, false)", name, values.size()));
    }
    silence_ = settings.timeout;
    ARROW_RETURN_NOT_OK(Query(fmt::format("SELECT {}", fmt::join(calls, ", ")), values));
    if (use == Server::Use::kScan) silence_.reset();
    return Status::OK();
  }

  Status Run(const std::string& sql) override {
    return PQsendQuery(handle_, sql.c_str()) != 0 ? Receive(nullptr) : Lost();
  }

  Status Execute(const std::string& sql, const arrow::RecordBatch& values,
                 const RowVisitor& visit) override {
    met_duplicate_ = false;
    ARROW_RETURN_NOT_OK(values_.Fill(values));
    int sent = 0;
    if (keeps_statements_) {
      ARROW_ASSIGN_OR_RAISE(const std::string name, Prepare(sql, values));
      sent = PQsendQueryPrepared(handle_, name.c_str(), values_.count(), values_.pointers(),
                                 nullptr, nullptr, 0);
    } else {
      sent = PQsendQueryParams(handle_, sql.c_str(), values_.count(),
                               PostgresParameters::TypesOf(values).data(), values_.pointers(),
                               nullptr, nullptr, 0);
    }
    if (sent == 0) return Lost();
    if (visit) PQsetChunkedRowsMode(handle_, kRowsInChunk);
    return Receive(visit);
  }

  bool met_duplicate() const override { return met_duplicate_; }
  void Cancel() override { shutdown(socket_, SHUT_RDWR); }

 private:
  Result<std::string> Prepare(const std::string& sql, const arrow::RecordBatch& values) {
    if (const auto found = statements_.find(sql); found != statements_.end()) return found->second;
    std::string name = fmt::format("inlet_{}", statements_.size());
    if (PQsendPrepare(handle_, name.c_str(), sql.c_str(), values_.count(),
                      PostgresParameters::TypesOf(values).data()) == 0) {
      return Lost();
    }
    ARROW_RETURN_NOT_OK(Receive(nullptr));
    return statements_[sql] = std::move(name);
  }

  /// Sends what is left of a request, and takes all of its answer.
  Status Receive(const RowVisitor& visit) {
    Status outcome;
    while (true) {
      // A server that ends the session says why first.
      if (const Status ready = AwaitResult(); !ready.ok()) {
        return outcome.ok() ? ready : MarkTransient(outcome);
      }
      const PgResult result(PQgetResult(handle_), PQclear);
      if (!result) return outcome;
      if (PQresultStatus(result.get()) == PGRES_FATAL_ERROR) {
        if (outcome.ok()) outcome = Failure(*result);
      } else if (visit) {
        ARROW_RETURN_NOT_OK(Visit(*result, visit));
      }
    }
  }

  Status AwaitResult() {
    while (PQisBusy(handle_) != 0) {
      const int unsent = PQflush(handle_);
      if (unsent < 0) return Lost();
      ARROW_RETURN_NOT_OK(Await(unsent > 0 ? POLLIN | POLLOUT : POLLIN));
      if (PQconsumeInput(handle_) == 0) return Lost();
    }
    return Status::OK();
  }

  Status Await(short events) {
    pollfd socket{.fd = PQsocket(handle_), .events = events};
    if (socket.fd < 0) return Lost();
    const int millis =
        silence_ ? static_cast<int>(std::min<int64_t>(silence_->count(), INT32_MAX)) : -1;
    int ready = 0;
    do {
      ready = poll(&socket, 1, millis);
    } while (ready < 0 && errno == EINTR);
    return ready > 0 ? Status::OK() : SilenceError(name_, Duration(millis));
  }

  static Status Visit(const PGresult& result, const RowVisitor& visit) {
    std::vector<std::string_view> values(PQnfields(&result));
    for (int row = 0; row < PQntuples(&result); ++row) {
      for (int column = 0; column < std::ssize(values); ++column) {
        values[column] = PQgetisnull(&result, row, column) != 0
                             ? std::string_view()
                             : std::string_view(PQgetvalue(&result, row, column),
                                                PQgetlength(&result, row, column));
      }
      ARROW_RETURN_NOT_OK(visit(values));
    }
    return Status::OK();
  }

  Status Failure(const PGresult& result) {
    const auto field = [&](int code) {
      const char* text = PQresultErrorField(&result, code);
      return std::string_view(text != nullptr ? text : "");
    };
    if (field(PG_DIAG_SQLSTATE).empty()) return Lost();
    // The second is for an exclusion constraint.
    met_duplicate_ = field(PG_DIAG_SQLSTATE) == "23505" || field(PG_DIAG_SQLSTATE) == "23P01";
    return ExplainFailedStatement(name_, {.state = field(PG_DIAG_SQLSTATE),
                                          .message = field(PG_DIAG_MESSAGE_PRIMARY),
                                          .detail = field(PG_DIAG_MESSAGE_DETAIL),
                                          .function = field(PG_DIAG_SOURCE_FUNCTION)});
  }

  Status Lost() const {
    return TransientError("{}: {}", name_,
                          Excerpt(SplitText(PQerrorMessage(handle_), '\n')[0], 600));
  }

  const std::string name_;
  const bool keeps_statements_;
  PGconn* handle_ = nullptr;
  /// This is a duplicate, which stays open when the library closes its own.
  int socket_ = -1;
  /// A server that sends nothing for this long is taken to be lost.
  std::optional<Duration> silence_;
  /// Each prepared statement's name is kept by its text.
  std::unordered_map<std::string, std::string> statements_;
  PostgresParameters values_;
  bool met_duplicate_ = false;
};

}  // namespace

Result<std::unique_ptr<Connection>> ConnectToPostgres(const PostgresSettings& settings,
                                                      const JdbcUrl::Host& host, Server::Use use) {
  auto connection = std::make_unique<PostgresConnection>(settings, host);
  ARROW_RETURN_NOT_OK(connection->LogIn(settings, host));
  ARROW_RETURN_NOT_OK(connection->SetUp(settings, use));
  return connection;
}

}  // namespace inlet::jdbc
