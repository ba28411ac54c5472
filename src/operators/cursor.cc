#include "operators/cursor.h"

#include <arrow/api.h>

#include <algorithm>

#include "operators/changelog/final_rows.h"
#include "operators/sort/limit.h"
#include "operators/stateless/values.h"
#include "runtime/bad_rows.h"
#include "types/rows.h"

namespace inlet {
namespace {

class OperatorCursor : public Cursor {
 public:
  OperatorCursor(std::unique_ptr<Operator> step, std::vector<std::unique_ptr<Cursor>> inputs)
      : step_(std::move(step)), inputs_(std::move(inputs)) {}

  Result<BatchPtr> Next() override {
    ARROW_ASSIGN_OR_RAISE(BatchPtr batch, step_->Pull());
    if (batch) return batch->num_rows() > 0 ? batch : nullptr;
    done_ = !step_->needs_input() || std::ranges::all_of(inputs_, std::logical_not());
    if (done_) return nullptr;
    const int input = step_->selected_input().value_or(0);
    if (inputs_[input]->done()) {
      inputs_[input].reset();
      ARROW_RETURN_NOT_OK(step_->OnEndOfInput(input));
      return nullptr;
    }
    ARROW_ASSIGN_OR_RAISE(batch, inputs_[input]->Next());
    if (batch && batch->num_rows() > 0) ARROW_RETURN_NOT_OK(step_->Push(input, batch));
    return nullptr;
  }

  bool done() const override { return done_; }

 private:
  std::unique_ptr<Operator> step_;
  std::vector<std::unique_ptr<Cursor>> inputs_;
  bool done_ = false;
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

BoundedQuery RunOperator(OperatorFactory make, std::vector<BoundedQuery> inputs) {
  return [make = std::move(make),
          inputs = std::move(inputs)](CursorContext& context) -> Result<std::unique_ptr<Cursor>> {
    std::vector<std::unique_ptr<Cursor>> cursors;
    for (const BoundedQuery& input : inputs) {
      ARROW_ASSIGN_OR_RAISE(cursors.emplace_back(), input(context));
    }
    ARROW_ASSIGN_OR_RAISE(auto step, make({.batch_rows = context.read.batch_rows}));
    return std::make_unique<OperatorCursor>(std::move(step), std::move(cursors));
  };
}

}  // namespace

BoundedQuery ReadValues(std::vector<Expressions> rows) {
  return RunOperator(MakeValues(std::move(rows)), {});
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
  return RunOperator(MakeLimit(offset, limit), {std::move(input)});
}

BoundedQuery FinalRows(BoundedQuery input, std::vector<int> key, bool unique) {
  return RunOperator(MakeFinalRows(std::move(key), unique), {std::move(input)});
}

BoundedQuery SortRows(BoundedQuery input, std::vector<SortColumn> order,
                      std::optional<int64_t> limit) {
  return RunOperator(MakeSort({std::move(order), limit}), {std::move(input)});
}

BoundedQuery AggregateRows(BoundedQuery input, AggregateSpec spec) {
  return RunOperator(MakeAggregate(std::move(spec)), {std::move(input)});
}

BoundedQuery AggregateOver(BoundedQuery input, OverSpec spec) {
  return RunOperator(MakeOver(std::move(spec)), {std::move(input)});
}

BoundedQuery JoinRows(BoundedQuery left, BoundedQuery right, JoinSpec spec) {
  return RunOperator(MakeHashJoin(std::move(spec)), {std::move(left), std::move(right)});
}

}  // namespace inlet
