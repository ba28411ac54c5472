// These operators pass rows on as they come.
#include "operators/sort/limit.h"
#include "operators/stateless/concatenate.h"
#include "operators/stateless/values.h"
#include "operators/tests/harness.h"

namespace inlet {
namespace {

using testing::ElementsAre;

BatchPtr FirstNumbers(int64_t count) { return MakeBatch(count, {Longs(count, std::identity())}); }

TEST(Limit, EndsAStreamOnceItHasEnough) {
  OperatorHarness harness(MakeLimit(3, 4), 2);
  ASSERT_OK(harness.Push(FirstNumbers(5)));
  ASSERT_OK(harness.Advance(std::chrono::minutes(1)));
  ASSERT_OK(harness.Checkpoint());
  EXPECT_THAT(LongsAt(harness.output(), 0), ElementsAre(3, 4));
  ASSERT_OK(harness.Push(FirstNumbers(5)));
  EXPECT_FALSE(harness.instance().needs_input());
  EXPECT_THAT(LongsAt(harness.output(), 0), ElementsAre(3, 4, 0, 1));
}

TEST(Limit, MayTakeNoRowOrAllTheRest) {
  EXPECT_FALSE(OperatorHarness(MakeLimit(2, 0)).instance().needs_input());
  EXPECT_THAT(LongsAt(RunToEnd(MakeLimit(2, std::nullopt), {FirstNumbers(4)}), 0),
              ElementsAre(2, 3));
}

TEST(Concatenate, SelectsEachOpenInputInTurn) {
  OperatorHarness harness(MakeConcatenate(3));
  ASSERT_OK(harness.End(1));
  EXPECT_EQ(harness.instance().selected_input(), 0);
  ASSERT_OK(harness.Push(FirstNumbers(2), 0));
  ASSERT_OK(harness.End(0));
  EXPECT_EQ(harness.instance().selected_input(), 2);
  ASSERT_OK(harness.Push(FirstNumbers(1), 2));
  EXPECT_THAT(LongsAt(harness.output(), 0), ElementsAre(0, 1, 0));
}

TEST(Values, GivesItsRowsInBatches) {
  OperatorHarness harness(
      MakeValues({{MakeIntegerLiteral(1)}, {MakeIntegerLiteral(2)}, {MakeIntegerLiteral(3)}}), 2);
  ASSERT_OK(harness.Drain());
  EXPECT_EQ(harness.output().size(), 2U);
  EXPECT_EQ(DescribeRows(harness.output()),
            DescribeRows({{"", Type::Of(TypeId::kInt)}}, {{"1"}, {"2"}, {"3"}}));
}

}  // namespace
}  // namespace inlet
