#include "operators/changelog/final_rows.h"

#include "operators/tests/harness.h"

namespace inlet {
namespace {

TEST(FinalRows, AgreesWithAStackForEachKeyAndForgetsRemovedRows) {
  std::mt19937 random(1);
  for (const int64_t count : {0, 30, 200, 200'000}) {
    for (const bool unique : {false, true}) {
      const ArrayPtr keys = Longs(count, [&](int64_t) { return random() % 20; });
      const ArrayPtr kinds = Longs(count, [&](int64_t) { return random() % 4; });
      const BatchPtr changes = MakeBatch(count, {keys, Longs(count, std::identity()), kinds});
      const std::vector<int64_t> key_of = LongsAt({changes}, 0);
      const std::vector<int64_t> kind_of = LongsAt({changes}, 2);
      std::vector<std::vector<int64_t>> stacks(20);
      for (int64_t row = 0; row < count; ++row) {
        const auto kind = static_cast<RowKind>(kind_of[row]);
        const bool adds = kind == RowKind::kInsert || kind == RowKind::kUpdateAfter;
        std::vector<int64_t>& stack = stacks[key_of[row]];
        if (!stack.empty() && (unique || !adds)) stack.pop_back();
        if (adds) stack.push_back(row);
      }
      std::vector<int64_t> expected;
      std::ranges::copy(std::views::join(stacks), std::back_inserter(expected));
      std::ranges::sort(expected);

      OperatorHarness harness(MakeFinalRows({0}, unique),
                              count > 200 ? 8192 : RandomBatchRows(random));
      ASSERT_OK(harness.Push(MakeBatch(
          count, {keys, changes->column(1), Must(arrow::compute::Cast(*kinds, arrow::int8()))})));
      EXPECT_LT(harness.reserved_bytes(), 3'000'000);
      ASSERT_OK(harness.End());
      EXPECT_EQ(LongsAt(harness.output(), 1), expected);
    }
  }
}

}  // namespace
}  // namespace inlet
