#include "hudi/files/base_file.h"

#include <parquet/file_reader.h>

#include "hudi/files/key_summary.h"
#include "hudi/files/testing.h"

namespace inlet::hudi {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class BaseFileTest : public FilesTest {
 protected:
  void Write(const TableSchema& schema, const std::vector<BatchPtr>& batches,
             const BaseFileOptions& options = {}) {
    const auto writer = Must(CreateBaseFile(*storage_, uri_, "p=1", schema, options));
    for (const BatchPtr& batch : batches) ASSERT_OK(writer->Write(*batch));
    ASSERT_OK(writer->Close());
    EXPECT_EQ(writer->file_bytes(), std::ssize(Content()));
  }

  Lines Read(const Fields& columns, int64_t skip_rows = 0) {
    return Drain(ReadBaseFile(*storage_, uri_, columns, 2, skip_rows), columns);
  }

  std::string Layout() { return parquet::ReadMetaData(AsFile(Content()))->schema()->ToString(); }
};

TEST_F(BaseFileTest, KeepsEveryTypeWithEveryCodec) {
  const TableSchema schema = Must(TableSchema::Derive(EveryType(), "t"));
  const BatchPtr rows = Stamped(schema, EveryTypeAsJson());
  for (const char* codec : {"SNAPPY", "gzip", "zstd", "lz4", "uncompressed"}) {
    Write(schema, {rows->Slice(0, 1), rows->Slice(1)},
          {.compression = Must(ParseBaseFileCodec(codec)), .row_group_bytes = 1});
    EXPECT_EQ(Read(schema.row_fields()), Show(*rows, schema.row_fields())) << codec;
  }
  EXPECT_ERROR(ParseBaseFileCodec("lzo"), "cannot be compressed with 'lzo'");
}

TEST_F(BaseFileTest, FillsInTheMetaColumnsAndTheFooter) {
  const TableSchema schema = Must(TableSchema::Derive({{"n", Of(TypeId::kInt)}}, "t"));
  Write(schema, {Stamped(schema, {R"({"n":1})"}, 9), Stamped(schema, {"{}", R"({"n":3})"}, 10)});
  EXPECT_THAT(Read(schema.stored_fields()),
              ElementsAre("001|001_2_9|k9|p=1|data|1", "001|001_2_10|k10|p=1|data|NULL",
                          "001|001_2_11|k11|p=1|data|3"));
  EXPECT_THAT(Read({{"added", Type::String()}, {"N", Of(TypeId::kBigInt)}}, 2),
              ElementsAre("NULL|3"));
  EXPECT_EQ(Read({}).size(), 3);
  const BaseFileFooter footer = Must(ReadBaseFileFooter(*storage_, uri_));
  EXPECT_EQ(footer.rows, 3);
  EXPECT_EQ(footer.avro_json, schema.stored_avro_json());
  EXPECT_EQ(footer.min_key, "k10");
  EXPECT_EQ(footer.max_key, "k9");

  Write(schema, {});
  EXPECT_THAT(Read(schema.stored_fields()), ElementsAre());
  EXPECT_EQ(Must(ReadBaseFileFooter(*storage_, uri_)).min_key, std::nullopt);
}

TEST_F(BaseFileTest, ListsHaveTwoLevelsUntilAnElementIsNull) {
  const Type number = Of(TypeId::kInt);
  const TableSchema schema =
      Must(TableSchema::Derive({{"a", Type::Array(number)},
                                {"b", Type::Array(Type::Array(number))},
                                {"c", Type::Array(Type::Row({{"x", number}}))},
                                {"d", Type::Array(Type::Map(Type::String(), number))}},
                               "t"));
  const BatchPtr first =
      Stamped(schema, {R"({"a":[1,2],"b":[[],[3]],"c":[{"x":null}],"d":[{"k":4},{}]})", "{}"});
  Lines expected = {"[1, 2]|[[], [3]]|[(NULL)]|[{k=4}, {}]", "NULL|NULL|NULL|NULL"};
  Write(schema, {first});
  EXPECT_THAT(Layout(), HasSubstr("repeated int32 field_id=-1 array"));
  EXPECT_EQ(Read(schema.fields()), expected);

  Write(schema, {first, Stamped(schema, {R"({"b":[[null]]})"}, 2)});
  EXPECT_THAT(Layout(), HasSubstr("optional int32 field_id=-1 element"));
  expected.emplace_back("NULL|[[NULL]]|NULL|NULL");
  EXPECT_EQ(Read(schema.fields()), expected);
  EXPECT_EQ(Must(ReadBaseFileFooter(*storage_, uri_)).min_key, "k0");
  EXPECT_EQ(Must(storage_->List("file:" + directory_.path())).size(), 1);
}

TEST_F(BaseFileTest, FollowsAnotherWritersAvroTypes) {
  const TableSchema schema = Must(TableSchema::Parse(R"({"type":"record","name":"r","fields":[
      {"name":"d","type":{"type":"bytes","logicalType":"decimal","precision":9,"scale":2}},
      {"name":"e","type":{"type":"enum","name":"e","symbols":["on"]}},
      {"name":"f","type":["null",{"type":"fixed","name":"f","size":2}]}]})"));
  const BatchPtr rows =
      Stamped(schema, {R"({"d":-1.29,"e":"on","f":"aGk="})", R"({"d":1.28,"e":"on"})"});
  Write(schema, {rows});
  EXPECT_THAT(Layout(), HasSubstr("required binary field_id=-1 d (Decimal"));
  EXPECT_EQ(Read(schema.row_fields()), Show(*rows, schema.row_fields()));
  EXPECT_ERROR(Must(CreateBaseFile(*storage_, uri_, "", schema))
                   ->Write(*Stamped(schema, {R"({"d":1,"e":"on","f":"aA=="})"})),
               "column 'f': a value of 1 bytes does not fit");
}

