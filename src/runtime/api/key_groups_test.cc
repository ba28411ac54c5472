#include "runtime/api/key_groups.h"

#include "types/key_hash.h"
#include "types/key_table.h"
#include "types/testing.h"

namespace inlet {
namespace {

// Stored state depends on these. They were computed outside Inlet, from the rule in key_hash.h.
TEST(KeyGroups, NeverChange) {
  struct Known {
    Fields fields;
    JsonRow key;
    uint64_t hash;
    int group;
  };
  const Field integer{"", Type::Of(TypeId::kInt)};
  const Field text{"", Type::String()};
  const std::vector<Known> known = {
      {{{"", Type::Of(TypeId::kBoolean)}}, {"false"}, 0xe220a8397b1dcdaf, 431},
      {{integer}, {"1"}, 0x910a2dec89025cc1, 193},
      {{integer}, {"-1"}, 0x73b13ba2aff181c0, 448},
      {{{"", Type::Of(TypeId::kBigInt)}}, {"-1"}, 0xe4d971771b652c20, 32},
      {{{"", Type::Of(TypeId::kDouble)}}, {"1.5"}, 0xd6dab18e1392608a, 138},
      {{text}, {"null"}, 0x51469041ec026ddb, 475},
      {{text}, {R"("inlet")"}, 0xe7f695a8edd9eb43, 835},
      {{{"", Type::Decimal(9, 2)}}, {R"("1.50")"}, 0xd85193f7393168f0, 240},
      {{{"", Type::Array(integer.type)}}, {"[1, null]"}, 0xd1b505d5ea6a8aaf, 687},
      {{integer, text}, {"1", R"("inlet")"}, 0x5485ed36e8efe7e5, 997},
  };
  for (const auto& [fields, key, hash, group] : known) {
    EXPECT_EQ(HashKeys(BatchOfJson(fields, {key})->columns(), 1).front(), hash) << key.front();
    EXPECT_EQ(KeyGroupOf(hash), group);
  }
}

TEST(KeyGroups, EachTaskOwnsOneEvenRange) {
  for (const int tasks : {1, 2, 3, 100, kKeyGroups}) {
    std::vector<int> owners;
    for (int group = 0; group < kKeyGroups; ++group) owners.push_back(TaskOfKeyGroup(group, tasks));
    EXPECT_TRUE(std::ranges::is_sorted(owners));
    EXPECT_EQ(owners.back(), tasks - 1);
    EXPECT_NEAR(std::ranges::count(owners, tasks / 2), 1.0 * kKeyGroups / tasks, 1);
  }
}

TEST(KeyGroups, RowsGoToTheOwnerOfTheirKeyInOrder) {
  const std::vector<Slot> numbers = SlotRange(0, 3'000);
  const ArrayPtr keys = std::make_shared<arrow::Int32Array>(3'000, arrow::Buffer::Wrap(numbers));
  const std::vector<uint64_t> hashes = HashKeys({keys}, 3'000);
  const std::unique_ptr<Router> router = RouteByKey({0})(3);
  for (const int rows : {1, 3'000, 10}) {
    std::vector<std::vector<int32_t>> expected(3);
    for (int row = 0; row < rows; ++row) {
      expected[TaskOfKeyGroup(KeyGroupOf(hashes[row]), 3)].push_back(row);
    }
    const std::vector<BatchPtr> parts =
        Must(router->Route(MakeBatch(rows, {keys->Slice(0, rows)})));
    ASSERT_EQ(parts.size(), 3U);
    for (int task = 0; task < 3; ++task) {
      ASSERT_EQ(parts[task] == nullptr, expected[task].empty());
      if (!parts[task]) continue;
      const int32_t* routed = parts[task]->column_data(0)->GetValues<int32_t>(1);
      EXPECT_EQ(std::vector(routed, routed + parts[task]->num_rows()), expected[task]);
      EXPECT_NEAR(parts[task]->num_rows(), rows / 3.0, 100);
    }
  }
}

}  // namespace
}  // namespace inlet
