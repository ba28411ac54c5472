// These tests give operators many times their budget. Each operator's own tests compare its spilled
// results with the model for every type.
#include "operators/aggregate/aggregate.h"
#include "operators/join/hash_join.h"
#include "operators/over/over.h"
#include "operators/sort/sort.h"
#include "operators/spill/spill_file.h"
#include "operators/tests/harness.h"

namespace inlet {
namespace {

constexpr int64_t kSmallMemory = 1 << 20;
constexpr int64_t kManyRows = 100'000;

Fields TwoLongs() { return Fields(2, {"", Type::Of(TypeId::kBigInt)}); }

/// Returns rows of a random key below `keys`, and their number.
BatchPtr KeyedRows(int64_t rows, int64_t keys, int seed) {
  std::mt19937 random(seed);
  return MakeBatch(
      rows, {Longs(rows, [&](int64_t) { return random() % keys; }), Longs(rows, std::identity())});
}

/// Expects the same rows in the same order from a small budget as from an ample one.
void ExpectToSpill(const OperatorFactory& make, const std::vector<BatchPtr>& inputs) {
  OperatorHarness ample(make, 500);
  OperatorHarness small(make, 500, 0, kSmallMemory);
  for (OperatorHarness* harness : {&ample, &small}) {
    for (int input = static_cast<int>(inputs.size()) - 1; input >= 0; --input) {
      ASSERT_OK(harness->Push(inputs[input], input));
      EXPECT_EQ(harness->CountSpillFiles() > 0, harness == &small);
      ASSERT_OK(harness->End(input));
    }
  }
  EXPECT_GT(ample.peak_bytes(), 2 * kSmallMemory);
  EXPECT_LE(small.peak_bytes(), kSmallMemory * 3 / 2);
  EXPECT_TRUE(
      Must(ConcatenateRows(small.output()))->Equals(*Must(ConcatenateRows(ample.output()))));
}

TEST(Spill, ManyGroups) {
  const Type number = Type::Of(TypeId::kBigInt);
  ExpectToSpill(
      MakeAggregate(
          {.keys = {0},
           .calls = {{.reduction = Reduction::kSum, .argument = 1, .type = number},
                     {.reduction = Reduction::kList, .argument = 1, .type = Type::Array(number)}},
           .input = TwoLongs()}),
      {KeyedRows(kManyRows, kManyRows / 2, 1)});
}

TEST(Spill, TheDistinctValuesOfOneGroup) {
  const AggregateCall count{.distinct = true, .type = Type::Of(TypeId::kBigInt)};
  ExpectToSpill(MakeAggregate({.calls = {count}, .input = TwoLongs()}),
                {KeyedRows(kManyRows, kManyRows, 2)});
}

TEST(Spill, ASumOfFloatsIsRoundedAsInMemory) {
  const Type single = Type::Of(TypeId::kFloat);
  std::mt19937 random(3);
  std::vector<float> values(kManyRows);
  for (float& value : values) value = static_cast<float>(random() % 100'000) / 7;
  const BatchPtr rows = AppendColumns(
      *KeyedRows(kManyRows, 5, 3),
      {std::make_shared<arrow::FloatArray>(kManyRows, arrow::Buffer::FromVector(values))});
  AggregateSpec spec{.keys = {0}, .input = TwoLongs()};
  spec.input.push_back({"", single});
  for (const bool distinct : {false, true}) {
    spec.calls.push_back(
        {.reduction = Reduction::kSum, .argument = 2, .distinct = distinct, .type = single});
  }
  ExpectToSpill(MakeAggregate(spec), {rows});
}

OperatorFactory JoinOfLongs(JoinKind kind, const std::vector<int>& keys) {
  return MakeHashJoin({.kind = kind,
                       .left_keys = keys,
                       .right_keys = keys,
                       .left_columns = TwoLongs(),
                       .right_columns = TwoLongs()});
}

TEST(Spill, AJoinOfManyKeys) {
  ExpectToSpill(JoinOfLongs(JoinKind::kFull, {0}),
                {KeyedRows(kManyRows / 4, kManyRows, 4), KeyedRows(kManyRows, kManyRows, 5)});
}

TEST(Spill, AJoinOfOneKeyOrNone) {
  const BatchPtr left = BatchOfJson(TwoLongs(), {{"1", "0"}, {"0", "1"}, {"null", "2"}});
  const BatchPtr right = KeyedRows(kManyRows, 1, 6);
  ExpectToSpill(JoinOfLongs(JoinKind::kLeft, {0}), {left, right});
  ExpectToSpill(JoinOfLongs(JoinKind::kMark, {0}), {left, right});
  ExpectToSpill(JoinOfLongs(JoinKind::kInner, {}), {left->Slice(1), right});
}

TEST(Spill, ASortWithAndWithoutALimit) {
  const BatchPtr rows = KeyedRows(kManyRows, 1'000, 7);
  ExpectToSpill(MakeSort({.order = {{0}}}), {rows});
  ExpectToSpill(MakeSort({.order = {{0}}, .limit = kManyRows / 3}), {rows});
}

TEST(Spill, ASmallLimitNeedsNoDisk) {
  OperatorHarness harness(MakeSort({.order = {{0}}, .limit = 100}), 500, 0, kSmallMemory);
  ASSERT_OK(harness.Push(KeyedRows(kManyRows, 1'000, 8)));
  EXPECT_EQ(harness.CountSpillFiles(), 0);
}

TEST(Spill, AnOverOfManyPartitions) {
  const OverCall row_number{
      {.type = Type::Of(TypeId::kBigInt)}, {}, {.kind = FrameEdge::Kind::kRows}};
  ExpectToSpill(MakeOver({.partition = {0}, .order = {{1, true}}, .calls = {row_number}}),
                {KeyedRows(kManyRows, 1'000, 9)});
}

TEST(SpillFile, KeepsSlicesOfEveryType) {
  std::mt19937 random(11);
  const BatchPtr rows = BatchOfJson(FieldsOf(AllSamples()), RandomRows(AllSamples(), 60, random));
  ScratchDirectory scratch;
  SpillFile file({.batch_rows = 25, .scratch = &scratch});
  for (const BatchPtr& part : {rows->Slice(0, 7), rows->Slice(7, 9), rows->Slice(16)}) {
    ASSERT_OK(file.Write(part));
  }
  std::vector<BatchPtr> batches;
  while (!file.is_read()) batches.push_back(Must(file.Read()));
  EXPECT_EQ(batches.size(), 3U);
  EXPECT_EQ(DescribeRows(batches), DescribeRows({rows}));
}

TEST(SpillFile, KeepsRowsWithoutColumnsAndIsDeleted) {
  ScratchDirectory scratch;
  const std::filesystem::path directory = Must(scratch.NewPath("")).parent_path();
  {
    SpillFile file({.batch_rows = 4, .scratch = &scratch});
    ASSERT_OK(file.Write(MakeBatch(7, {})));
    EXPECT_EQ(Must(file.Read())->num_rows(), 4);
    EXPECT_EQ(Must(file.Read())->num_rows(), 3);
    EXPECT_EQ(Must(file.Read()), nullptr);
  }
  EXPECT_TRUE(std::filesystem::is_empty(directory));
}

TEST(SpillFile, NamesTheSettingWhenAFileFails) {
  ScratchDirectory scratch;
  SpillFile file({.scratch = &scratch});
  ASSERT_OK(file.Write(KeyedRows(10, 10, 10)));
  const std::filesystem::path directory = Must(scratch.NewPath("")).parent_path();
  std::filesystem::resize_file(*std::filesystem::directory_iterator(directory), 20);
  EXPECT_ERROR(file.Read(), "io.tmp.dirs");
  std::filesystem::remove_all(directory);
  EXPECT_ERROR(file.Write(KeyedRows(10, 10, 10)), "io.tmp.dirs");
}

}  // namespace
}  // namespace inlet
