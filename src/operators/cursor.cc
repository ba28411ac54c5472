#include "operators/cursor.h"

#include <arrow/api.h>

#include <algorithm>
#include <limits>

#include "operators/rows.h"
#include "runtime/bad_rows.h"

namespace inlet {
namespace {

class CollectingCursor : public Cursor {
 public:
  CollectingCursor(std::unique_ptr<Cursor> input, std::unique_ptr<Collector> collector,
                   int64_t batch_rows)
      : input_(std::move(input)), collector_(std::move(collector)), batch_rows_(batch_rows) {}

  Result<BatchPtr> Next() override {
    if (input_ && !input_->done()) {
      ARROW_ASSIGN_OR_RAISE(const BatchPtr batch, input_->Next());
      if (batch) ARROW_RETURN_NOT_OK(collector_->Add(batch));
      return nullptr;
    }
    if (input_) {
      input_.reset();
      ARROW_ASSIGN_OR_RAISE(result_, collector_->Finish());
      collector_.reset();
      return nullptr;
    }
    BatchPtr slice = result_->Slice(given_, batch_rows_);
    given_ += slice->num_rows();
    return slice;
  }

  bool done() const override { return !input_ && (!result_ || given_ == result_->num_rows()); }

 private:
  std::unique_ptr<Cursor> input_;
  std::unique_ptr<Collector> collector_;
  int64_t batch_rows_;
  BatchPtr result_;
  int64_t given_ = 0;
};

class WholeCollector : public Collector {
 public:
  explicit WholeCollector(std::function<Result<BatchPtr>(const BatchPtr&)> transform)
      : transform_(std::move(transform)) {}

  Status Add(const BatchPtr& batch) override {
    batches_.push_back(batch);
    return Status::OK();
  }

  Result<BatchPtr> Finish() override {
    if (batches_.empty()) return nullptr;
    ARROW_ASSIGN_OR_RAISE(const BatchPtr whole, ConcatenateRows(batches_));
    batches_.clear();
    return transform_(whole);
  }

 private:
  std::function<Result<BatchPtr>(const BatchPtr&)> transform_;
  std::vector<BatchPtr> batches_;
};

class ValuesCursor : public Cursor {
 public:
  ValuesCursor(std::vector<Expressions> rows, int64_t batch_rows)
      : rows_(std::move(rows)), batch_rows_(batch_rows) {}

  Result<BatchPtr> Next() override {
    const BatchPtr one_row = MakeBatch(1, {});
    std::vector<BatchPtr> batches;
    while (!done() && std::ssize(batches) < batch_rows_) {
      arrow::ArrayVector values;
      for (const ExpressionPtr& cell : rows_[next_++]) {
        ARROW_ASSIGN_OR_RAISE(values.emplace_back(), cell->Evaluate(*one_row));
      }
      batches.push_back(MakeBatch(1, std::move(values)));
    }
    return ConcatenateRows(batches);
  }

  bool done() const override { return next_ == rows_.size(); }

 private:
  std::vector<Expressions> rows_;
  int64_t batch_rows_;
  size_t next_ = 0;
};

class ChainCursor : public Cursor {
 public:
  ChainCursor(std::unique_ptr<Cursor> input, TransformChain chain, CursorContext& context)
      : input_(std::move(input)), chain_(std::move(chain)), context_(context) {}

  void Append(const TransformChain& more) { chain_.insert(chain_.end(), more.begin(), more.end()); }

  Result<BatchPtr> Next() override {
    ARROW_ASSIGN_OR_RAISE(const BatchPtr batch, input_->Next());
    if (!batch) return nullptr;
    std::vector<BatchPtr> results;
    const auto accept = [&](const BatchPtr& result, int64_t) {
      results.push_back(result);
      return Status::OK();
    };
    ARROW_RETURN_NOT_OK(IsolateBadRows(
        batch,
        {.compute = [&](const BatchPtr& rows) { return ApplyChain(chain_, rows); },
         .accept = accept,
         .reject = [&](int64_t row, const Status& error) { return Reject(*batch, row, error); }}));
    if (results.size() > 1) return ConcatenateRows(results);
    return results.empty() ? nullptr : results.front();
  }

  bool done() const override { return input_->done(); }

