#include "types/row_store.h"

#include "types/take.h"
#include "types/testing.h"

namespace inlet {
namespace {

TEST(RowStore, GathersRowsOfEveryTypeAcrossChunks) {
  std::mt19937 random(1);
  const BatchPtr some = BatchOfJson(FieldsOf(AllSamples()), RandomRows(AllSamples(), 97, random));
  const BatchPtr all = Must(ConcatenateRows(std::vector(140, some)));
  RowStore store;
  for (const int64_t rows : {1, 0, 5, 9'000, 100, 5'000}) {
    ASSERT_OK(store.Add(all->Slice(store.size(), rows)));
  }
  ASSERT_OK(store.Finish());
  ASSERT_EQ(store.size(), all->num_rows());

  RowNumbers rows = {0, RowStore::kChunkRows - 1, RowStore::kChunkRows, store.size() - 1, 0};
  while (rows.size() < 200) rows.push_back(static_cast<int64_t>(random() % store.size()));
  EXPECT_EQ(DescribeRows({Must(store.Gather(rows))}), DescribeRows({Must(TakeRows(*all, rows))}));
  EXPECT_EQ(Must(store.Gather(RowNumbers()))->num_rows(), 0);
}

TEST(RowStore, RefusesABatchWhoseStringsDoNotFitAnArray) {
  RowStore store;
  ASSERT_OK(
      store.Add(BatchOfJson({{"", Type::String()}}, {{'"' + std::string(1 << 20, 'x') + '"'}})));
  ASSERT_OK(store.Finish());
  EXPECT_ERROR(store.Gather(RowNumbers(2'048, 0)), "more than 2 GB");
}

}  // namespace
}  // namespace inlet
