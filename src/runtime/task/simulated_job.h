// For tests only.
#pragma once

#include <arrow/api.h>

#include <deque>
#include <map>
#include <random>
#include <tuple>

#include "base/testing.h"
#include "runtime/task/task.h"
#include "runtime/testing.h"

namespace inlet::simulated {

using Numbers = std::vector<int64_t>;

inline BatchPtr BatchOf(const Numbers& numbers) {
  const auto column =
      std::make_shared<arrow::Int64Array>(std::ssize(numbers), arrow::Buffer::FromVector(numbers));
  return arrow::RecordBatch::Make(arrow::schema({{"n", arrow::int64()}}), column->length(),
                                  {column});
}

inline Numbers NumbersOf(const BatchPtr& batch) {
  const auto* first = batch->column_data(0)->GetValues<int64_t>(1);
  return {first, first + batch->num_rows()};
}

/// A number source gives the numbers of its splits two at a time. A position counts those read.
class NumberSource : public UnreadSource {
 public:
  explicit NumberSource(bool bounded) : UnreadSource({.bounded = bounded}) {}

  Result<std::unique_ptr<SourceReader>> MakeReader(const ReadContext&) const override {
    ++readers_made;
    return std::make_unique<Reader>(*this);
  }

  /// A test may add numbers while the job runs.
  std::map<std::string, Numbers> splits;
  mutable int readers_made = 0;
  mutable int64_t rows_read = 0;

 private:
  class Reader : public SourceReader {
   public:
    explicit Reader(const NumberSource& source) : source_(source) {}

    Status AddSplits(const std::vector<Split>& splits) override {
      for (const Split& split : splits) positions_[split.id] = split.position;
      return Status::OK();
    }
    Result<std::optional<SplitBatch>> Read(Duration) override {
      for (auto& [id, position] : positions_) {
        const int64_t count = std::min<int64_t>(Backlog(id), 2);
        if (count == 0) continue;
        const auto first =
            source_.splits.at(id).begin() + std::exchange(position, position + count);
        source_.rows_read += count;
        return SplitBatch{id, {.rows = BatchOf({first, first + count})}};
      }
      return std::nullopt;
    }
    std::vector<SplitProgress> Progress() override {
      std::vector<SplitProgress> progress;
      for (const auto& [id, position] : positions_) {
        progress.push_back({.split = {id, position}, .backlog = Backlog(id)});
      }
      return progress;
    }
    bool drained() const override {
      return source_.traits().bounded && std::ranges::all_of(positions_, [this](const auto& split) {
               return Backlog(split.first) == 0;
             });
    }

   private:
    int64_t Backlog(const std::string& id) const {
      return std::ssize(source_.splits.at(id)) - positions_.at(id);
    }

    const NumberSource& source_;
    std::map<std::string, int64_t> positions_;
  };
};

/// A number sink records what it is given, and flushes the numbers since the last barrier.
class NumberSink : public Sink {
 public:
  SinkTraits traits() const override { return {.rows_per_second = rows_per_second}; }
  Result<std::unique_ptr<SinkWriter>> MakeWriter(const WriteContext&) const override {
    return std::make_unique<Writer>(written);
  }

  int64_t rows_per_second = 0;
  mutable Numbers written;

 private:
  class Writer : public SinkWriter {
   public:
    explicit Writer(Numbers& all) : all_(all) {}

    Status Write(const BatchPtr& batch) override {
      for (const int64_t number : NumbersOf(batch)) {
        all_.push_back(number);
        unflushed_.push_back(number);
      }
      return Status::OK();
    }
    Result<Json> Flush(const Barrier&) override { return Json(std::exchange(unflushed_, {})); }

   private:
    Numbers& all_;
    Numbers unflushed_;
  };
};

/// Returns a partitioning that sends a number to the task `number / divisor % tasks`.
inline Partitioning ByQuotient(int64_t divisor) {
  struct QuotientRouter : Router {
    QuotientRouter(int64_t divisor, int tasks) : divisor(divisor), tasks(tasks) {}

    Result<std::vector<BatchPtr>> Route(const BatchPtr& batch) override {
      std::vector<Numbers> shares(tasks);
      for (const int64_t n : NumbersOf(batch)) shares[n / divisor % tasks].push_back(n);
      std::vector<BatchPtr> batches;
      std::ranges::transform(shares, std::back_inserter(batches), BatchOf);
      return batches;
    }

    int64_t divisor;
    int tasks;
  };
  return Partitioning::Routed(
      [divisor](int tasks) { return std::make_unique<QuotientRouter>(divisor, tasks); });
}

/// A simulated job runs its tasks on the caller's thread, in a seeded order, with a manual clock.
/// As on a Flink cluster, all that one task sends to another shares one pipe. Task 0 is slow.
class Job {
 public:
  Job(JobGraph graph, int task_count, int seed, Duration idle_timeout = Duration(0))
      : chance_(seed),
        spec_{.graph = std::move(graph),
              .options = {.parallelism = task_count,
                          .idle_timeout = idle_timeout,
                          .watermark_max_ahead = std::chrono::days(1),
                          .batch_rows = 2},
              .clock = &clock} {
    for (int task = 0; task < task_count; ++task) {
      tasks_.push_back(Must(Task::Make(spec_, task, links_.emplace_back(*this, task))));
    }
    last_reports.resize(task_count);
  }

