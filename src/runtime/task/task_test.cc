// These tests run job graphs on simulated tasks, whose messages are delayed and interleaved by
// seed.
#include <ranges>
#include <set>

#include "runtime/task/simulated_job.h"

namespace inlet::simulated {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::ElementsAreArray;
using ::testing::IsEmpty;
using ::testing::UnorderedElementsAre;

Numbers Sequence(int64_t first, int64_t count, int64_t step = 1) {
  Numbers numbers;
  for (int64_t i = 0; i < count; ++i) numbers.push_back(first + i * step);
  return numbers;
}

Numbers Sorted(Numbers numbers) {
  std::ranges::sort(numbers);
  return numbers;
}

/// A queueing operator gives what it has queued, two numbers at a time.
class Queueing : public Operator {
 public:
  Status Push(int, const BatchPtr& rows) override {
    std::ranges::copy(NumbersOf(rows), std::back_inserter(queue_));
    return Status::OK();
  }
  Result<BatchPtr> Pull() override {
    if (queue_.empty()) return nullptr;
    const auto end = queue_.begin() + std::min<int64_t>(std::ssize(queue_), 2);
    const BatchPtr batch = BatchOf({queue_.begin(), end});
    queue_.erase(queue_.begin(), end);
    return batch;
  }

 protected:
  std::deque<int64_t> queue_;
};

constexpr int64_t kFanOut = 25;

class FanOut : public Queueing {
  Status Push(int input, const BatchPtr& rows) override {
    for (const int64_t number : NumbersOf(rows)) {
      ARROW_RETURN_NOT_OK(Queueing::Push(input, BatchOf(Sequence(number * kFanOut, kFanOut))));
    }
    return Status::OK();
  }
};

/// This holds its numbers until a barrier, as a mini-batch does.
class HoldUntilBarrier : public Queueing {
  Status Push(int, const BatchPtr& rows) override {
    std::ranges::copy(NumbersOf(rows), std::back_inserter(held_));
    return Status::OK();
  }
  Status OnBarrier() override {
    queue_ = std::exchange(held_, {});
    return Status::OK();
  }

  std::deque<int64_t> held_;
};

/// This takes its numbers for event times, and holds each until the watermark has reached it.
class HoldUntilWatermark : public Queueing {
  Status Push(int, const BatchPtr& rows) override {
    for (const int64_t time : NumbersOf(rows)) {
      EXPECT_GT(time, watermark_) << "a watermark has overtaken this row";
      held_.insert(time);
    }
    return Status::OK();
  }
  Status OnWatermark(int64_t millis) override {
    EXPECT_GT(millis, std::exchange(watermark_, millis));
    queue_.insert(queue_.end(), held_.begin(), held_.upper_bound(millis));
    held_.erase(held_.begin(), held_.upper_bound(millis));
    return Status::OK();
  }

  std::set<int64_t> held_;
  int64_t watermark_ = INT64_MIN;
};

/// This gives the count of its rows a minute after the first of them.
class CountEachMinute : public Queueing {
 public:
  explicit CountEachMinute(const Clock& clock) : clock_(clock) {}

  Status Push(int, const BatchPtr& rows) override {
    if (!timer_) timer_ = clock_.WallMillis() + 60'000;
    count_ += rows->num_rows();
    return Status::OK();
  }
  std::optional<int64_t> next_timer() const override { return timer_; }
  Status OnTimer() override {
    timer_.reset();
    queue_.push_back(std::exchange(count_, 0));
    return Status::OK();
  }

 private:
  const Clock& clock_;
  std::optional<int64_t> timer_;
  int64_t count_ = 0;
};

class FirstFour : public Queueing {
  Status Push(int input, const BatchPtr& rows) override {
    taken_ += rows->num_rows();
    return Queueing::Push(input, rows);
  }
  bool needs_input() const override { return taken_ < 4; }

  int64_t taken_ = 0;
};

class SecondInputFirst : public Queueing {
  Status OnEndOfInput(int) override {
    selected_ = 0;
    return Status::OK();
  }
  std::optional<int> selected_input() const override { return selected_; }

