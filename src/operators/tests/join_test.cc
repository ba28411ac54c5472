#include "operators/join/hash_join.h"
#include "operators/tests/harness.h"
#include "operators/tests/model.h"
#include "types/key_hash.h"

namespace inlet {
namespace {

Result<std::vector<BatchPtr>> RunJoin(const JoinSpec& spec, const BatchPtr& left,
                                      const BatchPtr& right, int64_t batch_rows, int task_index = 0,
                                      int64_t memory = kAmpleMemory) {
  OperatorHarness harness(MakeHashJoin(spec), batch_rows, task_index, memory);
  EXPECT_EQ(harness.instance().selected_input(), 1);
  ARROW_RETURN_NOT_OK(harness.Push(right, 1));
  ARROW_RETURN_NOT_OK(harness.End(1));
  ARROW_RETURN_NOT_OK(harness.Push(left, 0));
  ARROW_RETURN_NOT_OK(harness.End(0));
  return harness.output();
}

/// Joins rows of three columns, on the condition, if any, that the left's last is the lower.
/// Returns nothing where a subquery has two values.
std::optional<JsonRows> ModelJoin(const JoinSpec& spec, const JsonRows& lefts,
                                  const JsonRows& rights) {
  const auto matches = [&](const JsonRow& left, const JsonRow& right) {
    const JsonRow key = CellsAt(left, spec.left_keys);
    if (key != CellsAt(right, spec.right_keys) || std::ranges::count(key, "null") > 0) return false;
    return !spec.condition ||
           (left[2] != "null" && right[2] != "null" && std::stoi(left[2]) < std::stoi(right[2]));
  };
  JsonRows joined;
  const auto add = [&](const JsonRow& left, const JsonRow& right) {
    std::ranges::copy(right, std::back_inserter(joined.emplace_back(left)));
  };
  const JsonRow nulls(3, "null");
  for (const JsonRow& left : lefts) {
    int count = 0;
    for (const JsonRow& right : rights) {
      if (!matches(left, right)) continue;
      ++count;
      if (spec.kind != JoinKind::kMark) add(left, right);
    }
    if (spec.kind == JoinKind::kSingle && count > 1) return std::nullopt;
    if (spec.kind == JoinKind::kMark) {
      add(left, {count > 0 ? "true" : "false"});
    } else if (count == 0 && spec.kind != JoinKind::kInner && spec.kind != JoinKind::kRight) {
      add(left, nulls);
    }
  }
  if (spec.kind != JoinKind::kRight && spec.kind != JoinKind::kFull) return joined;
  for (const JsonRow& right : rights) {
    if (std::ranges::none_of(lefts, [&](const JsonRow& left) { return matches(left, right); })) {
      add(nulls, right);
    }
  }
  return joined;
}

TEST(HashJoin, AgreesWithNestedLoops) {
  using enum JoinKind;
  std::mt19937 random(1);
  const Samples& number = SamplesOf(TypeId::kInt);
  const ExpressionPtr is_lower =
      Must(MakeCall("<", {MakeColumn(2, number.type, "l"), MakeColumn(5, number.type, "r")}, {}));
  for (int round = 0; round < 300; ++round) {
    SCOPED_TRACE(round);
    const Samples& first = PickOne(AllSamples(), random);
    const Samples& second = PickOne(AllSamples(), random);
    const std::vector<Samples> left = {first, second, number};
    const std::vector<Samples> right = {second, first, number};
    JoinSpec spec{.kind = PickOne(std::array{kInner, kLeft, kRight, kFull, kSingle, kMark}, random),
                  .condition = random() % 2 == 0 ? is_lower : nullptr,
                  .left_columns = FieldsOf(left),
                  .right_columns = FieldsOf(right)};
    for (int key = 0, keys = static_cast<int>(random() % 3); key < keys; ++key) {
      spec.left_keys.push_back(key);
      spec.right_keys.push_back(1 - key);
    }
    const JsonRows lefts = RandomRows(left, PickOne(std::array{0, 5, 12}, random), random);
    const JsonRows rights = RandomRows(right, PickOne(std::array{0, 1, 3, 12}, random), random);

    const auto run = [&, batch_rows = RandomBatchRows(random)](int task_index, int64_t memory) {
      return RunJoin(spec, BatchOfJson(spec.left_columns, lefts),
                     BatchOfJson(spec.right_columns, rights), batch_rows, task_index, memory);
    };

    const std::optional<JsonRows> expected = ModelJoin(spec, lefts, rights);
    if (!expected) {
      EXPECT_ERROR(run(0, kAmpleMemory), "gave more than one row");
      EXPECT_ERROR(run(0, kNoMemory), "gave more than one row");
      continue;
    }
    Fields output = spec.left_columns;
    std::ranges::copy(
        spec.kind == kMark ? FieldsOf({SamplesOf(TypeId::kBoolean)}) : spec.right_columns,
        std::back_inserter(output));
    const std::vector<std::string> rows = DescribeRows(output, *expected);
    ASSERT_EQ(DescribeRows(Must(run(0, kAmpleMemory))), rows);
    ASSERT_EQ(DescribeRows(Must(run(0, kNoMemory))), rows);
    // One of several tasks need not restore the order.
    ASSERT_EQ(Sorted(DescribeRows(Must(run(1, kNoMemory)))), Sorted(rows));
  }
}

TEST(HashJoin, FindsTheRowsAfterAKeyWhoseHashCollides) {
  const Fields columns = {{"", Type::Of(TypeId::kBigInt)}};
  const BatchPtr right = BatchOfJson(columns, {{"5644501598594223180"}, {"null"}, {"5"}, {"6"}});
  const std::vector<uint64_t> hashes = HashKeys(right->columns(), right->num_rows());
  ASSERT_EQ(hashes[0], hashes[1]);
  const JoinSpec spec{
      .left_keys = {0}, .right_keys = {0}, .left_columns = columns, .right_columns = columns};
  const auto joined = Must(RunJoin(spec, BatchOfJson(columns, {{"5"}, {"6"}}), right, 100));
  EXPECT_THAT(LongsAt(joined, 1), ::testing::ElementsAre(5, 6));
}

TEST(HashJoin, MakesAFanOutOneBatchAtATime) {
  const Fields columns = {{"", Type::Of(TypeId::kBigInt)}};
  OperatorHarness harness(MakeHashJoin({.left_columns = columns, .right_columns = columns}), 100);
  const BatchPtr rows = MakeBatch(10'000, {Longs(10'000, std::identity())});
  ASSERT_OK(harness.Push(rows, 1));
  ASSERT_OK(harness.End(1));
  EXPECT_GE(harness.reserved_bytes(), 80'000);
  ASSERT_OK(harness.instance().Push(0, rows->Slice(0, 2)));
  EXPECT_EQ(Must(harness.instance().Pull())->num_rows(), 100);
  ASSERT_OK(harness.Drain());
  EXPECT_EQ(LongsAt(harness.output(), 1).size(), 19'900U);
}

}  // namespace
}  // namespace inlet
