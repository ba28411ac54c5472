#include "connectors/jdbc/mysql/mysql_connection.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "base/text.h"
#include "connectors/jdbc/mysql/mysql_dialect.h"
#include "formats/rows/row_encoder.h"
#include "mysql/client/prepared_statement.h"
#include "runtime/api/transform.h"
#include "types/number_text.h"
#include "types/time_text.h"

namespace inlet::jdbc {
namespace {

using mysql::Parameter;

/// The most seconds that the server takes for any of its timeouts.
constexpr int64_t kMysqlForever = 2'000'000;

bool IsFaultOfValue(int error, std::string_view state) {
  constexpr int kErrors[] = {
      // A value is NULL, too long, out of range or malformed.
      1048, 1118, 1263, 1264, 1265, 1292, 1300, 1365, 1366, 1367, 1406, 1411, 1416, 1441, 1525,
      1690, 3140, 3141, 3146, 3156, 3157, 3751, 3752, 3854, 3903, 3904, 3906, 3907, 3988,
      // A unique or foreign key, a check, a view, a trigger or the partitioning refuses the row.
      1062, 1216, 1217, 1369, 1451, 1452, 1526, 1586, 1644, 1761, 1762, 3819, 4025};
  // A trigger's SIGNAL chooses its own number.
  return std::ranges::count(kErrors, error) > 0 || state.starts_with("22") ||
         state.starts_with("23") || state.starts_with("45");
}

/// A failover leaves the old server read-only, and a group of servers may undo a commit.
bool IsSignOfFailover(int error) {
  return error == 1290 || error == 1792 || error == 1836 || error == 3101;
}

/// A parameter list holds the values of one statement, and the text that some of them are sent as.
class ParameterList {
 public:
  explicit ParameterList(const MysqlSettings& settings) : settings_(settings) {}

  Status Fill(const arrow::RecordBatch& values) {
    width_ = values.num_columns();
    parameters_.assign(values.num_rows() * width_, {});
    texts_.resize(std::max<size_t>(texts_.size(), width_));
    for (column_ = 0; column_ < width_; ++column_) {
      ARROW_RETURN_NOT_OK(FillColumn(*values.column(column_)));
    }
    return Status::OK();
  }

  std::span<const Parameter> parameters() const { return parameters_; }

  /// Returns at least the size of the packet that carries the values.
  int64_t packet_bytes() const {
    constexpr int64_t kBytesOfTypeAndLength = 12;
    int64_t bytes = 0;
    for (const Parameter& each : parameters_)
      bytes += kBytesOfTypeAndLength + std::ssize(each.bytes);
    return bytes + kBytesOfTypeAndLength;
  }

 private:
  using Kind = Parameter::Kind;

