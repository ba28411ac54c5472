#include "operators/aggregate/aggregate.h"

#include "operators/tests/harness.h"
#include "operators/tests/model.h"
#include "runtime/api/key_groups.h"

namespace inlet {
namespace {

OperatorFactory AggregatePhaseOf(AggregateSpec spec, AggregatePhase phase) {
  spec.phase = phase;
  return MakeAggregate(std::move(spec));
}

/// Aggregates each half of the rows locally, and merges the halves in order, in three tasks by key.
std::vector<BatchPtr> AggregateInPhases(const AggregateSpec& spec, const BatchPtr& rows,
                                        int64_t batch_rows, int64_t memory = kAmpleMemory) {
  std::vector<int> keys(spec.keys.size());
  std::iota(keys.begin(), keys.end(), 0);
  const int tasks = keys.empty() ? 1 : 3;
  const std::unique_ptr<Router> router = RouteByKey(keys)(tasks);
  std::vector<std::vector<BatchPtr>> inboxes(tasks);
  const int64_t half = rows->num_rows() / 2;
  for (const BatchPtr& share : {rows->Slice(0, half), rows->Slice(half)}) {
    for (const BatchPtr& partials :
         RunToEnd(AggregatePhaseOf(spec, AggregatePhase::kLocal), {share}, batch_rows, 0, memory)) {
      const std::vector<BatchPtr> parts = Must(router->Route(partials));
      for (int task = 0; task < tasks; ++task) {
        if (parts[task]) inboxes[task].push_back(parts[task]);
      }
    }
  }
  std::vector<BatchPtr> results;
  for (const std::vector<BatchPtr>& inbox : inboxes) {
    std::ranges::copy(
        RunToEnd(AggregatePhaseOf(spec, AggregatePhase::kGlobal), inbox, batch_rows, 1, memory),
        std::back_inserter(results));
  }
  return results;
}

JsonRows ModelAggregate(const AggregateSpec& spec, const Samples& argument, const JsonRows& rows) {
  JsonRows results;
  if (spec.keys.empty()) results.emplace_back();
  std::map<JsonRow, JsonRows> groups;
  for (const JsonRow& row : rows) {
    const JsonRow key = CellsAt(row, spec.keys);
    if (std::ranges::count(results, key) == 0) results.push_back(key);
    groups[key].push_back(row);
  }
  for (JsonRow& result : results) {
    const JsonRows& group = groups[result];
    for (const AggregateCall& call : spec.calls)
      result.push_back(ReduceRows(call, argument, group));
  }
  return results;
}

/// Returns the argument, a filter, and two columns that may be keys.
std::vector<Samples> RandomAggregateColumns(const Samples& argument, std::mt19937& random) {
  return {argument, SamplesOf(TypeId::kBoolean), PickOne(AllSamples(), random),
          PickOne(AllSamples(), random)};
}

/// Returns an aggregate with one call of each reduction.
AggregateSpec RandomAggregate(const std::vector<Samples>& columns, const std::vector<int>& keys,
                              std::mt19937& random) {
  AggregateSpec spec{.keys = keys, .input = FieldsOf(columns)};
  for (const Reduction reduction : kReductions)
    spec.calls.push_back(RandomCall(reduction, columns[0].type, 0, 1, random));
  return spec;
}

Fields OutputOfAggregate(const AggregateSpec& spec) {
  Fields output;
  for (const int key : spec.keys) output.push_back(spec.input[key]);
  for (const AggregateCall& call : spec.calls) output.push_back({"", call.type});
  return output;
}

TEST(Aggregate, AgreesWithTheModelInOnePhaseAndInTwo) {
  std::mt19937 random(1);
  for (const Samples& argument : AllSamples()) {
    for (const std::vector<int>& keys : std::vector<std::vector<int>>{{}, {2}, {3, 2}}) {
      SCOPED_TRACE(fmt::format("{} by {}", argument.type.ToString(), keys));
      const std::vector<Samples> columns = RandomAggregateColumns(argument, random);
      const AggregateSpec spec = RandomAggregate(columns, keys, random);
      const Fields output = OutputOfAggregate(spec);
      for (const size_t count : {0, 50}) {
        const JsonRows rows = RandomRows(columns, count, random);
        const BatchPtr input = BatchOfJson(spec.input, rows);
        const auto expected = DescribeRows(output, ModelAggregate(spec, argument, rows));
        const int64_t batch_rows = RandomBatchRows(random);
        ASSERT_EQ(DescribeRows(RunToEnd(MakeAggregate(spec), {input}, batch_rows)), expected);
        ASSERT_EQ(Sorted(DescribeRows(AggregateInPhases(spec, input, batch_rows))),
                  Sorted(expected));
      }
    }
  }
}

TEST(Aggregate, AgreesWithTheModelWhenItSpills) {
  std::mt19937 random(3);
  for (const Samples& argument : AllSamples()) {
    for (const std::vector<int>& keys : std::vector<std::vector<int>>{{}, {3, 2}}) {
      SCOPED_TRACE(fmt::format("{} by {}", argument.type.ToString(), keys));
      const std::vector<Samples> columns = RandomAggregateColumns(argument, random);
      const bool allows_distinct = keys.empty() || random() % 2 == 0;
      AggregateSpec spec = RandomAggregate(columns, keys, random);
      for (AggregateCall& call : spec.calls) call.distinct &= allows_distinct;
      const Fields output = OutputOfAggregate(spec);
      const JsonRows rows = RandomRows(columns, 40, random);
      const BatchPtr input = BatchOfJson(spec.input, rows);
      const auto expected = DescribeRows(output, ModelAggregate(spec, argument, rows));
      const int64_t batch_rows = PickOne(std::array{3, 7}, random);
      ASSERT_EQ(DescribeRows(RunToEnd(MakeAggregate(spec), {input}, batch_rows, 0, kNoMemory)),
                expected);
      ASSERT_EQ(Sorted(DescribeRows(AggregateInPhases(spec, input, batch_rows, kNoMemory))),
                Sorted(expected));
    }
  }
}

TEST(Aggregate, KeepsTheRulesOfArithmetic) {
  struct Case {
    Reduction reduction;
    Type type;
    std::string values;
    std::string result;
  };
  const Type single = Type::Of(TypeId::kFloat);
  const Type number = Type::Of(TypeId::kDouble);
  const Type decimal = Type::Decimal(38, 0);
  const std::string most(38, '9');
  const std::vector<Case> cases = {
      {Reduction::kSum, single, "[16777216, 1, 1]", "16777216"},
      {Reduction::kSum, number, "[-0.0]", "0.0"},
      {Reduction::kSum, Type::Of(TypeId::kBigInt), "[9223372036854775807, 1]",
       "-9223372036854775808"},
      {Reduction::kSum, decimal, fmt::format(R"(["{}", "1"])", most), "null"},
      {Reduction::kSum, decimal, fmt::format(R"(["{0}", "{0}", "{0}", "{0}"])", most), "null"},
      {Reduction::kSum, decimal, fmt::format(R"(["-{0}", "-{0}", "{0}", null])", most),
       "\"-" + most + '"'},
      {Reduction::kMin, number, "[NaN, 2, NaN, 1]", "1"},
      {Reduction::kMax, single, "[NaN, 2, NaN, 1]", "2"},
      {Reduction::kMax, number, "[NaN, null]", "NaN"},
      {Reduction::kMin, number, "[0.0, -0.0]", "0.0"},
      {Reduction::kMax, number, "[-0.0, 0.0]", "-0.0"},
  };
  for (const auto& [reduction, type, values, result] : cases) {
    const AggregateSpec spec{.calls = {{.reduction = reduction, .type = type}},
                             .input = {{"", type}}};
    const ArrayPtr column = ArrayOfJson(type, values);
    const BatchPtr rows = MakeBatch(column->length(), {column});
    const auto expected = DescribeRows(spec.input, {{result}});
    EXPECT_EQ(DescribeRows(RunToEnd(MakeAggregate(spec), {rows})), expected) << values;
    if (!CanAggregateLocally(spec.calls)) continue;
    EXPECT_EQ(DescribeRows(AggregateInPhases(spec, rows, 1)), expected) << values;
  }
}

TEST(Aggregate, IsNotSplitWhereOrderOrDistinctMatters) {
  EXPECT_TRUE(CanAggregateLocally({{}, {.reduction = Reduction::kMax}}));
  EXPECT_FALSE(CanAggregateLocally({{}, {.distinct = true}}));
  EXPECT_FALSE(CanAggregateLocally({{.reduction = Reduction::kLast}}));
  EXPECT_FALSE(
      CanAggregateLocally({{.reduction = Reduction::kSum, .type = Type::Of(TypeId::kFloat)}}));
}

TEST(Aggregate, ALocalPhaseThatDoesNotReducePassesRowsOnAndLosesNone) {
  std::mt19937 random(2);
  const std::vector<Samples> columns = {{Type::Of(TypeId::kBigInt), {"-1", "-2"}},
                                        SamplesOf(TypeId::kBoolean),
                                        SamplesOf(TypeId::kDecimal),
                                        SamplesOf(TypeId::kVarChar)};
  const AggregateSpec spec{
      .keys = {0},
      .calls =
          {{.argument = 3, .filter = 1, .type = Type::Of(TypeId::kBigInt)},
           {.argument = 3, .distinct = true, .type = Type::Of(TypeId::kBigInt)},
           {.reduction = Reduction::kSum, .argument = 2, .type = columns[2].type},
           {.reduction = Reduction::kMin, .argument = 2, .filter = 1, .type = columns[2].type},
           {.reduction = Reduction::kMax, .argument = 3, .filter = 1, .type = columns[3].type}},
      .input = FieldsOf(columns)};
  const BatchPtr few_keys = BatchOfJson(spec.input, RandomRows(columns, 60, random));
  arrow::ArrayVector unique = {Longs(8192 * 17, std::identity())};
  for (size_t column = 1; column < columns.size(); ++column) {
    unique.push_back(Must(arrow::MakeArrayOfNull(ToArrow(columns[column].type), 8192 * 17)));
  }

  OperatorHarness local(AggregatePhaseOf(spec, AggregatePhase::kLocal));
  ASSERT_OK(local.Push(MakeBatch(8192 * 17, unique)));
  EXPECT_EQ(std::ssize(LongsAt(local.output(), 0)), 8192 * 17);
  EXPECT_EQ(local.reserved_bytes(), 0);
  ASSERT_OK(local.Push(few_keys));
  const BatchPtr passed = local.output().back();
  EXPECT_EQ(passed->num_rows(), 60);
  EXPECT_TRUE(passed->schema()->Equals(local.output().front()->schema()));
  EXPECT_EQ(DescribeRows(RunToEnd(AggregatePhaseOf(spec, AggregatePhase::kGlobal), {passed})),
            DescribeRows(RunToEnd(MakeAggregate(spec), {few_keys})));
}

TEST(Aggregate, HoldsItsGroupsUntilTheInputEndsWhateverTheTime) {
  OperatorHarness harness(MakeAggregate({.keys = {0}, .input = {{"", Type::Of(TypeId::kBigInt)}}}));
  ASSERT_OK(harness.Push(MakeBatch(1'000, {Longs(1'000, std::identity())})));
  ASSERT_OK(harness.Advance(std::chrono::hours(24)));
  ASSERT_OK(harness.Checkpoint());
  EXPECT_THAT(harness.output(), testing::IsEmpty());
  EXPECT_GT(harness.reserved_bytes(), 8'000);
  ASSERT_OK(harness.End());
  EXPECT_EQ(LongsAt(harness.output(), 0).size(), 1'000U);
}

}  // namespace
}  // namespace inlet