 private:
  Status Reject(const arrow::RecordBatch& rows, int64_t row, const Status& error) {
    ARROW_ASSIGN_OR_RAISE(std::optional<RejectedRecord> record, input_->Trace(row));
    if (!record && !context_.read.keeps_records) return error;
    if (!record) record = {.origin = "query", .offset = kUnknownOffset};
    if (record->bytes.empty()) {
      ARROW_ASSIGN_OR_RAISE(record->bytes, RowAsRecord(rows, row));
    }
    record->error = error.message();
    if (!context_.read.keeps_records) return Error("bad record: {}", DescribeRejected(*record));
    context_.skipped.rejected.push_back(std::move(*record));
    return Status::OK();
  }

  std::unique_ptr<Cursor> input_;
  TransformChain chain_;
  CursorContext& context_;
};

class ConcatenatingCursor : public Cursor {
 public:
  ConcatenatingCursor(std::vector<BoundedQuery> inputs, CursorContext& context)
      : inputs_(std::move(inputs)), context_(context) {}

  Result<BatchPtr> Next() override {
    if (!current_) {
      ARROW_ASSIGN_OR_RAISE(current_, inputs_[finished_](context_));
    }
    if (!current_->done()) return current_->Next();
    current_.reset();
    ++finished_;
    return nullptr;
  }

  bool done() const override { return finished_ == inputs_.size(); }

 private:
  std::vector<BoundedQuery> inputs_;
  CursorContext& context_;
  std::unique_ptr<Cursor> current_;
  size_t finished_ = 0;
};

class LimitCursor : public Cursor {
 public:
  LimitCursor(std::unique_ptr<Cursor> input, int64_t offset, int64_t limit)
      : input_(std::move(input)), to_skip_(offset), to_give_(limit) {}

  Result<BatchPtr> Next() override {
    ARROW_ASSIGN_OR_RAISE(const BatchPtr batch, input_->Next());
    if (!batch) return nullptr;
    const int64_t skipped = std::min(to_skip_, batch->num_rows());
    const int64_t given = std::min(to_give_, batch->num_rows() - skipped);
    to_skip_ -= skipped;
    to_give_ -= given;
    return given > 0 ? batch->Slice(skipped, given) : nullptr;
  }

  bool done() const override { return to_give_ == 0 || input_->done(); }

 private:
  std::unique_ptr<Cursor> input_;
  int64_t to_skip_;
  int64_t to_give_;
};

}  // namespace

BoundedQuery Collect(BoundedQuery input, std::function<std::unique_ptr<Collector>()> make) {
  return [input = std::move(input),
          make = std::move(make)](CursorContext& context) -> Result<std::unique_ptr<Cursor>> {
    ARROW_ASSIGN_OR_RAISE(auto cursor, input(context));
    return std::make_unique<CollectingCursor>(std::move(cursor), make(), context.read.batch_rows);
  };
}

BoundedQuery TransformWhole(BoundedQuery input,
                            std::function<Result<BatchPtr>(const BatchPtr&)> transform) {
  return Collect(std::move(input), [transform = std::move(transform)] {
    return std::make_unique<WholeCollector>(transform);
  });
}

BoundedQuery ReadValues(std::vector<Expressions> rows) {
  return [rows = std::move(rows)](CursorContext& context) -> Result<std::unique_ptr<Cursor>> {
    return std::make_unique<ValuesCursor>(rows, context.read.batch_rows);
  };
}

BoundedQuery ChainQuery(BoundedQuery input, TransformChain chain) {
  if (chain.empty()) return input;
  return [input = std::move(input),
          chain = std::move(chain)](CursorContext& context) -> Result<std::unique_ptr<Cursor>> {
    ARROW_ASSIGN_OR_RAISE(auto cursor, input(context));
    // As one chain, the steps can trace a bad row back to its source.
    auto* earlier = dynamic_cast<ChainCursor*>(cursor.get());
    if (earlier == nullptr) return std::make_unique<ChainCursor>(std::move(cursor), chain, context);
    earlier->Append(chain);
    return cursor;
  };
}

BoundedQuery ConcatenateQueries(std::vector<BoundedQuery> inputs) {
  if (inputs.size() == 1) return std::move(inputs.front());
  return [inputs = std::move(inputs)](CursorContext& context) -> Result<std::unique_ptr<Cursor>> {
    return std::make_unique<ConcatenatingCursor>(inputs, context);
  };
}

BoundedQuery LimitRows(BoundedQuery input, int64_t offset, std::optional<int64_t> limit) {
  return [input = std::move(input), offset,
          limit](CursorContext& context) -> Result<std::unique_ptr<Cursor>> {
    ARROW_ASSIGN_OR_RAISE(auto cursor, input(context));
    return std::make_unique<LimitCursor>(std::move(cursor), offset,
                                         limit.value_or(std::numeric_limits<int64_t>::max()));
  };
}

}  // namespace inlet
