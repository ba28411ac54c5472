#include "operators/sort/sort.h"

#include "operators/tests/harness.h"
#include "operators/tests/model.h"

namespace inlet {
namespace {

/// Sorts each third of the rows in a task of its own, and merges their batches in a random order.
std::vector<BatchPtr> SortInPhases(SortSpec spec, const BatchPtr& rows, int64_t batch_rows,
                                   int64_t memory, std::mt19937& random) {
  spec.phase = SortPhase::kLocal;
  const int64_t third = rows->num_rows() / 3 + 1;
  std::vector<std::vector<BatchPtr>> runs;
  std::vector<int> turns;
  for (int task = 0; task < 3; ++task) {
    const BatchPtr share = rows->Slice(std::min(task * third, rows->num_rows()), third);
    runs.push_back(RunToEnd(MakeSort(spec), {share}, batch_rows, task, memory));
    turns.insert(turns.end(), runs.back().size(), task);
  }
  std::ranges::shuffle(turns, random);
  std::vector<BatchPtr> interleaved;
  std::array<size_t, 3> sent{};
  for (const int task : turns) interleaved.push_back(runs[task][sent[task]++]);
  if (!interleaved.empty() && random() % 2 == 0) interleaved = {Must(ConcatenateRows(interleaved))};
  spec.phase = SortPhase::kGlobal;
  return RunToEnd(MakeSort(spec), interleaved, batch_rows, 0, memory);
}

TEST(Sort, IsStableInOnePhaseAndInTwo) {
  std::mt19937 random(1);
  for (const Samples& first : AllSamples()) {
    for (const size_t count : {0, 20, 250}) {
      SCOPED_TRACE(first.type.ToString());
      const std::vector<Samples> columns = {first, PickOne(AllSamples(), random)};
      SortSpec spec{.order = {RandomSortColumn(0, random), RandomSortColumn(1, random)}};
      if (random() % 3 == 0) spec.limit = random() % 40;
      const JsonRows rows = RandomRows(columns, count, random);
      const BatchPtr input =
          AppendColumns(*BatchOfJson(FieldsOf(columns), rows), {Longs(count, std::identity())});
      std::vector<int64_t> expected = LongsAt({input}, 2);
      std::ranges::stable_sort(expected, [&](int64_t left, int64_t right) {
        return std::is_lt(CompareRows(columns, spec.order, rows[left], rows[right]));
      });
      expected.resize(std::min<size_t>(count, spec.limit.value_or(count)));

      const int64_t batch_rows = RandomBatchRows(random);
      for (const int64_t memory : {kAmpleMemory, int64_t{4'000}, kNoMemory}) {
        ASSERT_EQ(LongsAt(RunToEnd(MakeSort(spec), {input}, batch_rows, 0, memory), 2), expected);
        ASSERT_EQ(LongsAt(SortInPhases(spec, input, batch_rows, memory, random), 2), expected);
      }
    }
  }
}

TEST(Sort, SortsManyChunksByLongKeys) {
  std::mt19937_64 random(2);
  constexpr int64_t kRows = 20'000;
  // Forty first keys use up the prefix, so the second key has to be loaded for each of them.
  const BatchPtr input = MakeBatch(
      kRows, {Longs(kRows, [&](int64_t) { return random() % 40 * 0x0765'4321'9abc'def1; }),
              Longs(kRows, [&](int64_t) { return random() >> random() % 64; }),
              Longs(kRows, std::identity())});
  const std::vector<int64_t> first = LongsAt({input}, 0);
  const std::vector<int64_t> second = LongsAt({input}, 1);
  std::vector<int64_t> expected = LongsAt({input}, 2);
  std::ranges::stable_sort(expected, {},
                           [&](int64_t row) { return std::pair(first[row], second[row]); });
  EXPECT_EQ(LongsAt(RunToEnd(MakeSort({.order = {{0}, {1}}}), {input}, 1'000), 2), expected);
}

TEST(Sort, WithALimitHoldsFewRows) {
  constexpr int64_t kRows = 300'000;
  OperatorHarness harness(MakeSort({.order = {{.column = 0, .descending = true}}, .limit = 4}));
  ASSERT_OK(harness.Push(MakeBatch(kRows, {Longs(kRows, [](int64_t row) { return row % 100'000; }),
                                           Longs(kRows, std::identity())})));
  // A row takes 16 bytes, and 41 more for its key and for sorting it.
  EXPECT_LT(harness.peak_bytes(), kRows * (16 + 41) / 4);
  ASSERT_OK(harness.End());
  EXPECT_THAT(LongsAt(harness.output(), 1), testing::ElementsAre(99'999, 199'999, 299'999, 99'998));
}

}  // namespace
}  // namespace inlet
