#include <gmock/gmock.h>

#include <map>

#include "operators/lookup/lookup_join.h"
#include "operators/tests/harness.h"

namespace inlet {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::IsEmpty;

const Field kNumber{"n", Type::Of(TypeId::kBigInt)};

/// A fake dimension has a number for each row, and notes the keys that it is asked for.
struct FakeDimension : LookupSource {
  struct Reader : LookupReader {
    explicit Reader(const FakeDimension& table) : table(table) {}

    Result<LookupMatches> Find(const BatchPtr& keys) override {
      const auto& wanted = static_cast<const arrow::Int64Array&>(*keys->column(0));
      table.questions.emplace_back(wanted.raw_values(), wanted.raw_values() + wanted.length());
      LookupMatches matches;
      JsonRows rows;
      for (int32_t key = 0; key < wanted.length(); ++key) {
        const auto [first, end] = table.rows.equal_range(wanted.Value(key));
        for (const auto& [id, value] : std::ranges::subrange(first, end)) {
          rows.push_back({std::to_string(id), std::to_string(value)});
          matches.key_of_row.push_back(key);
        }
      }
      matches.rows = BatchOfJson({kNumber, kNumber}, rows);
      return matches;
    }

    const FakeDimension& table;
  };

  Result<std::unique_ptr<LookupReader>> MakeReader() const override {
    return std::make_unique<Reader>(*this);
  }

  std::multimap<int64_t, int64_t> rows;
  mutable std::vector<std::vector<int64_t>> questions;
};

class LookupJoinTest : public testing::Test {
 protected:
  void Start(std::optional<PartialCache> cache, LookupRetry retry = {}, int64_t batch_rows = 8192,
             int64_t memory_bytes = kAmpleMemory) {
    const auto column = [](int position) { return MakeColumn(position, kNumber.type, ""); };
    const LookupJoinSpec spec{
        .table = {.lookup = KeyedLookup{table_, cache}, .keys = {column(0)}, .values = {column(1)}},
        .is_outer = true,
        .left_columns = {kNumber},
        .left_keys = {column(0)},
        .retry = retry};
    join_.emplace(Must(MakeLookupJoin(spec)), batch_rows, 0, memory_bytes);
  }

  void Send(const std::vector<std::string>& keys) {
    JsonRows rows;
    for (const std::string& key : keys) rows.push_back({key});
    EXPECT_OK(join_->Push(BatchOfJson({kNumber}, rows)));
  }

  void ExpectOutput(const JsonRows& rows) {
    EXPECT_EQ(DescribeRows(join_->output()), DescribeRows({kNumber, kNumber}, rows));
  }

  std::vector<std::vector<int64_t>> TakeQuestions() { return std::exchange(table_->questions, {}); }

  const std::shared_ptr<FakeDimension> table_ = std::make_shared<FakeDimension>();
  std::optional<OperatorHarness> join_;
};

TEST_F(LookupJoinTest, AsksOnceForEachKeyOfABatchAndNeverForNull) {
  table_->rows = {{1, 10}, {2, 20}, {2, 21}};
  Start(std::nullopt);
  Send({"2", "null", "1", "3", "2"});
  Send({"1"});
  Send({"null"});
  EXPECT_THAT(TakeQuestions(), ElementsAre(ElementsAre(2, 1, 3), ElementsAre(1)));
  ExpectOutput({{"2", "20"},
                {"2", "21"},
                {"null", "null"},
                {"1", "10"},
                {"3", "null"},
                {"2", "20"},
                {"2", "21"},
                {"1", "10"},
                {"null", "null"}});
}

TEST_F(LookupJoinTest, AnAnswerExpiresAfterItsWriteHoweverOftenItIsUsed) {
  table_->rows = {{1, 10}};
  Start(PartialCache{.expire_after_write = 10s});
  for (int round = 0; round < 3; ++round) {
    Send({"1", "2"});
    table_->rows = {{1, 11}, {2, 20}};
    EXPECT_OK(join_->Advance(5s));
  }
  ExpectOutput({{"1", "10"}, {"2", "null"}, {"1", "10"}, {"2", "null"}, {"1", "11"}, {"2", "20"}});
}

TEST_F(LookupJoinTest, AnAnswerExpiresAfterItsLastUse) {
  Start(PartialCache{.expire_after_access = 10s});
  Send({"1", "2"});
  for (const auto& keys : std::vector<std::vector<std::string>>{{"1"}, {"1", "2"}}) {
    EXPECT_OK(join_->Advance(6s));
    Send(keys);
  }
  EXPECT_THAT(TakeQuestions(), ElementsAre(ElementsAre(1, 2), ElementsAre(2)));
}

TEST_F(LookupJoinTest, AFullCacheForgetsTheKeyThatWasUsedLongestAgo) {
  Start(PartialCache{.max_rows = 2});
  for (const char* key : {"1", "2", "1", "3"}) Send({key});
  TakeQuestions();
  Send({"1", "2", "3"});
  EXPECT_THAT(TakeQuestions(), ElementsAre(ElementsAre(2)));
}

TEST_F(LookupJoinTest, AMissingKeyNeedNotBeCached) {
  table_->rows = {{1, 10}};
  Start(PartialCache{.max_rows = 9, .keeps_missing_keys = false});
  Send({"1", "2"});
  Send({"1", "2"});
  EXPECT_THAT(TakeQuestions(), ElementsAre(ElementsAre(1, 2), ElementsAre(2)));
}

TEST_F(LookupJoinTest, ACacheWithoutASizeStaysWithinTheBudget) {
  constexpr int64_t kBudget = 4 << 20;
  Start(PartialCache{.expire_after_write = 1h}, {}, 8192, kBudget);
  EXPECT_OK(join_->Push(MakeBatch(100'000, {Longs(100'000, std::identity())})));
  EXPECT_LE(join_->peak_bytes(), kBudget);
  TakeQuestions();
  Send({"0", "99999"});
  EXPECT_THAT(TakeQuestions(), ElementsAre(ElementsAre(0)));
}

