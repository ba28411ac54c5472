#include <map>

#include "types/key_encoder.h"
#include "types/key_hash.h"
#include "types/key_table.h"
#include "types/testing.h"

namespace inlet {
namespace {

using testing::ElementsAre;

/// Returns each type alone, and then followed by a random other.
std::vector<std::vector<Samples>> KeyShapes(std::mt19937& random) {
  std::vector<std::vector<Samples>> shapes;
  for (const Samples& samples : AllSamples()) {
    shapes.push_back({samples});
    shapes.push_back({samples, PickOne(AllSamples(), random)});
  }
  return shapes;
}

TEST(KeyEncoder, KeysCompareAsTheirRowsAndDecodeToThem) {
  std::mt19937 random(1);
  for (const std::vector<Samples>& shape : KeyShapes(random)) {
    const JsonRows rows = RandomRows(shape, 40, random);
    const BatchPtr batch = BatchOfJson(FieldsOf(shape), rows);
    const EncodedKeys keys = EncodeKeys(batch->columns(), 40);
    const auto ranks = [&](int row) {
      return std::pair(shape.front().Rank(rows[row].front()), shape.back().Rank(rows[row].back()));
    };
    for (int left = 0; left < 40; ++left) {
      for (int right = 0; right < left; ++right) {
        ASSERT_EQ(keys[left] <=> keys[right], ranks(left) <=> ranks(right))
            << fmt::format("{} and {}", rows[left], rows[right]);
      }
    }
    arrow::DataTypeVector types;
    for (const Samples& samples : shape) types.push_back(ToArrow(samples.type));
    EXPECT_EQ(DescribeRows({MakeBatch(40, Must(DecodeKeys(types, keys.bytes)))}),
              DescribeRows({batch}));
  }
}

TEST(KeyEncoder, SortKeysPutNanNextToNullAndZerosTogether) {
  const BatchPtr batch =
      MakeBatch(6, {ArrayOfJson(Type::Of(TypeId::kDouble), "[0.0, NaN, -1, null, -0.0, Inf]")});
  const auto sorted = [&](bool descending, bool nulls_first) {
    const EncodedKeys keys = EncodeSortKeys(*batch, {{0, descending, nulls_first}});
    std::vector<int> rows = {0, 1, 2, 3, 4, 5};
    std::ranges::stable_sort(rows, {}, [&](int row) { return keys[row]; });
    return rows;
  };
  EXPECT_THAT(sorted(false, true), ElementsAre(3, 1, 2, 0, 4, 5));
  EXPECT_THAT(sorted(false, false), ElementsAre(2, 0, 4, 5, 1, 3));
  EXPECT_THAT(sorted(true, true), ElementsAre(3, 1, 5, 0, 4, 2));
  EXPECT_THAT(sorted(true, false), ElementsAre(5, 0, 4, 2, 1, 3));
}

TEST(KeyTable, NumbersKeysByFirstAppearanceAndEqualKeysHashEqually) {
  std::mt19937 random(2);
  for (const std::vector<Samples>& shape : KeyShapes(random)) {
    KeyTable table;
    std::map<JsonRow, Slot> model;
    std::map<JsonRow, uint64_t> hash_of;
    JsonRows in_order;
    for (const int count : {0, 1, 3, 30, 30}) {
      const JsonRows rows = RandomRows(shape, count, random);
      const BatchPtr batch = BatchOfJson(FieldsOf(shape), rows);
      const std::vector<uint64_t> hashes = HashKeys(batch->columns(), count);
      std::vector<Slot> found;
      std::vector<Slot> added;
      for (const JsonRow& row : rows) found.push_back(model.contains(row) ? model[row] : kNoSlot);
      for (const JsonRow& row : rows) {
        const uint64_t hash = hashes[added.size()];
        EXPECT_EQ(hash_of.emplace(row, hash).first->second, hash);
        if (model.emplace(row, model.size()).second) in_order.push_back(row);
        added.push_back(model[row]);
      }
      EXPECT_EQ(table.Find(batch->columns(), count), found);
      EXPECT_EQ(Must(table.Add(batch->columns(), count)), added);
    }
    EXPECT_EQ(DescribeRows({MakeBatch(table.size(), Must(table.Keys(SlotRange(0, table.size()))))}),
              DescribeRows(FieldsOf(shape), in_order));
  }
}

TEST(KeyTable, ComparesFloatsByTheirBits) {
  const Type number = Type::Of(TypeId::kDouble);
  for (const ArrayPtr& keys :
       {ArrayOfJson(number, "[0.0, -0.0, NaN, NaN, -0.0]"),
        ArrayOfJson(Type::Array(number), "[[0.0],[-0.0],[NaN],[NaN],[-0.0]]")}) {
    KeyTable table;
    EXPECT_THAT(Must(table.Add({keys}, 5)), ElementsAre(0, 1, 2, 2, 1));
    EXPECT_EQ(DescribeRows({MakeBatch(3, Must(table.Keys(SlotRange(0, 3))))}),
              DescribeRows({MakeBatch(3, {keys->Slice(0, 3)})}));
  }
}

TEST(KeyTable, IgnoresWhatLiesUnderANull) {
  for (const Samples& samples : AllSamples()) {
    if (samples.type.id == TypeId::kNull) continue;
    const JsonRows rows = {{samples.values[1]}, {samples.values[2]}, {"null"}};
    const auto data = BatchOfJson(FieldsOf({samples}), rows)->column_data(0)->Copy();
    data->buffers[0] = Must(arrow::AllocateEmptyBitmap(data->offset + data->length));
    data->null_count = 3;
    EXPECT_THAT(Must(KeyTable().Add({arrow::MakeArray(data)}, 3)), ElementsAre(0, 0, 0));
  }
}

TEST(KeyTable, TellsApartKeysThatShareAHash) {
  const auto longs = [](const std::string& json) {
    return ArrayOfJson(Type::Of(TypeId::kBigInt), json);
  };
  // The second column of the second row undoes the difference that the first column made.
  const std::vector<uint64_t> first = HashKeys({longs("[1, 2]")}, 2);
  const arrow::ArrayVector pairs = {
      longs("[1, 2]"), longs(fmt::format("[0, {}]", static_cast<int64_t>(first[0] ^ first[1])))};
  const arrow::ArrayVector like_null = {longs(fmt::format("[null, {}]", 0x4e55'4c4c'4e55'4c4c))};
  for (const arrow::ArrayVector& columns : {pairs, like_null}) {
    const std::vector<uint64_t> hashes = HashKeys(columns, 2);
    ASSERT_EQ(hashes[0], hashes[1]);
    KeyTable table;
    ASSERT_OK(table.Add(MakeBatch(2, columns)->Slice(0, 1)->columns(), 1));
    EXPECT_THAT(table.Find(columns, 2), ElementsAre(0, kNoSlot));
    EXPECT_THAT(Must(table.Add(columns, 2)), ElementsAre(0, 1));
    EXPECT_THAT(table.Find(columns, 2), ElementsAre(0, 1));
  }
}

TEST(KeyTable, KeepsItsSlotsAsItGrows) {
  const std::vector<Slot> numbers = SlotRange(0, 20'000);
  const ArrayPtr keys = std::make_shared<arrow::Int32Array>(20'000, arrow::Buffer::Wrap(numbers));
  KeyTable table;
  for (int first = 0; first < 20'000; first += 100) {
    ASSERT_OK(table.Add({keys->Slice(first, 100)}, 100));
  }
  EXPECT_EQ(table.Find({keys}, 20'000), numbers);
}

}  // namespace
}  // namespace inlet