  Status FillColumn(const arrow::Array& values) {
    switch (values.type_id()) {
      case arrow::Type::BOOL:
        return Set(values, Kind::kInt8, [&](int64_t row) {
          return std::string_view(
              static_cast<const arrow::BooleanArray&>(values).Value(row) ? "\1" : "\0", 1);
        });
      case arrow::Type::INT8:
        return SetNumbers<int8_t>(values, Kind::kInt8);
      case arrow::Type::INT16:
        return SetNumbers<int16_t>(values, Kind::kInt16);
      case arrow::Type::INT32:
        return SetNumbers<int32_t>(values, Kind::kInt32);
      case arrow::Type::INT64:
        return SetNumbers<int64_t>(values, Kind::kInt64);
      case arrow::Type::FLOAT:
        return SetNumbers<float>(values, Kind::kFloat);
      case arrow::Type::DOUBLE:
        return SetNumbers<double>(values, Kind::kDouble);
      case arrow::Type::STRING:
      case arrow::Type::BINARY:
        return Set(values, values.type_id() == arrow::Type::STRING ? Kind::kText : Kind::kBytes,
                   [&](int64_t row) {
                     return static_cast<const arrow::BinaryArray&>(values).GetView(row);
                   });
      case arrow::Type::DECIMAL128:
        return SetTexts<Int128>(values, Kind::kDecimal, [&](Int128 value, std::string* out) {
          AppendDecimal(value, static_cast<const arrow::DecimalType&>(*values.type()).scale(), out);
        });
      case arrow::Type::DATE32:
        return SetTexts<int32_t>(values, Kind::kText, AppendDate);
      case arrow::Type::TIME32:
        return SetTexts<int32_t>(values, Kind::kText, [](int32_t millis, std::string* out) {
          AppendTime(millis / 1'000, millis % 1'000 * 1'000'000, millis % 1'000 == 0 ? 0 : 3, out);
        });
      case arrow::Type::TIMESTAMP:
        return SetTexts<int64_t>(values, Kind::kText, [&](int64_t micros, std::string* out) {
          const EpochTime time = InServerZone(EpochTime::FromTicks(micros, 1'000'000));
          AppendTimestamp(time, time.nanos == 0 ? 0 : time.nanos % 1'000'000 == 0 ? 3 : 6, out);
        });
      default:
        return Error("MySQL takes no value of type {}", values.type()->ToString());
    }
  }

  EpochTime InServerZone(EpochTime time) const {
    if (!settings_.server_zone) return time;
    time = time.PlusSeconds(-settings_.local_zone.LaterOffsetAtLocal(time.seconds));
    return time.PlusSeconds(settings_.server_zone->OffsetAtInstant(time.seconds));
  }

  template <typename BytesAt>
  Status Set(const arrow::Array& values, Kind kind, const BytesAt& bytes_at) {
    for (int64_t row = 0; row < values.length(); ++row) {
      if (values.IsValid(row)) parameters_[row * width_ + column_] = {kind, bytes_at(row)};
    }
    return Status::OK();
  }

  template <typename T>
  Status SetNumbers(const arrow::Array& values, Kind kind) {
    const T* numbers = values.data()->GetValues<T>(1);
    if constexpr (std::is_floating_point_v<T>) {
      for (int64_t row = 0; row < values.length(); ++row) {
        if (values.IsNull(row) || std::isfinite(numbers[row])) continue;
        return MarkBadRow(Error("MySQL cannot hold the number {}", numbers[row]));
      }
    }
    return Set(values, kind, [&](int64_t row) {
      return std::string_view(reinterpret_cast<const char*>(numbers + row), sizeof(T));
    });
  }

  template <typename T, typename Append>
  Status SetTexts(const arrow::Array& values, Kind kind, const Append& append) {
    constexpr size_t kLongestText = 48;
    std::string& text = texts_[column_];
    text.clear();
    text.reserve(values.length() * kLongestText);  // The parameters point into it.
    return Set(values, kind, [&](int64_t row) {
      const size_t start = text.size();
      append(ValueAt<T>(values, row), &text);
      return std::string_view(text).substr(start);
    });
  }

  const MysqlSettings& settings_;
  std::vector<Parameter> parameters_;
  std::vector<std::string> texts_;
  int width_ = 0;
  int column_ = 0;
};

class MysqlConnection : public Connection {
 public:
  MysqlConnection(MysqlSettings settings, std::unique_ptr<mysql::Connection> connection)
      : settings_(std::move(settings)), connection_(std::move(connection)), values_(settings_) {}

  // The library would end each statement with a packet, which a server that hangs need not take.
  ~MysqlConnection() override {
    if (has_failed_) connection_->Cancel();
  }

  Status SetUp(Server::Use use) {
    const auto seconds = [](Duration time) {
      return std::min(std::chrono::ceil<std::chrono::seconds>(time).count(), kMysqlForever);
    };
    ARROW_RETURN_NOT_OK(Run(fmt::format(
        "SET autocommit = 1, completion_type = 0, sql_select_limit = 18446744073709551615, "
        "sql_big_selects = 1, wait_timeout = {0}, net_write_timeout = {1}, "
        "lock_wait_timeout = {2}, innodb_lock_wait_timeout = {2}{3}",
        seconds(settings_.timeout), kMysqlForever, seconds(settings_.lock_timeouts.For(use)),
        settings_.is_strict
            ? ", sql_mode = CONCAT_WS(',', NULLIF(@@sql_mode, ''), 'STRICT_ALL_TABLES')"
            : "")));
    if (use == Server::Use::kScan) {
      ARROW_RETURN_NOT_OK(
          Run("SET wait_timeout = DEFAULT /*!50708 , max_execution_time = 0 */"
              "/*M!100101 , max_statement_time = 0 */"));
    }
    ARROW_ASSIGN_OR_RAISE(const std::string limit,
                          connection_->QueryValue("SELECT @@max_allowed_packet"));
    max_packet_bytes_ = ParseInteger(limit).value_or(INT64_MAX);
    return Status::OK();
  }

