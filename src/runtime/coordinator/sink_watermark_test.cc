#include "runtime/coordinator/sink_watermark.h"

#include "base/testing.h"

namespace inlet {
namespace {

using namespace std::chrono_literals;
using ::testing::HasSubstr;

class Unchanged : public Transform {
  Result<BatchPtr> Apply(const BatchPtr& batch) const override { return batch; }
};

struct Partition {
  std::optional<int64_t> watermark;
  std::optional<int64_t> backlog = 0;
  Duration quiet_for = 0s;
  bool drained = false;
};

class WatermarkTest : public ::testing::Test {
 protected:
  CommitContext Combine(const std::vector<Partition>& partitions,
                        std::optional<int64_t> previous = std::nullopt) const {
    const TaskSpec spec{.options = {.idle_timeout = 1min, .watermark_max_ahead = 24h},
                        .clock = &clock_};
    SourceState source(node_, {.split_noun = "partition"}, spec);
    for (const Partition& partition : partitions) {
      const Split split{.id = fmt::format("orders-{}", source.splits().size())};
      source.Add({.split = split});
      source.Update({{{.split = split, .backlog = partition.backlog, .drained = partition.drained},
                      partition.watermark,
                      clock_.WallMillis() - partition.quiet_for.count(),
                      partition.quiet_for}});
    }
    return CombineWatermarks({&source}, previous);
  }

  const ManualClock clock_{1'000'000'000};
  SourceNode node_{.table = "orders_in", .watermark = std::make_shared<Unchanged>()};
};

TEST_F(WatermarkTest, TheSlowestSplitCountsAndIsNamed) {
  const CommitContext context = Combine({{30}, {10, 1500}, {20}});
  EXPECT_EQ(context.watermark.millis, 10);
  EXPECT_EQ(context.watermark.note,
            "it follows partition orders-1, which has 1,500 records still to read");
}

TEST_F(WatermarkTest, AnEmptySplitHoldsItBackUntilItIsIdle) {
  const CommitContext held = Combine({{30}, {.quiet_for = 59s}});
  EXPECT_EQ(held.watermark.millis, std::nullopt);
  EXPECT_THAT(held.watermark.note, HasSubstr("1 empty partition (orders-1); it becomes idle after "
                                             "1 min without a record ('table.exec.source.idle"));
  EXPECT_EQ(Combine({{30}, {.quiet_for = 60s}}).watermark.millis, 30);
  EXPECT_EQ(Combine({{30}, {.drained = true}}).watermark.millis, 30);
}

TEST_F(WatermarkTest, ASplitThatHasABacklogOrDoesNotAnswerIsNeverIdle) {
  EXPECT_EQ(Combine({{30}, {10, 1, 1h}}).watermark.millis, 10);
  const CommitContext silent = Combine({{30, 0, 1h}, {10, std::nullopt, 1h}});
  EXPECT_EQ(silent.watermark.millis, 10);
  EXPECT_EQ(silent.quiet_for, 0s);
  EXPECT_THAT(silent.watermark.note, HasSubstr("orders-1, which has not answered"));
}

TEST_F(WatermarkTest, WhenAllAreIdleTheHighestCounts) {
  const CommitContext context = Combine({{30, 0, 3min}, {10, 0, 2min}});
  EXPECT_EQ(context.watermark.millis, 30);
  EXPECT_EQ(context.quiet_for, 2min);
}

TEST_F(WatermarkTest, ItDoesNotGoBackWhenAnIdleSplitWakes) {
  EXPECT_EQ(Combine({{30}, {11}}, /*previous=*/30).watermark.millis, 30);
}

TEST_F(WatermarkTest, ATablesTimeoutOfZeroMeansNeverIdle) {
  node_.idle_timeout = 0s;
  const CommitContext context = Combine({{30}, {10, 0, 1000h}});
  EXPECT_EQ(context.watermark.millis, 10);
  EXPECT_THAT(context.watermark.note, HasSubstr("'scan.watermark.idle-timeout' is 0"));
}

TEST_F(WatermarkTest, ATableWithoutOneIsNamed) {
  node_.watermark = nullptr;
  EXPECT_THAT(Combine({{}}).watermark.note, HasSubstr("orders_in declares no WATERMARK"));
}

}  // namespace
}  // namespace inlet