  int selected_ = 1;
};

class AsEventTime : public Transform {
  Result<BatchPtr> Apply(const BatchPtr& batch) const override {
    Numbers micros = NumbersOf(batch);
    for (int64_t& time : micros) time *= 1000;
    const auto type = arrow::timestamp(arrow::TimeUnit::MICRO);
    ARROW_ASSIGN_OR_RAISE(const ArrayPtr times, BatchOf(micros)->column(0)->View(type));
    return arrow::RecordBatch::Make(arrow::schema({{"time", type}}), times->length(), {times});
  }
};

template <typename Instance>
OperatorNode NodeOf(std::vector<Partitioning> inputs, Target next) {
  return {.factory = [](const OperatorContext&) { return std::make_unique<Instance>(); },
          .inputs = std::move(inputs),
          .outputs = {{.to = next}}};
}

class TaskTest : public ::testing::TestWithParam<int> {
 protected:
  /// Adds a source with an edge to the target.
  NumberSource& AddSource(bool bounded, Target next) {
    const auto source = std::make_shared<NumberSource>(bounded);
    graph_.sources.push_back({.source = source,
                              .watermark = std::make_shared<AsEventTime>(),
                              .outputs = {{.to = next}}});
    return *source;
  }

  int seed() const { return GetParam(); }
  int task_count() const { return 1 + seed() % 4; }

