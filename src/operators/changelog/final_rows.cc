#include "operators/changelog/final_rows.h"

#include <arrow/api.h>

#include <algorithm>

#include "base/memory_budget.h"
#include "operators/changelog/keep_last.h"
#include "types/row_store.h"
#include "types/rows.h"

namespace inlet {
namespace {

constexpr int64_t kLeastRemovedRowsToDiscard = 64 * 1024;

/// A change log holds the rows of a change stream, and then gives those that still stand.
class ChangeLog {
 public:
  ChangeLog(std::vector<int> key, bool unique) : key_(std::move(key)), keep_last_(unique) {}

  Status Add(const BatchPtr& values, std::span<const RowKind> kinds) {
    ARROW_ASSIGN_OR_RAISE(const auto slots,
                          keys_.Add(ColumnsAt(*values, key_), values->num_rows()));
    keep_last_.Apply(slots, kinds);
    return rows_.Add(values);
  }

  /// Returns the next standing rows, or null after the last. Nothing may be added after this.
  Result<BatchPtr> Next(int64_t most) {
    ARROW_RETURN_NOT_OK(rows_.Finish());
    RowNumbers standing;
    for (; next_ < rows_.size() && std::ssize(standing) < most; ++next_) {
      if (keep_last_.stands(next_)) standing.push_back(next_);
    }
    return standing.empty() ? BatchPtr() : rows_.Gather(standing);
  }

  bool is_mostly_removed() const {
    const int64_t standing = keep_last_.standing_rows();
    return rows_.size() - standing >= std::max(standing, kLeastRemovedRowsToDiscard);
  }

  int64_t memory_bytes() const {
    return rows_.memory_bytes() + keys_.memory_bytes() + keep_last_.memory_bytes();
  }

 private:
  std::vector<int> key_;
  RowStore rows_;
  KeyTable keys_;
  KeepLast keep_last_;
  int64_t next_ = 0;
};

class FinalRowsOperator : public Operator {
 public:
  FinalRowsOperator(std::vector<int> key, bool unique, const OperatorContext& context)
      : key_(std::move(key)),
        unique_(unique),
        batch_rows_(context.batch_rows),
        memory_(context.memory, MemoryReservation::Kind::kPinned) {}

  Status Push(int /*input*/, const BatchPtr& changes) override {
    ARROW_ASSIGN_OR_RAISE(const BatchPtr values, changes->RemoveColumn(changes->num_columns() - 1));
    ARROW_RETURN_NOT_OK(log_.Add(values, RowKindsOf(*changes)));
    if (log_.is_mostly_removed()) ARROW_RETURN_NOT_OK(DiscardRemovedRows());
    memory_.Resize(log_.memory_bytes());
    return Status::OK();
  }

  Status OnEndOfInput(int /*input*/) override {
    has_ended_ = true;
    return Status::OK();
  }

  Result<BatchPtr> Pull() override { return has_ended_ ? log_.Next(batch_rows_) : BatchPtr(); }

 private:
  Status DiscardRemovedRows() {
    ChangeLog old = std::exchange(log_, ChangeLog(key_, unique_));
    const std::vector inserts(RowStore::kChunkRows, RowKind::kInsert);
    while (true) {
      ARROW_ASSIGN_OR_RAISE(const BatchPtr standing, old.Next(RowStore::kChunkRows));
      if (!standing) return Status::OK();
      ARROW_RETURN_NOT_OK(log_.Add(standing, std::span(inserts).first(standing->num_rows())));
    }
  }

  std::vector<int> key_;
  bool unique_;
  int64_t batch_rows_;
  MemoryReservation memory_;
  ChangeLog log_{key_, unique_};
  bool has_ended_ = false;
};

}  // namespace

OperatorFactory MakeFinalRows(std::vector<int> key, bool unique) {
  return [key = std::move(key), unique](const OperatorContext& context) {
    return std::make_unique<FinalRowsOperator>(key, unique, context);
  };
}

}  // namespace inlet