TEST_F(LookupJoinTest, ARetryPassesTheCacheAndKeepsTheOrderOfRows) {
  table_->rows = {{1, 10}};
  Start(PartialCache{.max_rows = 9}, {.delay = 1s, .attempts = 5});
  EXPECT_OK(join_->instance().OnWatermark(7));
  Send({"1", "2"});
  EXPECT_OK(join_->instance().OnWatermark(8));
  Send({"1"});
  EXPECT_OK(join_->Advance(1s));
  EXPECT_THAT(join_->output(), IsEmpty());
  EXPECT_EQ(join_->instance().held_rows().count, 3);
  EXPECT_EQ(join_->instance().held_rows().watermark, 7);

  table_->rows.emplace(2, 20);
  EXPECT_OK(join_->Advance(1s));
  ExpectOutput({{"1", "10"}, {"2", "20"}, {"1", "10"}});
  EXPECT_THAT(TakeQuestions(), ElementsAre(ElementsAre(1, 2), ElementsAre(2), ElementsAre(2)));
  EXPECT_EQ(join_->instance().held_rows().count, 0);
}

TEST_F(LookupJoinTest, TheRetriesOfSeveralBatchesOverlapAndEnd) {
  Start(std::nullopt, {.delay = 1s, .attempts = 2}, /*batch_rows=*/1);
  Send(std::vector<std::string>(8, "1"));
  EXPECT_TRUE(join_->instance().held_rows().is_full);
  EXPECT_OK(join_->Advance(1s));
  EXPECT_THAT(join_->output(), IsEmpty());
  EXPECT_OK(join_->Advance(1s));
  ExpectOutput(JsonRows(8, {"1", "null"}));
  EXPECT_EQ(join_->instance().next_timer(), std::nullopt);
}

TEST_F(LookupJoinTest, AnyCacheGivesWhatTheTableWould) {
  for (unsigned seed = 0; seed < 30; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    table_->rows.clear();
    for (int64_t value = 0; value < 30; ++value) table_->rows.emplace(random() % 20, value);
    Start(PartialCache{.max_rows = random() % 25, .keeps_missing_keys = random() % 2 == 0}, {},
          RandomBatchRows(random));
    std::vector<std::string> keys;
    JsonRows expected;
    for (int row = 0; row < 100; ++row) {
      const int64_t key = static_cast<int64_t>(random() % 25);
      keys.push_back(std::to_string(key));
      if (!table_->rows.contains(key)) expected.push_back({keys.back(), "null"});
      for (const auto& [id, value] : table_->rows) {
        if (id == key) expected.push_back({keys.back(), std::to_string(value)});
      }
    }
    Send(keys);
    ExpectOutput(expected);
  }
}

}  // namespace
}  // namespace inlet
