#include "operators/acero_plan.h"

#include <arrow/acero/exec_plan.h>
#include <arrow/acero/options.h>
#include <arrow/api.h>
#include <arrow/util/async_generator.h>
#include <arrow/util/thread_pool.h>

#include <deque>

namespace inlet {
namespace {

namespace acero = arrow::acero;
namespace compute = arrow::compute;

/// Keeps tasks until it is told to run them.
class QueueExecutor : public arrow::internal::Executor {
 public:
  int GetCapacity() override { return 1; }

  void RunAll() {
    while (!tasks_.empty()) {
      auto task = std::move(tasks_.front());
      tasks_.pop_front();
      std::move(task)();
    }
  }

 private:
  Status SpawnReal(arrow::internal::TaskHints /*hints*/, arrow::internal::FnOnce<void()> task,
                   arrow::StopToken /*token*/, StopCallback&& /*on_stop*/) override {
    tasks_.push_back(std::move(task));
    return Status::OK();
  }

  std::deque<arrow::internal::FnOnce<void()>> tasks_;
};

class RunningPlan : public AceroPlan {
 public:
  /// A plan waits for its tasks when it is destroyed, and only this thread can run them.
  ~RunningPlan() override {
    if (started_ && !plan_->finished().is_finished()) plan_->StopProducing();
    input_.producer().Close();
    executor_.RunAll();
  }

  Status Start(const std::shared_ptr<arrow::Schema>& schema, acero::Declaration node) {
    ARROW_ASSIGN_OR_RAISE(plan_, acero::ExecPlan::Make(compute::ExecContext(
                                     arrow::default_memory_pool(), &executor_)));
    const auto nodes =
        acero::Declaration::Sequence({{"source", acero::SourceNodeOptions(schema, input_)},
                                      std::move(node),
                                      {"table_sink", acero::TableSinkNodeOptions(&output_)}});
    ARROW_RETURN_NOT_OK(nodes.AddToPlan(plan_.get()));
    plan_->StartProducing();
    started_ = true;
    return Run();
  }

  Status Push(const arrow::RecordBatch& batch) override {
    input_.producer().Push(std::optional(compute::ExecBatch(batch)));
    return Run();
  }

  Result<BatchPtr> Finish() override {
    input_.producer().Close();
    ARROW_RETURN_NOT_OK(Run());
    if (!output_) return Status::UnknownError("Acero did not finish its plan");
    return output_->CombineChunksToBatch();
  }

 private:
  Status Run() {
    executor_.RunAll();
    return plan_->finished().is_finished() ? plan_->finished().status() : Status::OK();
  }

  QueueExecutor executor_;
  arrow::PushGenerator<std::optional<compute::ExecBatch>> input_;
  std::shared_ptr<arrow::Table> output_;
  std::shared_ptr<acero::ExecPlan> plan_;
  bool started_ = false;
};

}  // namespace

Result<std::unique_ptr<AceroPlan>> AceroPlan::GroupBy(const std::shared_ptr<arrow::Schema>& schema,
                                                      int key_count,
                                                      const std::vector<const char*>& functions) {
  std::vector<arrow::FieldRef> keys;
  for (int key = 0; key < key_count; ++key) keys.emplace_back(key);
  std::vector<compute::Aggregate> aggregates;
  int column = key_count;
  for (const char* function : functions) {
    aggregates.emplace_back(function, arrow::FieldRef(column), schema->field(column)->name());
    ++column;
  }
  auto plan = std::make_unique<RunningPlan>();
  ARROW_RETURN_NOT_OK(plan->Start(
      schema, {"aggregate", acero::AggregateNodeOptions(std::move(aggregates), std::move(keys))}));
  return plan;
}

Result<BatchPtr> AceroPlan::Sort(const BatchPtr& rows, const std::vector<SortColumn>& order) {
  std::vector<compute::SortKey> keys;
  for (const SortColumn& key : order) {
    keys.emplace_back(
        arrow::FieldRef(key.column),
        key.descending ? compute::SortOrder::Descending : compute::SortOrder::Ascending,
        key.nulls_first ? compute::NullPlacement::AtStart : compute::NullPlacement::AtEnd);
  }
  RunningPlan plan;
  ARROW_RETURN_NOT_OK(plan.Start(
      rows->schema(), {"order_by", acero::OrderByNodeOptions(compute::Ordering(std::move(keys)))}));
  ARROW_RETURN_NOT_OK(plan.Push(*rows));
  return plan.Finish();
}

}  // namespace inlet
