#include <fstream>

#include "base/testing.h"
#include "connectors/mysql/source_state.h"

namespace inlet::mysql {
namespace {

Json StoredPosition() {
  return Json::parse(std::ifstream("src/connectors/mysql/samples/position-1.json"));
}

TEST(SourceStateTest, OpensAPositionOfVersion1) {
  const SourceState state = Must(SourceState::Parse(StoredPosition()));
  EXPECT_EQ(state.ToJson(), StoredPosition());
  const TableProgress& progress = state.captures.at("shop.t").snapshots.at({"shop", "t"});
  EXPECT_EQ(KeyOrder(progress.key).Clauses(progress.ranges.back()),
            " WHERE TRUE AND (`id` > _utf8mb4 X'6B31323539' OR `id` = _utf8mb4 X'6B31323539' AND "
            "`n` > 1259) ORDER BY `id`, `n`");
}

TEST(SourceStateTest, RefusesADamagedPosition) {
  const Json whole = StoredPosition();
  const Json flat = whole.flatten();
  for (const auto& [path, value] : flat.items()) {
    Json damaged = whole;
    damaged[Json::json_pointer(path)] = Json::array({Json::array()});
    EXPECT_FALSE(SourceState::Parse(damaged).ok()) << path;
  }
  Json later = whole;
  later["version"] = 2;
  EXPECT_ERROR(SourceState::Parse(later), "use a newer Inlet");
}

TEST(KeyTest, NumbersSortAsTheirBytesDo) {
  std::vector<Key> keys;
  for (const Int128 number : {Int128{INT64_MIN}, Int128{-1}, Int128{0}, Int128{255}, Int128{256},
                              Int128{INT64_MAX} + 1, Int128{UINT64_MAX}}) {
    AppendKeyPart({.integer = number}, Kind::kInteger, keys.emplace_back());
  }
  EXPECT_EQ(std::ranges::adjacent_find(keys, std::greater_equal()), keys.end());
}

}  // namespace
}  // namespace inlet::mysql