  const std::shared_ptr<NumberSink> sink_ = std::make_shared<NumberSink>();
  JobGraph graph_{.sinks = {{.sink = sink_}}};
};

TEST_P(TaskTest, ThreeExchangesInARowGiveEachCheckpointTheRowsBeforeItsPositions) {
  NumberSource& source = AddSource(/*bounded=*/false, Target::Operator(0));
  source.splits = {{"a", Sequence(0, 30, 3)}, {"b", Sequence(1, 30, 3)}, {"c", Sequence(2, 30, 3)}};
  graph_.operators = {NodeOf<FanOut>({ByQuotient(1)}, Target::Operator(1)),
                      NodeOf<HoldUntilBarrier>({ByQuotient(7)}, Target::Sink(0))};
  graph_.sinks[0].input = ByQuotient(3);
  Job job(graph_, task_count(), seed());
  job.Assign(0, {"a", "b", "c"});

  Numbers flushed;
  for (int round = 0; std::ssize(flushed) < 90 * kFanOut; ++round) {
    ASSERT_LT(round, 100);
    job.RunSteps(150 + 40 * round);
    Numbers expected;
    for (const TaskReport& report : job.Checkpoint()) {
      for (const int64_t number : report.flushed->front()) flushed.push_back(number);
      for (const SplitReport& split : report.splits[0]) {
        const auto& [id, position, finished] = split.progress.split;
        for (const int64_t number : std::span(source.splits[id]).first(position.get<size_t>())) {
          std::ranges::copy(Sequence(number * kFanOut, kFanOut), std::back_inserter(expected));
        }
      }
    }
    ASSERT_EQ(Sorted(flushed), Sorted(expected));
  }
  EXPECT_LE(job.most_under_way, OutputGate::kCredits);
}

TEST_P(TaskTest, ASlowSinkHoldsTheSourceBackThroughTwoExchanges) {
  NumberSource& source = AddSource(/*bounded=*/true, Target::Operator(0));
  source.splits = {{"a", Sequence(0, 5000)}};
  graph_.operators = {NodeOf<Queueing>({ByQuotient(2)}, Target::Operator(1)),
                      NodeOf<Queueing>({ByQuotient(6)}, Target::Sink(0))};
  sink_->rows_per_second = 100;
  Job job(graph_, task_count(), seed());
  job.Assign(0, {"a"});
  job.RunSteps(5000);
  // The limit allows a tenth of a second's rows at the start, and a batch more in each task.
  EXPECT_LE(std::ssize(sink_->written), 10 + 2 * task_count());
  const int64_t channels = task_count() + task_count() * task_count();
  EXPECT_LE(source.rows_read, 20 + 2 * (OutputGate::kCredits + 2) * channels);

  const size_t before = sink_->written.size();
  job.clock.Advance(100ms);
  job.RunSteps(5000);
  EXPECT_GT(sink_->written.size(), before);
  EXPECT_LE(sink_->written.size(), before + 10 + 2 * task_count());
}

TEST_P(TaskTest, AWatermarkFollowsItsRowsAndWaitsForTheSlowestSplitOfAnyInput) {
  NumberSource& first = AddSource(/*bounded=*/false, Target::Operator(0, 0));
  NumberSource& second = AddSource(/*bounded=*/false, Target::Operator(0, 1));
  first.splits = {{"a", Sequence(0, 100, 3)}, {"b", Sequence(1, 100, 3)}};
  second.splits = {{"c", Sequence(2, 50, 3)}};
  graph_.operators = {
      NodeOf<HoldUntilWatermark>({ByQuotient(1), ByQuotient(1)}, Target::Operator(1)),
      NodeOf<HoldUntilWatermark>({ByQuotient(5)}, Target::Sink(0))};
  Job job(graph_, task_count(), seed());
  job.Assign(0, {"a", "b"});
  job.Assign(1, {"c"});
  ASSERT_TRUE(job.RunUntil([&] { return sink_->written.size() >= 150; }));
  job.RunSteps(3000);
  EXPECT_THAT(Sorted(sink_->written), ElementsAreArray(Sequence(0, 150)));
}

TEST_P(TaskTest, AQuietSplitHoldsTheWatermarkBackUntilItsIdleTimeout) {
  NumberSource& source = AddSource(/*bounded=*/false, Target::Operator(0));
  source.splits = {{"busy", {10, 20}}, {"quiet", {}}};
  graph_.operators = {NodeOf<HoldUntilWatermark>({ByQuotient(10)}, Target::Sink(0))};
  Job job(graph_, task_count(), seed(), /*idle_timeout=*/1min);
  job.Assign(0, {"busy", "quiet"});
  job.RunSteps(500);
  job.clock.Advance(59s);
  source.splits["busy"].push_back(30);
  job.RunSteps(500);
  EXPECT_THAT(sink_->written, IsEmpty());

  job.clock.Advance(1s);
  job.RunSteps(1000);
  EXPECT_THAT(sink_->written, UnorderedElementsAre(10, 20, 30));

  // A split that wakes holds the watermark back again.
  source.splits["quiet"].push_back(40);
  job.RunSteps(500);
  source.splits["busy"].push_back(50);
  job.RunSteps(1000);
  EXPECT_THAT(sink_->written, UnorderedElementsAre(10, 20, 30, 40));
}

TEST_P(TaskTest, ATimerFiresWhenTheClockReachesIt) {
  AddSource(/*bounded=*/false, Target::Operator(0)).splits = {{"a", {1, 2, 3}}, {"b", {4, 5}}};
  const auto make = [](const OperatorContext& context) {
    return std::make_unique<CountEachMinute>(*context.clock);
  };
  graph_.operators = {
      {.factory = make, .inputs = {{}}, .outputs = {{.to = Target::Sink(0)}}, .is_single = true}};
  Job job(graph_, task_count(), seed());
  job.Assign(0, {"a", "b"});
  job.RunSteps(1000);
  job.clock.Advance(59'999ms);
  job.RunSteps(500);
  EXPECT_THAT(sink_->written, IsEmpty());
  job.clock.Advance(1ms);
  job.RunSteps(500);
  EXPECT_THAT(sink_->written, ElementsAre(5));
}

TEST_P(TaskTest, AnOperatorThatNeedsNoMoreInputStopsAllThatFeedsIt) {
  NumberSource& source = AddSource(/*bounded=*/false, Target::Operator(0));
  source.splits = {{"a", Sequence(0, 5000)}, {"b", Sequence(5000, 5000)}};
  graph_.operators = {NodeOf<Queueing>({ByQuotient(2)}, Target::Operator(1)),
                      NodeOf<FirstFour>({{}}, Target::Sink(0))};
  graph_.operators[1].is_single = true;
  Job job(graph_, task_count(), seed());
  job.Assign(0, {"a", "b"});
  ASSERT_TRUE(job.RunUntil([&] { return job.HaveSinksEnded(); }));
  job.RunSteps(4000);
  const int64_t read = source.rows_read;
  EXPECT_EQ(job.Checkpoint().size(), task_count());
  job.RunSteps(1000);
  EXPECT_EQ(sink_->written.size(), 4);
  EXPECT_EQ(source.rows_read, read);
  EXPECT_LT(read, 1000);
}

TEST_P(TaskTest, AScanIsNotOpenedUntilItsTurn) {
  NumberSource& probe = AddSource(/*bounded=*/true, Target::Operator(0, 0));
  NumberSource& build = AddSource(/*bounded=*/true, Target::Operator(0, 1));
  for (SourceNode& source : graph_.sources) source.is_scan = true;
  graph_.scan_order = {1, 0};
  probe.splits = {{"a", Sequence(100, 50)}, {"b", Sequence(150, 50)}};
  build.splits = {{"c", Sequence(0, 100)}};
  graph_.operators = {NodeOf<SecondInputFirst>({ByQuotient(1), ByQuotient(1)}, Target::Sink(0))};
  Job job(graph_, task_count(), seed());
  job.Assign(0, {"a", "b"});
  job.Assign(1, {"c"});
  // Task 0 has the split of the build side, and one of the probe side.
  ASSERT_TRUE(job.RunUntil([&] { return probe.readers_made == std::min(task_count(), 2); }));
  EXPECT_EQ(build.rows_read, 100);
  ASSERT_TRUE(job.RunUntil([&] { return job.HaveSinksEnded(); }));
  EXPECT_THAT(Sorted(sink_->written), ElementsAreArray(Sequence(0, 200)));
}

TEST_P(TaskTest, AnEdgeThatHasEndedHoldsNoLaterBarrierBack) {
  AddSource(/*bounded=*/true, Target::Operator(0)).splits = {{"a", Sequence(0, 20)}};
  NumberSource& stream = AddSource(/*bounded=*/false, Target::Operator(0));
  stream.splits = {{"b", {}}};
  graph_.operators = {NodeOf<HoldUntilBarrier>({ByQuotient(1)}, Target::Sink(0))};
  Job job(graph_, task_count(), seed());
  job.Assign(0, {"a"});
  job.Assign(1, {"b"});
  size_t position = 0;
  for (int64_t round = 0; round < 15; ++round) {
    stream.splits["b"].push_back(100 + round);
    job.RunSteps(40 * task_count());
    position = 0;
    for (const TaskReport& report : job.Checkpoint()) {
      for (const SplitReport& split : report.splits | std::views::join) {
        position += split.progress.split.position.get<size_t>();
      }
    }
    ASSERT_EQ(sink_->written.size(), position);
  }
  EXPECT_GT(position, 30);
}

TEST_P(TaskTest, ABroadcastGivesEveryTaskEveryRow) {
  AddSource(/*bounded=*/true, Target::Operator(0)).splits = {{"a", {1, 2, 3}}, {"b", {4}}};
  graph_.operators = {
      NodeOf<Queueing>({{.kind = Partitioning::Kind::kBroadcast}}, Target::Sink(0))};
  Job job(graph_, task_count(), seed());
  job.Assign(0, {"a", "b"});
  ASSERT_TRUE(job.RunUntil([&] { return job.HaveSinksEnded(); }));
  for (const TaskReport& report : job.Checkpoint()) {
    EXPECT_THAT(report.flushed->front().get<Numbers>(), UnorderedElementsAre(1, 2, 3, 4));
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, TaskTest, ::testing::Range(0, 12));

}  // namespace
}  // namespace inlet::simulated
