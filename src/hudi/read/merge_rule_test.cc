#include "hudi/read/merge_rule.h"

#include <arrow/json/from_string.h>

#include "base/testing.h"
#include "hudi/read/key_merger.h"
#include "hudi/timeline/table_config.h"

namespace inlet::hudi {
namespace {

ArrayPtr ValuesOf(const Type& type, const std::string& json) {
  return Must(arrow::json::ArrayFromJSONString(ToArrow(type), json));
}

void ExpectAscending(const std::vector<ArrayPtr>& columns) {
  const auto values = Must(EncodeOrdering(columns));
  ASSERT_EQ(values->length(), columns[0]->length());
  for (int64_t row = 1; row < values->length(); ++row) {
    EXPECT_LT(values->GetView(row - 1), values->GetView(row)) << columns[0]->ToString() << row;
  }
}

TEST(OrderingTest, BytesCompareAsTheValuesDo) {
  ExpectAscending({ValuesOf(Type::Of(TypeId::kBoolean), "[null, false, true]")});
  ExpectAscending({ValuesOf(Type::Of(TypeId::kInt), "[9, null, -7, -1, 0, 255, 256]")->Slice(1)});
  ExpectAscending({ValuesOf(Type::Timestamp(3), "[null, -9223372036854775808, 0, 5]")});
  ExpectAscending({ValuesOf(Type::Of(TypeId::kDouble), "[null, -Inf, -2, -0.0, 0.0, Inf, NaN]")});
  ExpectAscending({ValuesOf(Type::Decimal(38, 1), R"([null, "-99999999999999999999999.0", "-0.1",
                                                      "0.0", "99999999999999999999999.0"])")});
  ExpectAscending({ValuesOf(Type::String(), R"([null, "", "a", "ab", "b", "é"])")});
  ExpectAscending({ValuesOf(Type::String(), R"([null, "a", "a", "a\u0000", "ab"])"),
                   ValuesOf(Type::Of(TypeId::kInt), "[9, null, 9, -5, -9]")});
}

const Fields& RuleColumns() {
  static const Fields columns = {{"id", Type::Of(TypeId::kInt)},
                                 {"Seen", Type::Of(TypeId::kBigInt)},
                                 {"source", Type::Row({{"lsn", Type::Of(TypeId::kBigInt)}})}};
  return columns;
}

TEST(MergeRuleTest, FollowsThePayloadClassOrTheMergeMode) {
  const auto rule_of = [](const TableConfig& config) {
    return Must(MergeRule::ForTable(config, RuleColumns()));
  };
  const std::string event_time = "org.apache.hudi.common.model.EventTimeAvroPayload";
  EXPECT_FALSE(rule_of({.ordering_field = "seen"}).orders_against_base);
  EXPECT_EQ(rule_of({.ordering_field = "seen"}).ordering, Fields{RuleColumns()[1]});
  EXPECT_TRUE(rule_of({.ordering_field = "seen", .payload_class = event_time}).orders_against_base);
  EXPECT_THAT(rule_of({.ordering_field = "ts", .payload_class = event_time}).ordering,
              testing::IsEmpty());
  EXPECT_THAT(rule_of({.ordering_field = "seen", .merge_mode = "COMMIT_TIME_ORDERING"}).ordering,
              testing::IsEmpty());
  const MergeRule several = rule_of(
      {.version = 9, .ordering_field = "source.lsn,seen", .merge_mode = "EVENT_TIME_ORDERING"});
  EXPECT_THAT(several.ordering, testing::ElementsAre(testing::Field(&Field::name, "source.lsn"),
                                                     testing::Field(&Field::name, "Seen")));
  EXPECT_TRUE(several.deletes_compete);
  EXPECT_EQ(rule_of({.key_fields = {"id"}, .has_meta_columns = false}).key.name, "id");
}

TEST(MergeRuleTest, RefusesWhatItCannotMergeByName) {
  EXPECT_ERROR(MergeRule::ForTable({.payload_class = "com.shop.Payload"}, RuleColumns()),
               "the payload class 'com.shop.Payload' is not supported");
  EXPECT_ERROR(MergeRule::ForTable({.merge_mode = "CUSTOM"}, RuleColumns()), "merge mode 'CUSTOM'");
  EXPECT_ERROR(
      MergeRule::ForTable({.properties = {{"hoodie.table.partial.update.mode", "IGNORE_DEFAULTS"}}},
                          RuleColumns()),
      "partial update mode 'IGNORE_DEFAULTS'");
}

/// The index of the version of one key that wins; a base row comes last.
int64_t WinnerAmong(const MergeRule& rule, const std::vector<std::pair<VersionKind, int>>& all) {
  MergeResult merge_result;
  KeyMerger merger(rule, 1 << 20, {}, &merge_result);
  for (int64_t index = 0; index < std::ssize(all); ++index) {
    const ArrayPtr value = ValuesOf(Type::Of(TypeId::kInt), fmt::format("[{}]", all[index].second));
    const auto key =
        std::static_pointer_cast<arrow::BinaryArray>(ValuesOf(Type::Bytes(), "[\"k\"]"));
    EXPECT_OK(merger.Add({key, Must(EncodeOrdering({value})), {all[index].first}, index}));
  }
  EXPECT_OK(merger.Finish());
  int64_t index = 0;
  while (index + 1 < std::ssize(all) && !merge_result.log_winners.Has(index)) ++index;
  return index;
}

TEST(MergeRuleTest, TheOrderingValueOfADeleteCountsForMoreFromVersion8) {
  using enum VersionKind;
  const MergeRule old_rule;
  const MergeRule new_rule{.deletes_compete = true};
  for (const MergeRule& rule : {old_rule, new_rule}) {
    EXPECT_EQ(WinnerAmong(rule, {{kLogRow, 5}, {kOrderedDelete, 4}}), 0);
    EXPECT_EQ(WinnerAmong(rule, {{kLogRow, 5}, {kOrderedDelete, 5}}), 1);
    EXPECT_EQ(WinnerAmong(rule, {{kPlainDelete, 0}, {kOrderedDelete, 1}, {kBaseRow, 5}}), 0);
  }
  EXPECT_EQ(WinnerAmong(old_rule, {{kOrderedDelete, 4}, {kBaseRow, 5}}), 0);
  EXPECT_EQ(WinnerAmong(new_rule, {{kOrderedDelete, 4}, {kBaseRow, 5}}), 1);
  EXPECT_EQ(WinnerAmong(old_rule, {{kOrderedDelete, 4}, {kLogRow, 3}}), 1);
  EXPECT_EQ(WinnerAmong(new_rule, {{kOrderedDelete, 4}, {kLogRow, 3}}), 0);
}

}  // namespace
}  // namespace inlet::hudi
