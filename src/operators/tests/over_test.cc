#include "operators/over/over.h"

#include "operators/tests/harness.h"
#include "operators/tests/model.h"

namespace inlet {
namespace {

FrameEdge RandomEdge(std::mt19937& random) {
  using enum FrameEdge::Kind;
  // The bound of a kValue edge is the order's own column, as for RANGE 0 PRECEDING.
  return {.kind = PickOne(std::array{kUnbounded, kRows, kRows, kPeers, kValue}, random),
          .rows = static_cast<int64_t>(random() % 7) - 3,
          .key = 3,
          .bound = 3};
}

/// Returns the rows of a sorted partition that the row at `current` sees.
JsonRows ModelFrame(const OverCall& call, const std::vector<Samples>& columns, const OverSpec& spec,
                    const JsonRows& partition, int64_t current) {
  JsonRows frame;
  for (int64_t row = 0; row < std::ssize(partition); ++row) {
    const auto side_of = [&](const FrameEdge& edge) {
      if (edge.kind == FrameEdge::Kind::kUnbounded) return std::strong_ordering::equal;
      if (edge.kind == FrameEdge::Kind::kRows) return row <=> current + edge.rows;
      return CompareRows(columns, spec.order, partition[row], partition[current]);
    };
    if (std::is_gteq(side_of(call.start)) && std::is_lteq(side_of(call.end))) {
      frame.push_back(partition[row]);
    }
  }
  return frame;
}

JsonRows ModelOver(const OverSpec& spec, const std::vector<Samples>& columns, JsonRows rows) {
  if (spec.latest_first) std::ranges::reverse(rows);
  std::vector<JsonRows> partitions;
  std::map<JsonRow, size_t> numbers;
  for (const JsonRow& row : rows) {
    const size_t number =
        numbers.emplace(CellsAt(row, spec.partition), numbers.size()).first->second;
    partitions.resize(numbers.size());
    partitions[number].push_back(row);
  }
  JsonRows results;
  for (JsonRows& partition : partitions) {
    std::ranges::stable_sort(partition, [&](const JsonRow& left, const JsonRow& right) {
      return std::is_lt(CompareRows(columns, spec.order, left, right));
    });
    for (int64_t row = 0; row < std::ssize(partition); ++row) {
      JsonRow& result = results.emplace_back(partition[row]);
      for (const OverCall& call : spec.calls) {
        const JsonRows frame = ModelFrame(call, columns, spec, partition, row);
        result.push_back(ReduceRows(call.aggregate, columns[0], frame));
      }
    }
  }
  return results;
}

TEST(Over, AgreesWithTheModel) {
  std::mt19937 random(1);
  for (const Samples& argument : AllSamples()) {
    for (const size_t count : {0, 8, 25, 25}) {
      SCOPED_TRACE(argument.type.ToString());
      const std::vector<Samples> columns = {argument, SamplesOf(TypeId::kBoolean),
                                            PickOne(AllSamples(), random),
                                            PickOne(AllSamples(), random)};
      OverSpec spec{.order = {RandomSortColumn(3, random)}, .latest_first = random() % 3 == 0};
      if (random() % 4 != 0) spec.partition = {2};
      Fields output = FieldsOf(columns);
      for (const Reduction reduction : kReductions) {
        AggregateCall call = RandomCall(reduction, argument.type, 0, 1, random);
        // In a frame, the last value is that of the last row, even with DISTINCT.
        if (reduction == Reduction::kLast) call.distinct = false;
        spec.calls.push_back({call, RandomEdge(random), RandomEdge(random)});
        output.push_back({"", call.type});
      }
      const JsonRows rows = RandomRows(columns, count, random);
      const BatchPtr input = BatchOfJson(FieldsOf(columns), rows);
      const auto expected = DescribeRows(output, ModelOver(spec, columns, rows));
      const int64_t batch_rows = RandomBatchRows(random);
      for (const int64_t memory : {kAmpleMemory, kNoMemory}) {
        ASSERT_EQ(DescribeRows(RunToEnd(MakeOver(spec), {input}, batch_rows, 0, memory)), expected);
      }
    }
  }
}

TEST(Over, ASlidingSumRecoversFromAnOverflowAndFromInfinity) {
  const auto expect_sums = [](const Type& type, const std::string& values,
                              const std::string& sums) {
    const OverCall call{{.reduction = Reduction::kSum, .type = type},
                        {.kind = FrameEdge::Kind::kRows, .rows = -1},
                        {.kind = FrameEdge::Kind::kRows}};
    const BatchPtr rows = MakeBatch(3, {ArrayOfJson(type, values)});
    EXPECT_EQ(DescribeRows(RunToEnd(MakeOver({.calls = {call}}), {rows})),
              DescribeRows({AppendColumns(*rows, {ArrayOfJson(type, sums)})}));
  };
  const std::string most(38, '9');
  expect_sums(Type::Decimal(38, 0), fmt::format(R"(["{}", "1", "-3"])", most),
              fmt::format(R"(["{}", null, "-2"])", most));
  expect_sums(Type::Of(TypeId::kDouble), "[Inf, 1, 2]", "[Inf, Inf, 3]");
}

TEST(Over, NumbersTheRowsOfPartitionsThatSpanChunks) {
  constexpr int64_t kRows = 10'000;
  const BatchPtr input = MakeBatch(
      kRows, {Longs(kRows, [](int64_t row) { return row % 3; }), Longs(kRows, std::identity())});
  const OverCall row_number{
      {.type = Type::Of(TypeId::kBigInt)}, {}, {.kind = FrameEdge::Kind::kRows}};
  const std::vector<BatchPtr> output =
      RunToEnd(MakeOver({.partition = {0}, .order = {{1}}, .calls = {row_number}}), {input}, 500);
  std::vector<int64_t> expected = LongsAt(output, 1);
  ASSERT_EQ(std::ssize(expected), kRows);
  for (int64_t& row : expected) row = row / 3 + 1;
  EXPECT_EQ(LongsAt(output, 2), expected);
}

}  // namespace
}  // namespace inlet
