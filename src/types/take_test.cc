#include "types/take.h"

#include <arrow/api.h>
#include <arrow/json/from_string.h>

#include "base/testing.h"

namespace inlet {
namespace {

BatchPtr Numbers(std::string_view json) {
  const ArrayPtr values = Must(arrow::json::ArrayFromJSONString(arrow::int32(), json));
  return arrow::RecordBatch::Make(arrow::schema({arrow::field("n", arrow::int32())}),
                                  values->length(), {values});
}

TEST(TakeTest, ANegativeIndexGivesNulls) {
  const BatchPtr taken = Must(TakeRows(*Numbers("[5, 6, 7]"), std::vector<int64_t>{2, -1, 0}));
  EXPECT_TRUE(taken->Equals(*Numbers("[7, null, 5]"))) << taken->ToString();
}

TEST(TakeTest, FiltersByFlags) {
  const BatchPtr kept = Must(FilterRows(*Numbers("[5, 6, 7]"), std::vector<uint8_t>{2, 0, 1}));
  EXPECT_TRUE(kept->Equals(*Numbers("[5, 7]"))) << kept->ToString();
}

TEST(TakeTest, CountsTheRowsOfABatchWithoutColumns) {
  const BatchPtr empty = Must(Numbers("[5, 6, 7]")->RemoveColumn(0));
  EXPECT_EQ(Must(TakeRows(*empty, std::vector<int64_t>{0, 0, 1, 2}))->num_rows(), 4);
  EXPECT_EQ(Must(FilterRows(*empty, std::vector<uint8_t>{1, 0, 1}))->num_rows(), 2);
}

}  // namespace
}  // namespace inlet
