// What a job does for a sink beyond the bare commit protocol.
#include <arrow/api.h>

#include "base/testing.h"
#include "inlet/log.h"
#include "runtime/api/abilities/background_work.h"
#include "runtime/api/abilities/barrier_metadata.h"
#include "runtime/api/abilities/status_report.h"
#include "runtime/running_job.h"
#include "runtime/testing.h"
#include "storage/local_storage.h"

namespace inlet {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAreArray;
using ::testing::HasSubstr;

constexpr int64_t kLines = 100;

/// One split with the numbers below kLines. Number n is on line n + 1.
class NumberLines : public UnreadSource, public SplitEnumerator, public SourceReader {
 public:
  explicit NumberLines(int64_t batch_rows = 0)
      : UnreadSource({.identity = "lines", .bounded = true}), batch_rows_(batch_rows) {}

  Result<std::unique_ptr<SplitEnumerator>> MakeEnumerator(const ReadContext&) const override {
    return std::make_unique<NumberLines>();
  }
  Result<std::unique_ptr<SourceReader>> MakeReader(const ReadContext& context) const override {
    return std::make_unique<NumberLines>(context.batch_rows);
  }
  Result<std::vector<Split>> Discover(const std::vector<Split>&, bool from_start) override {
    return from_start ? std::vector<Split>{{"only", 0}} : std::vector<Split>();
  }
  Status AddSplits(const std::vector<Split>& splits) override {
    next_ = splits.at(0).position;
    return Status::OK();
  }
  Result<std::optional<SplitBatch>> Read(Duration) override {
    arrow::Int64Builder numbers;
    for (first_ = next_; next_ < std::min(kLines, first_ + batch_rows_); ++next_) {
      ARROW_RETURN_NOT_OK(numbers.Append(next_));
    }
    const auto schema = arrow::schema({arrow::field("n", arrow::int64())});
    return SplitBatch{
        "only",
        {.rows = arrow::RecordBatch::Make(schema, next_ - first_, {Must(numbers.Finish())})}};
  }
  Result<std::optional<RejectedRecord>> Trace(int64_t row) override {
    return RejectedRecord{.origin = "numbers.txt", .offset = first_ + row + 1};
  }
  std::vector<SplitProgress> Progress() override {
    return {{.split = {"only", next_, drained()}, .drained = drained()}};
  }
  bool drained() const override { return next_ == kLines; }

 private:
  int64_t batch_rows_;
  int64_t first_ = 0;
  int64_t next_ = 0;
};

/// What a ScriptedSink is to do, and what happened to it.
struct SinkScript {
  SinkTraits traits = {.identity = "scripted"};
  /// The column whose numbers are kept.
  int column = 0;
  std::set<int64_t> unfit;
  /// How many draining commits its background work takes.
  int background_steps = 0;
  std::string last_error;
  Status finish;

  std::vector<int64_t> committed;
  int64_t largest_batch = 0;
  int barriers = 0;
  int finishes = 0;
};

/// Its state counts the steps of background work that are done.
class ScriptedSink : public Sink,
                     public SinkWriter,
                     public SinkCommitter,
                     public SupportsBackgroundWork,
                     public SupportsBarrierMetadata,
                     public SupportsStatusReport {
 public:
  explicit ScriptedSink(SinkScript& script) : script_(script) {}

  SinkTraits traits() const override { return script_.traits; }
  Result<std::unique_ptr<SinkWriter>> MakeWriter(const WriteContext&) const override {
    return std::make_unique<ScriptedSink>(script_);
  }
  Result<std::unique_ptr<SinkCommitter>> MakeCommitter(const CommitterContext&) const override {
    return std::make_unique<ScriptedSink>(script_);
  }

  Status Check(const BatchPtr& batch) override {
    const auto is_unfit = [&](int64_t number) { return script_.unfit.contains(number); };
    return std::ranges::any_of(Values(batch), is_unfit) ? MarkBadRow(Error("it has no key"))
                                                        : Status::OK();
  }
  Status Write(const BatchPtr& batch) override {
    std::ranges::copy(Values(batch), std::back_inserter(written_));
    script_.largest_batch = std::max(script_.largest_batch, batch->num_rows());
    return Status::OK();
  }
  Result<Json> Flush(const Barrier& barrier) override {
    return Json{{"heard", barrier.metadata}, {"numbers", std::exchange(written_, {})}};
  }

  Result<Json> MakeBarrierMetadata(const Json&) override { return ++script_.barriers; }
  Result<Json> Prepare(const Json& state, const std::vector<Json>& flushed,
                       const CommitContext& context) override {
    for (const Json& report : flushed) {
      EXPECT_EQ(report["heard"], script_.barriers);
      for (const int64_t number : report["numbers"]) script_.committed.push_back(number);
    }
    return StepsDone(state) + (context.draining ? 1 : 0);
  }
  bool HasWork(const Json&) const override { return false; }
  Status Publish(const Json&) override { return Status::OK(); }
  Status Recover(const Json&) override { return Status::OK(); }
  SinkStatus Describe(const Json& state, const CommitContext&) const override {
    return {.files = StepsDone(state)};
  }
  bool HasBackgroundWork(const Json& state) const override {
    return StepsDone(state) < script_.background_steps;
  }
  StatusReport ReportStatus() const override { return {.last_error = script_.last_error}; }
  Status Finish() override {
    ++script_.finishes;
    return script_.finish;
  }

 private:
  static int StepsDone(const Json& state) { return state.is_null() ? 0 : state.get<int>(); }
  std::span<const int64_t> Values(const BatchPtr& batch) const {
    return {batch->column_data(script_.column)->GetValues<int64_t>(1),
            static_cast<size_t>(batch->num_rows())};
  }

  SinkScript& script_;
  std::vector<int64_t> written_;
};

class SinkAbilitiesTest : public ::testing::Test {
 protected:
  SinkAbilitiesTest() {
    SetLogHandler([](LogLevel, std::string_view) {});
  }
  ~SinkAbilitiesTest() override { SetLogHandler(nullptr); }

