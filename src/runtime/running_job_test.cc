#include "runtime/running_job.h"

#include <arrow/api.h>

#include <numeric>

#include "base/testing.h"
#include "inlet/log.h"
#include "runtime/checkpoint/checkpoint_store.h"
#include "runtime/testing.h"
#include "storage/local_storage.h"

namespace inlet {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using Numbers = std::vector<int64_t>;

constexpr int64_t kSplits = 5;
constexpr int64_t kRowsPerSplit = 400;

BatchPtr ToBatch(const Numbers& numbers) {
  arrow::Int64Builder builder;
  EXPECT_OK(builder.AppendValues(numbers));
  return arrow::RecordBatch::Make(arrow::schema({arrow::field("n", arrow::int64())}),
                                  std::ssize(numbers), {Must(builder.Finish())});
}

std::span<const int64_t> ToNumbers(const BatchPtr& batch) {
  return {batch->column_data(0)->GetValues<int64_t>(1), static_cast<size_t>(batch->num_rows())};
}

/// Gives kRowsPerSplit numbers for each split, counting from 0, slowly enough for many checkpoints.
class Counter : public UnreadSource, public SplitEnumerator, public SourceReader {
 public:
  explicit Counter(SourceTraits traits = {}, int64_t split_count = kSplits)
      : UnreadSource(std::move(traits)), split_count_(split_count) {}

  Result<std::unique_ptr<SplitEnumerator>> MakeEnumerator(const ReadContext&) const override {
    return std::make_unique<Counter>(traits(), split_count_);
  }
  Result<std::unique_ptr<SourceReader>> MakeReader(const ReadContext&) const override {
    return std::make_unique<Counter>();
  }
  Result<std::vector<Split>> Discover(const std::vector<Split>&, bool from_start) override {
    std::vector<Split> splits;
    for (int64_t i = 0; i < split_count_ && from_start; ++i) {
      splits.push_back({std::to_string(i), i * kRowsPerSplit});
    }
    return splits;
  }
  Status AddSplits(const std::vector<Split>& splits) override {
    splits_.insert(splits_.end(), splits.begin(), splits.end());
    return Status::OK();
  }
  Result<std::optional<SplitBatch>> Read(Duration) override {
    std::this_thread::sleep_for(1ms);
    Split& split = *std::ranges::find(splits_, false, &Split::finished);
    const int64_t next = split.position;
    split.position = next + 4;
    split.finished = (next + 4) % kRowsPerSplit == 0;
    return SplitBatch{split.id, {.rows = ToBatch({next, next + 1, next + 2, next + 3})}};
  }
  std::vector<SplitProgress> Progress() override {
    std::vector<SplitProgress> progress;
    for (const Split& split : splits_)
      progress.push_back({.split = split, .drained = split.finished});
    return progress;
  }
  bool drained() const override { return std::ranges::all_of(splits_, &Split::finished); }

 private:
  int64_t split_count_;
  std::vector<Split> splits_;
};

/// Keeps all its numbers in the checkpoint, and has tasks exchange them.
class Collector : public Sink, public SinkWriter, public Router, public SinkCommitter {
 public:
  /// Each write counts `writes_left` down, and fails when that passes a multiple of 100 above 0.
  explicit Collector(std::atomic<int>& writes_left, int task = 0, int tasks = 1)
      : writes_left_(writes_left), task_(task), tasks_(tasks) {}

  SinkTraits traits() const override { return {.identity = "collector"}; }
  Result<std::unique_ptr<SinkWriter>> MakeWriter(const WriteContext& context) const override {
    return std::make_unique<Collector>(writes_left_, context.task_index, context.task_count);
  }
  Result<std::unique_ptr<SinkCommitter>> MakeCommitter(const CommitterContext&) const override {
    return std::make_unique<Collector>(writes_left_);
  }
  RouterFactory router_factory() const override {
    return [this](int tasks) { return std::make_unique<Collector>(writes_left_, 0, tasks); };
  }

  Result<std::vector<BatchPtr>> Route(const BatchPtr& batch) override {
    std::vector<Numbers> shares(tasks_);
    for (const int64_t number : ToNumbers(batch)) shares[number % tasks_].push_back(number);
    std::vector<BatchPtr> batches;
    for (const Numbers& share : shares) batches.push_back(ToBatch(share));
    return batches;
  }
  Status Write(const BatchPtr& batch) override {
    if (const int left = --writes_left_; left > 0 && left % 100 == 0) return TransientError("away");
    for (const int64_t number : ToNumbers(batch)) {
      EXPECT_EQ(number % tasks_, task_);
      written_.push_back(number);
    }
    return Status::OK();
  }
  Result<Json> Flush(const Barrier&) override { return std::exchange(written_, {}); }