  /// Gives the source's splits to the tasks in turn.
  void Assign(size_t source, const std::vector<std::string>& ids) {
    const bool is_last = spec_.graph.sources[source].source->traits().bounded;
    std::vector<AssignSplits> shares(tasks_.size(), {source, {}, is_last});
    for (size_t i = 0; i < ids.size(); ++i) {
      shares[i % shares.size()].splits.push_back({{ids[i], 0}, std::nullopt, clock.WallMillis()});
    }
    for (size_t task = 0; task < shares.size(); ++task) FromCoordinator(task, shares[task]);
  }

  void RunSteps(int steps) {
    for (int step = 0; step < steps; ++step) {
      const size_t task = chance_() % tasks_.size();
      if (task != 0 || tasks_.size() == 1 || chance_() % 4 == 0) Must(tasks_[task]->RunOnce());
    }
  }

  /// Returns false if the condition does not come to hold, as after a deadlock.
  bool RunUntil(const std::function<bool()>& holds) {
    for (int steps = 0; steps < 500'000 && !holds(); ++steps) RunSteps(1);
    return holds();
  }

  /// Returns each task's acknowledgement of a new checkpoint.
  std::vector<TaskReport> Checkpoint() {
    for (size_t task = 0; task < tasks_.size(); ++task) {
      FromCoordinator(task, TriggerCheckpoint{.metadata = std::vector<Json>(1)});
    }
    EXPECT_TRUE(RunUntil([this] { return acknowledgements_.size() == tasks_.size(); }));
    return std::exchange(acknowledgements_, {});
  }

  bool HaveSinksEnded() const {
    return std::ranges::all_of(
        last_reports, [](const auto& report) { return report && report->have_sinks_ended; });
  }

  ManualClock clock{1'000'000};
  std::vector<std::optional<TaskReport>> last_reports;
  /// No channel has ever had more batches than this without a credit.
  int most_under_way = 0;

 private:
  class Links : public TaskLinks {
   public:
    Links(Job& job, int task) : pipes(job.spec_.task_count() + 1), job_(job), task_(task) {}

    std::optional<TaskMessage> Receive(Duration) override {
      std::deque<TaskMessage>& pipe = pipes[job_.chance_() % pipes.size()];
      if (pipe.empty()) return std::nullopt;
      const TaskMessage message = std::move(pipe.front());
      pipe.pop_front();
      return message;
    }
    void SendToPeer(int task, ChannelMessage message) override {
      if (std::get_if<Rows>(std::get_if<StreamElement>(&message.content)) != nullptr) {
        const int under_way = ++job_.under_way_[{message.gate, task_, task}];
        job_.most_under_way = std::max(job_.most_under_way, under_way);
      } else if (std::holds_alternative<Credit>(message.content)) {
        --job_.under_way_[{message.gate, task, task_}];
      }
      job_.links_[task].pipes[task_].emplace_back(std::move(message));
    }
    void SendToCoordinator(CoordinatorMessage message) override {
      const auto& report = std::get<TaskReport>(message);
      job_.last_reports[task_] = report;
      if (report.flushed) job_.acknowledgements_.push_back(report);
    }
    bool coordinator_is_busy() const override { return false; }

    /// Each sender has a pipe, and the coordinator's is the last.
    std::vector<std::deque<TaskMessage>> pipes;

   private:
    Job& job_;
    const int task_;
  };

  void FromCoordinator(size_t task, TaskMessage message) {
    links_[task].pipes.back().push_back(std::move(message));
  }

  std::mt19937 chance_;
  const TaskSpec spec_;
  std::deque<Links> links_;
  std::vector<std::unique_ptr<Task>> tasks_;
  std::vector<TaskReport> acknowledgements_;
  std::map<std::tuple<size_t, int, int>, int> under_way_;
};

}  // namespace inlet::simulated
