#include "connectors/jdbc/sink/writers.h"

#include <arrow/record_batch.h>

#include <set>
#include <thread>
#include <utility>

#include "base/memory_budget.h"
#include "connectors/jdbc/sink/keyed_rows.h"
#include "connectors/jdbc/sink/staging.h"
#include "connectors/jdbc/sink/table_writer.h"
#include "runtime/api/abilities/spilling.h"
#include "runtime/api/operator.h"
#include "types/rows.h"

namespace inlet::jdbc {
namespace {

/// Returns the rows as a TableWriter takes them.
Result<BatchPtr> PrepareRows(const Target& target, const std::vector<BatchPtr>& batches) {
  ARROW_ASSIGN_OR_RAISE(BatchPtr rows, ConcatenateRows(batches));
  rows = arrow::RecordBatch::Make(target.schema, rows->num_rows(), rows->columns());
  return target.is_keyed() ? LastRowOfEachKey(rows, target.key_positions) : rows;
}

/// To give up soon at a lock would double appended rows, or repeat all of a query that ends.
Server::Use UseOfDirectWriter(const Target& target) {
  return target.is_keyed() && !target.is_bounded ? Server::Use::kWatchedStatements
                                                 : Server::Use::kStatements;
}

class DirectWriter : public SinkWriter {
 public:
  DirectWriter(std::shared_ptr<const Target> target, const WriteContext& context)
      : target_(std::move(target)),
        dropped_(context.dropped),
        session_(target_->table.server, UseOfDirectWriter(*target_), target_->max_retries) {}

  Status Write(const BatchPtr& batch) override {
    ARROW_ASSIGN_OR_RAISE(const BatchPtr rows, PrepareRows(*target_, {batch}));
    flushed_.rows += batch->num_rows();
    std::set<int64_t> refused;
    const auto refuse = [&](int64_t row, const Status& error) {
      if (!refused.insert(row).second) return Status::OK();  // The transaction is being repeated.
      --flushed_.rows;
      return dropped_->DropBad(*rows, row, error);
    };
    return session_.Run([&](Connection& connection) {
      if (!table_) ARROW_RETURN_NOT_OK(OpenTable(connection));
      return table_->Write(connection, *rows, {.refuse = refuse});
    });
  }

  Result<Json> Flush(const Barrier&) override {
    return flushed_.rows > 0 ? Json(std::exchange(flushed_, {})) : Json();
  }

 private:
  Status OpenTable(Connection& connection) {
    ARROW_ASSIGN_OR_RAISE(const StoredTable stored, target_->table.Describe(connection));
    ARROW_ASSIGN_OR_RAISE(table_, TableWriter::Make(target_->table.dialect(), stored,
                                                    *target_->schema, target_->key));
    return Status::OK();
  }

  const std::shared_ptr<const Target> target_;
  DroppedRows* const dropped_;
  Session session_;
  std::optional<TableWriter> table_;
  Flushed flushed_;
};

class StagingWriter : public SinkWriter, public SupportsSpilling {
 public:
  StagingWriter(std::shared_ptr<const Target> target, const WriteContext& context)
      : target_(std::move(target)),
        staging_(target_->storage, context.attempt),
        memory_(context.memory, MemoryReservation::Kind::kSpillable) {}

  Status Write(const BatchPtr& batch) override {
    if (!flushed_.files.empty()) ARROW_RETURN_NOT_OK(AwaitPublication());
    flushed_.rows += batch->num_rows();
    Hold(batch);
    if (!IsFuller(1)) return SpillExcess();
    // While few keys change again and again, the database gets only their last rows.
    ARROW_ASSIGN_OR_RAISE(const BatchPtr rows, TakeHeld());
    Hold(rows);
    return IsFuller(0.5) ? Stage() : Status::OK();
  }

  Result<Json> Flush(const Barrier&) override {
    if (flushed_.rows == 0) return Json();
    ARROW_RETURN_NOT_OK(Stage());
    ARROW_RETURN_NOT_OK(staging_.Sync());
    last_unpublished_ = flushed_.files.back();
    return Json(std::exchange(flushed_, {}));
  }

  Status SpillExcess() override {
    return memory_.bytes() > memory_.allowance() ? Stage() : Status::OK();
  }

 private:
  /// Slows the job down while the database is still taking the last checkpoint's rows, so that each
  /// checkpoint is not larger than the one before. The wait is short, as the task may be halted.
  Status AwaitPublication() {
    constexpr int kMostPolls = 10;
    for (int polls = 0; polls < kMostPolls && !last_unpublished_.empty(); ++polls) {
      ARROW_ASSIGN_OR_RAISE(const bool is_staged, staging_.Exists(last_unpublished_));
      if (is_staged) {
        std::this_thread::sleep_for(std::chrono::milliseconds(100));
      } else {
        last_unpublished_.clear();
      }
    }
    return Status::OK();
  }

  /// Returns whether the rows in memory are more than this share of a transaction.
  bool IsFuller(double share) const {
    constexpr double kRowsInTransaction = 1 << 17;
    constexpr double kBytesInTransaction = 16 << 20;
    return static_cast<double>(held_rows_) > share * kRowsInTransaction ||
           static_cast<double>(memory_.bytes()) > share * kBytesInTransaction;
  }

  void Hold(const BatchPtr& rows) {
    constexpr int64_t kBytesOfEmptyColumn = 512;
    held_.push_back(rows);
    held_rows_ += rows->num_rows();
    memory_.Resize(memory_.bytes() + SizeOf(*rows) + rows->num_columns() * kBytesOfEmptyColumn);
  }

  Result<BatchPtr> TakeHeld() {
    held_rows_ = 0;
    memory_.Resize(0);
    return PrepareRows(*target_, std::exchange(held_, {}));
  }

  Status Stage() {
    if (held_.empty()) return Status::OK();
    ARROW_ASSIGN_OR_RAISE(const BatchPtr rows, TakeHeld());
    return staging_.Write(*rows).Value(&flushed_.files.emplace_back());
  }

  const std::shared_ptr<const Target> target_;
  const Staging staging_;
  MemoryReservation memory_;
  std::vector<BatchPtr> held_;
  int64_t held_rows_ = 0;
  Flushed flushed_;
  /// This is the last file of the last Flush, until it is seen to be published.
  std::string last_unpublished_;
};

}  // namespace

std::unique_ptr<SinkWriter> MakeDirectWriter(std::shared_ptr<const Target> target,
                                             const WriteContext& context) {
  return std::make_unique<DirectWriter>(std::move(target), context);
}

std::unique_ptr<SinkWriter> MakeStagingWriter(std::shared_ptr<const Target> target,
                                              const WriteContext& context) {
  return std::make_unique<StagingWriter>(std::move(target), context);
}

}  // namespace inlet::jdbc