  Result<Json> Prepare(const Json& state, const std::vector<Json>& flushed,
                       const CommitContext&) override {
    Json all = state.is_null() ? Json::array() : state;
    for (const Json& some : flushed) all.insert(all.end(), some.begin(), some.end());
    return all;
  }
  bool HasWork(const Json&) const override { return false; }
  Status Publish(const Json&) override { return Status::OK(); }
  Status Recover(const Json&) override { return Status::OK(); }
  SinkStatus Describe(const Json& state, const CommitContext&) const override {
    return {.rows = std::ssize(state)};
  }

 private:
  std::atomic<int>& writes_left_;
  int task_;
  int tasks_;
  Json written_;
};

class DropAll : public Transform {
  Result<BatchPtr> Apply(const BatchPtr& batch) const override { return batch->Slice(0, 0); }
};

/// Takes each number as a time in milliseconds, for both the watermark and the event time.
class AsTimes : public Transform {
  Result<BatchPtr> Apply(const BatchPtr& batch) const override {
    const auto type = arrow::timestamp(arrow::TimeUnit::MICRO);
    arrow::TimestampBuilder builder(type, arrow::default_memory_pool());
    for (const int64_t number : ToNumbers(batch)) EXPECT_OK(builder.Append(number * 1000));
    const ArrayPtr times = Must(builder.Finish());
    return arrow::RecordBatch::Make(
        arrow::schema({arrow::field("watermark", type), arrow::field("time", type)}),
        batch->num_rows(), {times, times});
  }
};

/// Lists the watermark that each row finds.
class WatermarkRecorder : public Operator {
 public:
  explicit WatermarkRecorder(Numbers& found) : found_(found) {}

  Status Push(int /*input*/, const BatchPtr& rows) override {
    found_.insert(found_.end(), rows->num_rows(), watermark_);
    return Status::OK();
  }
  Result<BatchPtr> Pull() override { return nullptr; }
  Status OnWatermark(int64_t millis) override {
    watermark_ = millis;
    return Status::OK();
  }

 private:
  Numbers& found_;
  int64_t watermark_ = -1;
};

class SlowToOpenInTask1 : public Collector {
 public:
  using Collector::Collector;

  Result<std::unique_ptr<SinkWriter>> MakeWriter(const WriteContext& context) const override {
    if (context.task_index == 1) std::this_thread::sleep_for(100ms);
    return Collector::MakeWriter(context);
  }
};

class RunningJobTest : public ::testing::Test {
 protected:
  RunningJobTest() {
    SetLogHandler([](LogLevel, std::string_view) {});
  }
  ~RunningJobTest() override { SetLogHandler(nullptr); }

  JobSpec Spec(Properties settings, SourceTraits traits = {.bounded = true}) {
    settings.Set("execution.checkpointing.interval", "10 ms");
    traits.identity = "counter";
    JobSpec spec{.id = "ab12", .plain_id = "ab12", .options = Must(JobOptions::Make(settings))};
    spec.plan = {{{.node = {.source = std::make_shared<Counter>(traits)}, .branches = {{}}}},
                 {{"t", std::make_shared<Collector>(writes_left_)}}};
    spec.host.storage = storage_;
    spec.host.home = home_;
    return spec;
  }

  Checkpoint LastCheckpoint() const {
    const CheckpointStore store(*storage_, HomeJobDirectory(home_, "ab12"));
    return Must(store.Load(Must(store.LatestNumber()).value()));
  }

  void ExpectEveryNumberOnce() const {
    Numbers found = LastCheckpoint().sinks.at("collector").state;
    std::ranges::sort(found);
    Numbers expected(kSplits * kRowsPerSplit);
    std::iota(expected.begin(), expected.end(), 0);
    EXPECT_EQ(found, expected);
  }