  JobSpec Spec(Properties settings = {}) {
    settings.Set("execution.checkpointing.interval", "10 ms");
    JobSpec spec{.id = "cd34", .plain_id = "cd34", .options = Must(JobOptions::Make(settings))};
    spec.plan = {
        {{.node = {.table = "lines", .source = std::make_shared<NumberLines>()}, .branches = {{}}}},
        {{"t", std::make_shared<ScriptedSink>(script_)}}};
    spec.host.storage = MakeLocalStorage();
    spec.host.home = "file:" + temporary_.path();
    return spec;
  }

  static std::unique_ptr<RunningJob> Start(JobSpec spec) {
    return Must(RunningJob::Start(std::move(spec), nullptr, {}));
  }

  void ExpectEveryFitNumberInOrder() const {
    std::vector<int64_t> expected;
    for (int64_t number = 0; number < kLines; ++number) {
      if (!script_.unfit.contains(number)) expected.push_back(number);
    }
    EXPECT_THAT(script_.committed, ElementsAreArray(expected));
  }

  const TemporaryDirectory temporary_;
  SinkScript script_;
};

TEST_F(SinkAbilitiesTest, EveryWriterGetsEachBarriersMetadata) {
  script_.background_steps = 3;
  ASSERT_OK(Start(Spec({{"parallelism.default", "3"}}))->Wait());
  EXPECT_GE(script_.barriers, 3);
  ExpectEveryFitNumberInOrder();
}

TEST_F(SinkAbilitiesTest, ABoundedJobCommitsUntilBackgroundWorkIsDone) {
  script_.background_steps = 4;
  const auto job = Start(Spec());
  ASSERT_OK(job->Wait());
  EXPECT_EQ(job->status().state, JobState::kFinished);
  EXPECT_EQ(job->status().sinks.at(0).files, 4);
  EXPECT_EQ(script_.finishes, 1);
}

TEST_F(SinkAbilitiesTest, AStopLeavesBackgroundWorkToTheNextRun) {
  script_.background_steps = std::numeric_limits<int>::max();
  auto job = Start(Spec());
  while (job->status().sinks.at(0).files == 0) ASSERT_FALSE(job->WaitFor(1ms));
  job->RequestStop();
  ASSERT_OK(job->Wait());
  EXPECT_EQ(job->status().state, JobState::kStopped);

  script_.background_steps = static_cast<int>(job->status().sinks.at(0).files) + 2;
  job = Start(Spec());
  ASSERT_OK(job->Wait());
  EXPECT_EQ(job->status().sinks.at(0).files, script_.background_steps);
  ExpectEveryFitNumberInOrder();
}

TEST_F(SinkAbilitiesTest, ACommittersLastErrorShowsInTheStatus) {
  script_.last_error = "the metastore is away";
  script_.background_steps = std::numeric_limits<int>::max();
  const auto job = Start(Spec());
  EXPECT_EQ(job->status().problem, "the metastore is away");
}

TEST_F(SinkAbilitiesTest, AFinishThatFailedIsRepeatedByTheNextRun) {
  script_.finish = Error("no sync");
  EXPECT_ERROR(Start(Spec())->Wait(), "no sync");
  script_.finish = Status::OK();
  ASSERT_OK(Start(Spec())->Wait());
  EXPECT_EQ(script_.finishes, 2);
  ExpectEveryFitNumberInOrder();
}

TEST_F(SinkAbilitiesTest, ARowThatTheSinkCannotHoldStopsTheJobAtItsRecord) {
  script_.unfit = {41, 77};
  EXPECT_THAT(Start(Spec())->Wait().message(),
              HasSubstr(R"(numbers.txt, line 42: it has no key; the record is: {"n":"41"})"));
}

TEST_F(SinkAbilitiesTest, SuchRowsBecomeDeadLettersAndTheRestKeepTheirOrder) {
  script_.unfit = {0, 41, 42, 99};
  SinkScript letters{.traits = {.identity = "letters"}, .column = 3};
  JobSpec spec = Spec();
  spec.plan.sinks.push_back({"dead letters", std::make_shared<ScriptedSink>(letters)});
  spec.has_dead_letters = true;
  const auto job = Start(std::move(spec));
  ASSERT_OK(job->Wait());
  ExpectEveryFitNumberInOrder();
  EXPECT_THAT(letters.committed, ElementsAreArray({1, 42, 43, 100}));
  EXPECT_EQ(job->status().skipped_records, 4);
}

// Only a lower bound, which a slow machine cannot break.
TEST_F(SinkAbilitiesTest, ARateLimitSpacesSmallBatchesOut) {
  script_.traits.rows_per_second = 200;
  const auto start = std::chrono::steady_clock::now();
  ASSERT_OK(Start(Spec())->Wait());
  EXPECT_GE(std::chrono::steady_clock::now() - start, 300ms);
  EXPECT_EQ(script_.largest_batch, 20);
  ExpectEveryFitNumberInOrder();
}

}  // namespace
}  // namespace inlet
