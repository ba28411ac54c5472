#include "connectors/jdbc/source/query_thread.h"

#include <utility>

#include "base/exceptions.h"
#include "runtime/api/dead_letters.h"

namespace inlet::jdbc {

QueryThread::QueryThread(const Scan& scan, ScanRange range, int64_t batch_rows)
    : scan_(scan), range_(std::move(range)), batch_rows_(batch_rows), thread_([this] {
        Status outcome = CatchExceptions([this] { return Run(); });
        const MutexLock lock(mutex_);
        outcome_ = std::move(outcome);
        changed_.notify_all();
      }) {}

QueryThread::~QueryThread() {
  const MutexLock lock(mutex_);
  is_stopping_ = true;
  if (connection_ && !outcome_) connection_->Cancel();
  changed_.notify_all();
}

Result<std::optional<DecodedBatch>> QueryThread::Next(Duration timeout) {
  MutexLock lock(mutex_);
  changed_.wait_for(lock, timeout, [this]() REQUIRES(mutex_) { return batch_ || outcome_; });
  if (batch_) {
    waiting_since_.reset();
    changed_.notify_all();
    return std::exchange(batch_, std::nullopt);
  }
  if (outcome_) {
    ARROW_RETURN_NOT_OK(*outcome_);
    has_ended_ = true;
    return std::nullopt;
  }
  lock.unlock();
  ARROW_RETURN_NOT_OK(CheckServer());
  return std::nullopt;
}

Status QueryThread::CheckServer() {
  const auto now = std::chrono::steady_clock::now();
  if (!waiting_since_) waiting_since_ = now;
  if (now - *waiting_since_ < scan_.table.timeout) return Status::OK();
  waiting_since_.reset();
  return scan_.table.server->Connect(Server::Use::kStatements).status();
}

Status QueryThread::Run() {
  ARROW_ASSIGN_OR_RAISE(auto connection, scan_.table.server->Connect(Server::Use::kScan));
  Connection& used = *connection;
  {
    const MutexLock lock(mutex_);
    if (is_stopping_) return Status::OK();
    connection_ = std::move(connection);
  }
  return Decode(used);
}

Status QueryThread::Decode(Connection& connection) {
  const JdbcTable& table = scan_.table;
  ARROW_ASSIGN_OR_RAISE(const StoredTable stored, table.Describe(connection));
  ARROW_ASSIGN_OR_RAISE(const ScanQuery query, MakeScanQuery(scan_, stored, range_));
  ARROW_ASSIGN_OR_RAISE(std::vector<StoredColumn> columns, stored.FindColumns(scan_.columns));
  RowDecoder decoder(table, scan_.columns, std::move(columns));
  std::vector<RejectedRecord> rejected;
  ARROW_RETURN_NOT_OK(connection.Execute(query.sql, *query.values, [&](RawRow row) {
    if (const Status added = decoder.Append(row); !added.ok()) {
      rejected.push_back({.bytes = decoder.Quote(row),
                          .error = added.message(),
                          .origin = table.database + "." + table.name,
                          .offset = kUnknownOffset});
    }
    const bool is_full =
        decoder.rows() + std::ssize(rejected) >= batch_rows_ || decoder.bytes() >= kBatchBytes;
    return is_full ? HandOver(decoder, rejected) : Status::OK();
  }));
  return decoder.rows() > 0 || !rejected.empty() ? HandOver(decoder, rejected) : Status::OK();
}

Status QueryThread::HandOver(RowDecoder& decoder, std::vector<RejectedRecord>& rejected) {
  ARROW_ASSIGN_OR_RAISE(BatchPtr rows, decoder.Finish());
  MutexLock lock(mutex_);
  changed_.wait(lock, [this]() REQUIRES(mutex_) { return !batch_ || is_stopping_; });
  if (is_stopping_) return Status::Cancelled("the scan was stopped");
  batch_ = {.rows = std::move(rows), .rejected = std::exchange(rejected, {})};
  changed_.notify_all();
  return Status::OK();
}

}  // namespace inlet::jdbc