  const TemporaryDirectory temporary_;
  const std::string home_ = "file:" + temporary_.path();
  const std::shared_ptr<Storage> storage_ = MakeLocalStorage();
  std::atomic<int> writes_left_ = 0;
};

TEST_F(RunningJobTest, ExchangedRowsArriveOnceThroughRestarts) {
  writes_left_ = 1050;
  const Properties settings = {{"parallelism.default", "3"},
                               {"restart-strategy.exponential-delay.initial-backoff", "0"}};
  const auto job = Must(RunningJob::Start(Spec(settings), nullptr, {}));
  ASSERT_OK(job->Wait());
  EXPECT_EQ(job->status().state, JobState::kFinished);
  EXPECT_GT(job->status().restarts, 0);
  ExpectEveryNumberOnce();
}

TEST_F(RunningJobTest, AStoppedJobGoesOnWithAnotherParallelism) {
  for (const char* parallelism : {"4", "1", "7"}) {
    const auto job =
        Must(RunningJob::Start(Spec({{"parallelism.default", parallelism}}), nullptr, {}));
    job->WaitFor(30ms);
    job->RequestStop();
    ASSERT_OK(job->Wait());
  }
  ASSERT_OK(Must(RunningJob::Start(Spec({{"parallelism.default", "2"}}), nullptr, {}))->Wait());
  ExpectEveryNumberOnce();
}

TEST_F(RunningJobTest, ASourceThatCannotResumeCommitsOnlyWholeEvenBesideAStream) {
  JobSpec spec = Spec({}, {.identity = "query", .bounded = true, .resumable = false});
  spec.plan.sources.push_back({.node = {.source = std::make_shared<Counter>()},
                               .branches = {{.transforms = {std::make_shared<DropAll>()}}}});
  const auto job = Must(RunningJob::Start(std::move(spec), nullptr, {}));
  for (bool has_ended = false; !has_ended && job->status().checkpoint == 0;) {
    has_ended = job->WaitFor(5ms);
  }
  EXPECT_EQ(job->status().sinks.at(0).rows, kSplits * kRowsPerSplit);
}

TEST_F(RunningJobTest, ATaskThatStartsLateWithoutASplitHoldsNoWatermarkBack) {
  Numbers found;
  JobSpec spec = Spec({{"parallelism.default", "2"}});
  SourcePlan& plan = spec.plan.sources[0];
  plan.node.source = std::make_shared<Counter>(plan.node.source->traits(), /*split_count=*/1);
  plan.node.watermark = std::make_shared<AsTimes>();
  plan.node.emission = WatermarkEmission::kAfterEveryRow;
  plan.branches[0].via = Target::Operator(0);
  spec.plan.stateful.operators = {
      {.factory =
           [&](const OperatorContext&) { return std::make_unique<WatermarkRecorder>(found); },
       .inputs = {Partitioning()},
       .outputs = {{.to = Target::Sink(0)}},
       .is_single = true,
       .awaits_watermarks = true}};
  spec.plan.sinks[0].sink = std::make_shared<SlowToOpenInTask1>(writes_left_);
  ASSERT_OK(Must(RunningJob::Start(std::move(spec), nullptr, {}))->Wait());

  Numbers expected(kRowsPerSplit);
  std::iota(expected.begin(), expected.end(), -1);
  EXPECT_EQ(found, expected);
}

// The delays in milliseconds after failures at these seconds; -1 where the job gives up.
Numbers Delays(const Properties& settings, const Numbers& seconds) {
  RestartPolicy policy = Must(RestartPolicy::Make(settings));
  Numbers delays;
  for (const int64_t at : seconds)
    delays.push_back(policy.OnFailure(at * 1000).value_or(-1ms).count());
  return delays;
}

TEST(RestartPolicyTest, FollowsFlinksStrategies) {
  EXPECT_THAT(Delays({{"restart-strategy", "none"}}, {0}), ElementsAre(-1));
  EXPECT_THAT(Delays({{"restart-strategy", "fixed-delay"},
                      {"restart-strategy.fixed-delay.attempts", "2"},
                      {"restart-strategy.fixed-delay.delay", "10 s"}},
                     {0, 90'000, 180'000}),
              ElementsAre(10'000, 10'000, -1));
  EXPECT_THAT(Delays({{"restart-strategy.type", "failure-rate"}}, {0, 61, 100}),
              ElementsAre(1000, 1000, -1));
  EXPECT_THAT(
      Delays({{"restart-strategy.exponential-delay.max-backoff", "2 s"}}, {0, 1, 2, 3, 4000}),
      ElementsAre(1000, 1500, 2000, 2000, 1000));
}

TEST(JobOptionsTest, RefusesValuesOutOfRange) {
  EXPECT_ERROR(JobOptions::Make({{"parallelism.default", "0"}}), "must be from 1 to 1024");
  for (const char* interval : {"0", "999999999 d"}) {
    EXPECT_ERROR(JobOptions::Make({{"execution.checkpointing.interval", interval}}), "from 10 ms");
  }
}

}  // namespace
}  // namespace inlet
