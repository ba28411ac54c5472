#include "session/results/query.h"

#include <arrow/builder.h>
#include <arrow/record_batch.h>

#include <deque>

#include "base/mutex.h"
#include "runtime/running_job.h"
#include "types/rows.h"

namespace inlet {
namespace {

using namespace std::chrono_literals;

/// A result queue takes a few batches from the tasks to the reader of a SELECT.
class ResultQueue {
 public:
  /// Waits for room. A closed queue drops the batch.
  void Push(const BatchPtr& batch) {
    MutexLock lock(mutex_);
    changed_.wait(lock, [this]() REQUIRES(mutex_) { return batches_.size() < 4 || is_closed_; });
    if (is_closed_) return;
    batches_.push_back(batch);
    changed_.notify_all();
  }

  /// Returns null if no batch comes within the timeout.
  BatchPtr Pop(Duration timeout) {
    MutexLock lock(mutex_);
    changed_.wait_for(lock, timeout, [this]() REQUIRES(mutex_) { return !batches_.empty(); });
    if (batches_.empty()) return nullptr;
    BatchPtr batch = std::move(batches_.front());
    batches_.pop_front();
    changed_.notify_all();
    return batch;
  }

  void Close() {
    const MutexLock lock(mutex_);
    is_closed_ = true;
    changed_.notify_all();
  }

 private:
  Mutex mutex_;
  ConditionVariable changed_;
  std::deque<BatchPtr> batches_ GUARDED_BY(mutex_);
  bool is_closed_ GUARDED_BY(mutex_) = false;
};

class QueueWriter : public SinkWriter {
 public:
  explicit QueueWriter(std::shared_ptr<ResultQueue> queue) : queue_(std::move(queue)) {}

  Status Write(const BatchPtr& batch) override {
    queue_->Push(batch);
    return Status::OK();
  }
  Result<Json> Flush(const Barrier&) override { return Json(); }

 private:
  std::shared_ptr<ResultQueue> queue_;
};

class QueueSink : public Sink {
 public:
  explicit QueueSink(std::shared_ptr<ResultQueue> queue) : queue_(std::move(queue)) {}

  SinkTraits traits() const override { return {.identity = "result", .accepts_changes = true}; }
  Result<std::unique_ptr<SinkWriter>> MakeWriter(const WriteContext&) const override {
    return std::make_unique<QueueWriter>(queue_);
  }

 private:
  std::shared_ptr<ResultQueue> queue_;
};

class RunningQuery {
 public:
  RunningQuery(std::shared_ptr<ResultQueue> queue, std::unique_ptr<RunningJob> job, bool streaming,
               std::stop_token stop)
      : queue_(std::move(queue)),
        job_(std::move(job)),
        streaming_(streaming),
        stop_(std::move(stop)) {}
  ~RunningQuery() { queue_->Close(); }

  Result<BatchPtr> Next() {
    for (Duration wait = 1ms; !stop_.stop_requested(); wait = std::min(2 * wait, 50ms)) {
      // Looked at first, so that no row can arrive between an empty queue and the end.
      const bool ended = job_->WaitFor(0ms);
      if (BatchPtr batch = queue_->Pop(ended ? 0ms : wait)) return batch;
      if (ended) return End(Status::OK());
    }
    return End(streaming_ ? Status::OK() : Status::Cancelled("the query was interrupted"));
  }

 private:
  Result<BatchPtr> End(const Status& outcome) {
    queue_->Close();
    job_->RequestStop();
    ARROW_RETURN_NOT_OK(job_->Wait());
    ARROW_RETURN_NOT_OK(outcome);
    return BatchPtr();
  }

  std::shared_ptr<ResultQueue> queue_;
  std::unique_ptr<RunningJob> job_;
  bool streaming_;
  std::stop_token stop_;
};

// Gives the batch the result's column names, and turns a row kind into a first column of text.
Result<BatchPtr> Present(const BatchPtr& batch, const std::shared_ptr<arrow::Schema>& schema,
                         bool changelog) {
  std::vector<ArrayPtr> columns = batch->columns();
  if (changelog) {
    arrow::StringBuilder names;
    for (const RowKind kind : RowKindsOf(*batch)) ARROW_RETURN_NOT_OK(names.Append(ToString(kind)));
    columns.pop_back();
    ARROW_ASSIGN_OR_RAISE(*columns.emplace(columns.begin()), names.Finish());
  }
  return arrow::RecordBatch::Make(schema, batch->num_rows(), std::move(columns));
}

}  // namespace

Result<std::shared_ptr<ResultRows>> StartQuery(const sql::Query& query, SessionState& state,
                                               const std::stop_token& stop) {
  PlanContext context = state.Context();
  ARROW_ASSIGN_OR_RAISE(QueryPlan plan, PlanQuery(query, context));
  const auto queue = std::make_shared<ResultQueue>();
  plan.job.sinks.push_back({"result", std::make_shared<QueueSink>(queue)});
  ARROW_ASSIGN_OR_RAISE(JobSpec spec, state.MakeSpec(std::move(plan.job)));
  spec.name = "query";

  auto rows = std::make_shared<ResultRows>(
      ResultRows{.columns = plan.columns, .zone = spec.zone, .streaming = !spec.plan.bounded()});
  if (plan.changelog) rows->columns.insert(rows->columns.begin(), {"op", Type::String()});
  ARROW_ASSIGN_OR_RAISE(auto job, RunningJob::Start(std::move(spec), nullptr, stop));
  rows->next = [running =
                    std::make_shared<RunningQuery>(queue, std::move(job), rows->streaming, stop),
                schema = ToArrow(rows->columns), changelog = plan.changelog]() -> Result<BatchPtr> {
    ARROW_ASSIGN_OR_RAISE(const BatchPtr batch, running->Next());
    return batch ? Present(batch, schema, changelog) : batch;
  };
  return rows;
}

}  // namespace inlet
