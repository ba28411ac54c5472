#pragma once

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>

#include "inlet/commit_record.h"
#include "inlet/job_status.h"

namespace inlet {

class RunningJob;
struct ResultRows;

/// A handle on a job. Copies share the job, and may be used from any thread.
class JobClient {
 public:
  explicit JobClient(std::shared_ptr<RunningJob> job) : job_(std::move(job)) {}

  std::string id() const;
  JobStatus status() const;
  /// Of its last 200 commits, those later than a time in milliseconds since the epoch.
  std::vector<CommitRecord> CommitsAfter(int64_t time) const;
  /// Waits for the job's end, and gives its error.
  arrow::Status Wait() const;
  /// Whether the job has ended within the timeout.
  bool WaitFor(std::chrono::milliseconds timeout) const;
  /// Has the job commit once more and end, and waits for that. The next run resumes.
  arrow::Status Stop() const;

 private:
  std::shared_ptr<RunningJob> job_;
};

enum class OutputFormat { kTable, kCsv, kJsonLines };

/// Takes printed text, always in whole lines.
using TextOutput = std::function<void(std::string_view text)>;

/// What a statement gives: rows, a job, or neither. One thread. A query runs until its rows have
/// been read or the last copy of its result is destroyed.
class TableResult {
 public:
  TableResult() = default;
  explicit TableResult(std::shared_ptr<ResultRows> rows) : rows_(std::move(rows)) {}
  explicit TableResult(JobClient job) : job_(std::move(job)) {}

  bool has_rows() const { return rows_ != nullptr; }
  /// Null without rows. A change stream's first column is `op`: `+I`, `-U`, `+U` or `-D`.
  std::shared_ptr<arrow::Schema> schema() const;
  /// Waits for the next rows; null at the end.
  arrow::Result<std::shared_ptr<arrow::RecordBatch>> Next();
  /// All the rows that are left. A query over a stream needs a LIMIT to end.
  arrow::Result<std::shared_ptr<arrow::Table>> Collect();
  /// Prints rows as they come, by default to standard output.
  arrow::Status Print(OutputFormat format = OutputFormat::kTable, const TextOutput& output = {});

  /// Set for an INSERT.
  const std::optional<JobClient>& GetJobClient() const { return job_; }
  /// Waits for an INSERT's job to end.
  arrow::Status Await() const { return job_ ? job_->Wait() : arrow::Status::OK(); }

 private:
  std::shared_ptr<ResultRows> rows_;
  std::optional<JobClient> job_;
};

}  // namespace inlet