TEST_F(BaseFileTest, ReadsInt96AsUtc) {
  const Fields fields = {{"at", Type::Timestamp(6)}};
  const BatchPtr rows = DecodeBatch(NewFormat("json"), fields, {R"({"at":"2024-01-01 09:15:00"})"});
  ASSERT_OK(storage_->Replace(uri_, WriteFile(NewFormat("parquet", {}, "UTC"), fields, {rows})));
  EXPECT_THAT(Layout(), HasSubstr("int96"));
  EXPECT_THAT(Read(fields), ElementsAre("2024-01-01 09:15:00.000000"));
}

TEST_F(BaseFileTest, NamesADamagedFile) {
  for (const char* content : {"", "PAR1 and no more"}) {
    ASSERT_OK(storage_->Replace(uri_, content));
    EXPECT_THAT(Read({}), ElementsAre(HasSubstr("error: reading " + uri_)));
    EXPECT_ERROR(ReadBaseFileFooter(*storage_, uri_), uri_);
  }
}

// The expected text is from SimpleBloomFilter of Hudi 0.11.1 and 0.14.0, given the same size.
TEST(KeySummaryTest, SetsTheBitsThatHudiSets) {
  KeySummary keys;
  keys.Add(*Strings({"a", "id12", "key-é"}));
  keys.Add(*Strings({"中文x", "334e26e9-8355-45cc-97c6"}));
  EXPECT_EQ(
      keys.BloomFilter(),
      "/////wAAAAQBAAAEAAgIAAAAAAAAAAAAAFAAAAAAAAAABAAAAAAAAAABAAIAAAAAAAAEAAAAAEAIAAAAAAAAAAAA"
      "AQAAAEAAAAAAAAAAAAAAAAAAAAAAEAAAAACAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAgAAAAAAAAwAAB"
      "QCAAAAAAAAAA");
}

TEST(KeySummaryTest, StopsGrowingAndForgetsNoKey) {
  const auto many = std::static_pointer_cast<arrow::StringArray>(
      Must(arrow::MakeArrayFromScalar(arrow::StringScalar("same"), 300'000)));
  KeySummary early;
  KeySummary late;
  early.Add(*Strings({"other"}));
  early.Add(*many);
  late.Add(*many);
  const std::string without = late.BloomFilter();
  late.Add(*many);
  late.Add(*Strings({"other"}));
  EXPECT_TRUE(early.BloomFilter() == late.BloomFilter());
  EXPECT_FALSE(early.BloomFilter() == without);
  EXPECT_LT(without.size(), 1'500'000);
}

TEST(KeySummaryTest, OrdersKeysAsJavaDoes) {
  KeySummary keys;
  keys.Add(*Strings({"\uFFFD", "😀", "\uFFFDa"}));
  EXPECT_EQ(keys.min_key(), "😀");
  EXPECT_EQ(keys.max_key(), "\uFFFDa");
}

}  // namespace
}  // namespace inlet::hudi
