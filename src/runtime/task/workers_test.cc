// These tests send events between a reader and its workers, on a network where one task's messages
// pass another's.
#include "runtime/api/abilities/workers.h"

#include <arrow/api.h>

#include <array>
#include <random>
#include <thread>

#include "base/testing.h"
#include "runtime/task/mailbox.h"
#include "runtime/task/task.h"
#include "runtime/testing.h"

namespace inlet {
namespace {

constexpr int kRelayTasks = 4;
constexpr int64_t kRelayRows = 120;

BatchPtr NumbersFrom(int64_t first) {
  arrow::Int64Builder numbers;
  for (int64_t n = first; n < first + kRelayTasks; ++n) EXPECT_TRUE(numbers.Append(n).ok());
  return arrow::RecordBatch::Make(arrow::schema({{"n", arrow::int64()}}), kRelayTasks,
                                  {Must(numbers.Finish())});
}

/// Gives the numbers in order, a few at a time, from each task in turn.
class Relay : public UnreadSource,
              public SupportsWorkers,
              public SourceReader,
              public SupportsSourceEvents {
 public:
  Relay() : UnreadSource(SourceTraits()) {}

  Result<std::unique_ptr<SourceReader>> MakeReader(const ReadContext&) const override {
    return std::make_unique<Relay>();
  }
  Result<std::unique_ptr<SourceReader>> MakeWorker(const ReadContext& context) const override {
    return MakeReader(context);
  }
  Status AddSplits(const std::vector<Split>&) override {
    leads_ = has_turn_ = true;
    return Status::OK();
  }
  Result<std::optional<SplitBatch>> Read(Duration) override {
    const int giver = static_cast<int>(next_ / kRelayTasks % kRelayTasks);
    if (leads_ && giver == 0) {
      return SplitBatch{"relay", {.rows = NumbersFrom(std::exchange(next_, next_ + kRelayTasks))}};
    }
    has_turn_ = false;
    if (!leads_) {
      events_.push_back({.task = 0, .body = next_ + kRelayTasks});
      return SplitBatch{"relay", {.rows = NumbersFrom(next_)}};
    }
    events_.push_back({.task = giver, .body = next_});
    return std::nullopt;
  }
  std::vector<SourceEvent> TakeEvents() override { return std::exchange(events_, {}); }
  Status OnEvent(const SourceEvent& event) override {
    next_ = event.body;
    has_turn_ = next_ < kRelayRows;
    return Status::OK();
  }
  bool drained() const override { return !has_turn_; }
  std::vector<SplitProgress> Progress() override {
    return std::vector<SplitProgress>(leads_ ? 1 : 0, {.split = {"relay", next_}});
  }

 private:
  bool leads_ = false;
  bool has_turn_ = false;
  int64_t next_ = 0;
  std::vector<SourceEvent> events_;
};

/// Each task gets one row of each batch.
class DealtSink : public Sink, public SinkWriter, public Router {
 public:
  SinkTraits traits() const override {
    return {.location = "/dealt", .upserts = true, .needs_total_order = false};
  }
  Result<std::unique_ptr<SinkWriter>> MakeWriter(const WriteContext&) const override {
    return std::make_unique<DealtSink>();
  }
  RouterFactory router_factory() const override {
    return [](int) { return std::make_unique<DealtSink>(); };
  }
  Result<std::vector<BatchPtr>> Route(const BatchPtr& batch) override {
    std::vector<BatchPtr> shares(kRelayTasks);
    for (int task = 0; task < kRelayTasks; ++task) shares[task] = batch->Slice(task, 1);
    return shares;
  }
  Status Write(const BatchPtr& batch) override {
    written_.push_back(arrow::Int64Array(batch->column_data(0)).Value(0));
    return Status::OK();
  }
  Result<Json> Flush(const Barrier&) override { return Json(std::exchange(written_, {})); }

 private:
  std::vector<int64_t> written_;
};

/// Takes the next message from a random sender, and often none, so that several are under way.
class ShufflingLinks : public TaskLinks {
 public:
  /// By receiver, then by sender; the last sender is the coordinator.
  using Wires = std::array<std::array<Mailbox<TaskMessage>, kRelayTasks + 1>, kRelayTasks>;

  ShufflingLinks(int task, Wires& wires, Mailbox<CoordinatorMessage>& reports, int seed)
      : task_(task), wires_(wires), reports_(reports), chance_(seed * kRelayTasks + task) {}

  std::optional<TaskMessage> Receive(Duration) override {
    std::this_thread::sleep_for(std::chrono::microseconds(10));
    return wires_[task_][chance_() % (kRelayTasks + 1)].Receive(Duration(0));
  }
  void SendToPeer(int task, ChannelMessage message) override {
    wires_[task][task_].Send(std::move(message));
  }
  void SendToCoordinator(CoordinatorMessage message) override { reports_.Send(std::move(message)); }
  bool coordinator_is_busy() const override { return false; }

 private:
  const int task_;
  Wires& wires_;
  Mailbox<CoordinatorMessage>& reports_;
  std::mt19937 chance_;
};

class WorkersTest : public ::testing::TestWithParam<int> {
 protected:
  WorkersTest() {
    spec_.options.parallelism = kRelayTasks;
    const auto sink = std::make_shared<DealtSink>();
    spec_.graph = {
        .sources = {{.source = std::make_shared<Relay>(), .outputs = {{}}, .has_workers = true}},
        .sinks = {{.sink = sink, .input = Partitioning::Routed(sink->router_factory())}}};
    for (int task = 0; task < kRelayTasks; ++task) {
      threads_.emplace_back([this, task] {
        ShufflingLinks links(task, wires_, reports_, GetParam());
        RunTask(spec_, task, links);
      });
    }
  }
  ~WorkersTest() override { Broadcast(Halt{}); }

  void Broadcast(const TaskMessage& message) {
    for (auto& inboxes : wires_) inboxes.back().Send(message);
  }

  TaskSpec spec_;
  ShufflingLinks::Wires wires_;
  Mailbox<CoordinatorMessage> reports_;
  std::vector<std::jthread> threads_;
};

TEST_P(WorkersTest, EachCheckpointHasTheRowsBeforeItsPositionInOrder) {
  wires_[0].back().Send(AssignSplits{0, {{.split = {"relay", 0}}}});
  std::array<int64_t, kRelayTasks> counts{};
  for (int64_t position = 0; position < kRelayRows;) {
    std::this_thread::sleep_for(Duration(2));
    Broadcast(TriggerCheckpoint{.metadata = {nullptr}});
    for (int flushed = 0; flushed < kRelayTasks;) {
      const auto report = std::get<TaskReport>(reports_.Receive(std::chrono::minutes(1)).value());
      if (!report.flushed) continue;
      ++flushed;
      if (report.task == 0) position = report.splits[0].at(0).progress.split.position;
      for (const int64_t number : report.flushed->front()) {
        ASSERT_EQ(number, counts[report.task]++ * kRelayTasks + report.task);
      }
    }
    ASSERT_THAT(counts, ::testing::Each(position / kRelayTasks));
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, WorkersTest, ::testing::Range(0, 10));

}  // namespace
}  // namespace inlet
