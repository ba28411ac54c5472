#include "hudi/write/index/key_index.h"

#include <map>
#include <random>

#include "base/testing.h"

namespace inlet::hudi {
namespace {

class KeyIndexTest : public ::testing::TestWithParam<int64_t> {};

TEST_P(KeyIndexTest, AgreesWithAMapAndKeepsToItsMemory) {
  const int64_t memory = GetParam();
  KeyIndex index(/*is_scoped=*/true, [&] { return memory; });
  std::map<std::pair<uint32_t, std::string>, std::pair<uint32_t, std::string>> model;
  std::mt19937 random(7);
  KeyIndex::Entry entry;
  for (uint32_t step = 1; step <= 60'000; ++step) {
    const uint32_t scope = random() % 2;
    const uint32_t id = random() % 20'000;
    // Some records are larger than the arena's chunks.
    const std::string text =
        std::to_string(id) + std::string(id % 5'000 == 0 ? 70'000 : id % 7, 'k');
    const IndexKey key = index.KeyIn(scope, text);
    ASSERT_OK(index.Find(key, &entry));
    const auto known = model.find({scope, text});
    ASSERT_EQ(entry.found(), known != model.end());
    if (entry.found()) {
      ASSERT_EQ(entry.group, known->second.first);
      ASSERT_EQ(uint64_t{entry.state.change}, known->second.first);
      ASSERT_EQ(entry.ordering(), known->second.second);
    }
    const bool keeps_ordering = random() % 4 == 0;
    const std::string ordering =
        keeps_ordering ? std::string(entry.ordering())
                       : std::string(random() % (step % 50 == 0 ? 200 : 10), 'a' + step % 26);
    entry.group = step;
    entry.state.change = step;
    ASSERT_OK(index.Put(key, &entry, keeps_ordering ? entry.ordering() : ordering));
    model[{scope, text}] = {step, ordering};
  }
  EXPECT_LE(index.resident_bytes(), memory + (64 << 10));
}

// All in memory; records on disk; slots on disk too.
INSTANTIATE_TEST_SUITE_P(Memory, KeyIndexTest, ::testing::Values(64 << 20, 1 << 20, 100 << 10));

TEST(KeyIndex, TellsKeysWithOneHashApart) {
  KeyIndex index(/*is_scoped=*/false, [] { return 1 << 20; });
  KeyIndex::Entry entry;
  for (const bool is_stored : {false, true}) {
    for (uint32_t id = 0; id < 100; ++id) {
      const std::string text = std::to_string(id);
      IndexKey key(0, text);
      key.hash = ~uint64_t{0};
      ASSERT_OK(index.Find(key, &entry));
      ASSERT_EQ(entry.group, is_stored ? id : kNoGroup);
      entry.group = id;
      ASSERT_OK(index.Put(key, &entry, ""));
    }
  }
}

TEST(KeyIndex, RefusesAHugeKey) {
  KeyIndex index(/*is_scoped=*/false, [] { return 1 << 20; });
  const std::string text(1 << 20, 'k');
  KeyIndex::Entry entry;
  ASSERT_OK(index.Find({0, text}, &entry));
  EXPECT_ERROR(index.Put({0, text}, &entry, ""), "a record key must be under 1 MB");
}

}  // namespace
}  // namespace inlet::hudi