  Status Run(const std::string& sql) override {
    const auto start = std::chrono::steady_clock::now();
    const Status outcome = connection_->Query(sql).status();
    return Explain(outcome, *connection_, start);
  }

  Status Execute(const std::string& sql, const arrow::RecordBatch& values,
                 const RowVisitor& visit) override {
    met_duplicate_ = false;
    ARROW_RETURN_NOT_OK(values_.Fill(values));
    // The server would end the session instead of saying so.
    if (values_.packet_bytes() > max_packet_bytes_) {
      return MarkBadRow(Error("the row takes {}, and the max_allowed_packet of {} is {}",
                              FormatBytes(values_.packet_bytes()), settings_.endpoint.ToString(),
                              FormatBytes(max_packet_bytes_)));
    }
    const auto start = std::chrono::steady_clock::now();
    auto found = statements_.find(sql);
    if (found == statements_.end()) {
      ARROW_ASSIGN_OR_RAISE(auto statement, mysql::PreparedStatement::Make(*connection_));
      const Status prepared = statement->Prepare(sql);
      ARROW_RETURN_NOT_OK(Explain(prepared, *statement, start));
      found = statements_.emplace(sql, std::move(statement)).first;
    }
    const Status outcome = found->second->Execute(values_.parameters(), visit);
    if (!outcome.ok() && IsKeyGuardError(sql, found->second->error_number())) {
      met_duplicate_ = true;
      return MarkBadRow(Error("{}: Duplicate entry in a unique index other than the key",
                              settings_.endpoint.ToString()));
    }
    return Explain(outcome, *found->second, start);
  }

  bool met_duplicate() const override { return met_duplicate_; }
  void Cancel() override { connection_->Cancel(); }

 private:
  template <typename Handle>
  Status Explain(const Status& outcome, const Handle& handle,
                 std::chrono::steady_clock::time_point start) {
    constexpr int kServerLost = 2013;
    if (outcome.ok()) return outcome;
    const int error = handle.error_number();
    met_duplicate_ = error == 1062 || error == 1586;
    if (IsFaultOfValue(error, handle.sql_state()))
      return MarkBadRow(Error("{}", outcome.message()));
    has_failed_ = true;
    if (IsSignOfFailover(error)) return MarkTransient(outcome);
    // The library reports its own timeout as a lost connection.
    const auto waited = std::chrono::steady_clock::now() - start;
    const bool is_silent = error == kServerLost && waited >= settings_.timeout &&
                           waited < settings_.timeout + std::chrono::seconds(2);
    return is_silent ? SilenceError(settings_.endpoint.ToString(), settings_.timeout) : outcome;
  }

  const MysqlSettings settings_;
  const std::unique_ptr<mysql::Connection> connection_;
  std::unordered_map<std::string, std::unique_ptr<mysql::PreparedStatement>> statements_;
  ParameterList values_;
  int64_t max_packet_bytes_ = INT64_MAX;
  bool has_failed_ = false;
  bool met_duplicate_ = false;
};

}  // namespace

Result<std::unique_ptr<Connection>> ConnectToMysql(const MysqlSettings& settings, Server::Use use) {
  const Duration silence =
      use == Server::Use::kScan ? std::chrono::seconds(kMysqlForever) : settings.timeout;
  ARROW_ASSIGN_OR_RAISE(auto session, mysql::Connection::LogIn(settings.endpoint, silence));
  auto connection = std::make_unique<MysqlConnection>(settings, std::move(session));
  ARROW_RETURN_NOT_OK(connection->SetUp(use));
  return connection;
}

}  // namespace inlet::jdbc
