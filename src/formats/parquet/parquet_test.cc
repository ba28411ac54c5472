#include <parquet/arrow/reader.h>
#include <parquet/file_reader.h>

#include "formats/rows/stored_values.h"
#include "formats/testing.h"

namespace inlet {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::string ParquetOf(const Fields& fields, const Lines& json, const Properties& options = {}) {
  return WriteFile(NewFormat("parquet", options), fields,
                   {DecodeBatch(NewFormat("json"), fields, json)});
}

Lines Read(const std::string& bytes, const Fields& columns, std::string_view zone = "UTC") {
  return ReadFile(NewFormat("parquet", {}, zone), bytes, columns, columns);
}

// As Arrow's own reader sees it.
std::string StoredValue(const std::string& bytes) {
  const auto reader = Must(parquet::arrow::OpenFile(AsFile(bytes), arrow::default_memory_pool()));
  return Must(Must(reader->ReadTable())->column(0)->GetScalar(0))->ToString();
}

TEST(Parquet, RoundTripsEveryTypeWithEachCodec) {
  const BatchPtr batch = EveryTypeBatch();
  for (const char* codec : {"snappy", "gzip", "zstd", "lz4", "lz4_raw", "brotli", "uncompressed"}) {
    const auto format = NewFormat("parquet", {{"parquet.compression", codec}});
    const std::string bytes = WriteFile(format, EveryType(), {batch->Slice(0, 1), batch->Slice(1)});
    EXPECT_EQ(ReadFile(format, bytes, EveryType(), EveryType(), {.batch_rows = 1}),
              Show(*batch, EveryType()));
  }
}

TEST(Parquet, HasTheLayoutThatHiveExpects) {
  const auto footer = parquet::ReadMetaData(AsFile(ParquetOf(EveryType(), EveryTypeAsJson())));
  EXPECT_THAT(footer->created_by(),
              testing::MatchesRegex(R"(parquet-mr-compatible inlet version .+ \(build .+\))"));
  EXPECT_EQ(*footer->key_value_metadata()->Get("writer.time.zone"), "Asia/Shanghai");
  EXPECT_EQ(footer->RowGroup(0)->ColumnChunk(0)->compression(), arrow::Compression::SNAPPY);
  const parquet::SchemaDescriptor& schema = *footer->schema();
  EXPECT_EQ(schema.Column(schema.ColumnIndex("price"))->type_length(), 5);
  EXPECT_EQ(schema.Column(schema.ColumnIndex("moment"))->physical_type(), parquet::Type::INT96);
  EXPECT_GE(schema.ColumnIndex("grid.list.element.list.element"), 0);
  EXPECT_GE(schema.ColumnIndex("places.key_value.value.at"), 0);
}

TEST(Parquet, ShiftsInt96ButNotInt64) {
  const Fields fields = {{"t", Type::Timestamp(9)}};
  const Lines json = {R"({"t":"2026-03-01 09:15:00.123456789"})"};
  EXPECT_EQ(StoredValue(ParquetOf(fields, json)), "2026-03-01 01:15:00.123456789");
  EXPECT_THAT(Read(ParquetOf(fields, json), fields), ElementsAre("2026-03-01 09:15:00.123456789"));
  EXPECT_EQ(StoredValue(ParquetOf(fields, json, {{"parquet.utc-timezone", "true"}})),
            "2026-03-01 09:15:00.123456789");
  const std::string int64 = ParquetOf(fields, json, {{"parquet.write.int64.timestamp", "true"}});
  EXPECT_EQ(StoredValue(int64), "2026-03-01 09:15:00.123456");
  EXPECT_THAT(Read(int64, fields, "Asia/Tokyo"), ElementsAre("2026-03-01 09:15:00.123456000"));
}

TEST(Parquet, ATimestampOutOfRangeIsAnError) {
  const std::string bytes =
      ParquetOf({{"t", Type::Array(Type::Timestamp(3))}}, {R"({"t":["9999-12-31 00:00:00"]})"});
  EXPECT_THAT(Read(bytes, {{"t", Type::Array(Type::Timestamp(9))}}),
              ElementsAre(HasSubstr("field 't[]': 9999-12-31 00:00:00 does not fit TIMESTAMP(9)")));
}

TEST(Parquet, MatchesColumnsByNameAndWidensThem) {
  const std::string bytes = ParquetOf(EveryType(), {EveryTypeAsJson()[0]});
  EXPECT_THAT(
      Read(bytes, {{"POINT", Type::Row({{"y", Type::String()}, {"X", Of(TypeId::kDouble)}})},
                   {"absent", Type::Array(Type::String())},
                   {"Tiny", Of(TypeId::kBigInt)},
                   {"price", Type::Decimal(20, 1)},
                   {"bytes", Type::String()}}),
      ElementsAre("(NULL, 7.0)|NULL|-128|-12345678.9|hi"));
  EXPECT_THAT(Read(bytes, {}), ElementsAre(""));
  EXPECT_THAT(Read(bytes, {{"big", Of(TypeId::kInt)}}), ElementsAre(HasSubstr("does not fit INT")));
  EXPECT_THAT(Read(bytes, {{"text", Of(TypeId::kInt)}}),
              ElementsAre(HasSubstr("field 'text' is stored as string")));
  EXPECT_THAT(Read("not Parquet at all", {}), ElementsAre(HasSubstr("error: ")));
}

TEST(Parquet, RangesCoverEachRowGroupOnce) {
  const auto format = NewFormat("parquet");
  const BatchPtr batch = EveryTypeBatch();
  const std::string bytes = WriteFile(format, EveryType(), {batch, batch, batch});
  const int64_t cut = std::ssize(bytes) / 8;
  const size_t before = ReadFile(format, bytes, {}, {}, {.end = cut}).size();
  EXPECT_THAT(before, testing::AnyOf(3, 6));
  EXPECT_EQ(ReadFile(format, bytes, {}, {}, {.begin = cut}).size(), 9 - before);
}

TEST(Parquet, CountsItsMemoryAndFreesItOnSpill) {
  const auto file = Must(arrow::io::BufferOutputStream::Create(1 << 20));
  const BatchPtr batch = EveryTypeBatch();
  const int64_t before = arrow::default_memory_pool()->bytes_allocated();
  const auto writer = Must(NewFormat("parquet")->OpenWriter(file, EveryType()));
  ASSERT_OK(writer->Write(*batch));
  EXPECT_EQ(writer->buffered_bytes(), arrow::default_memory_pool()->bytes_allocated() - before);
  EXPECT_LT(writer->buffered_bytes(), 1 << 20);
  ASSERT_OK(writer->Spill());
  EXPECT_EQ(writer->buffered_bytes(), 0);
  EXPECT_EQ(writer->file_bytes(), *file->Tell());
}

TEST(HybridCalendar, KeepsTheNamesOfJulianDays) {
  EXPECT_EQ(HybridToProlepticDays(-141'427), DaysFromCivil({1582, 10, 15}));
  EXPECT_EQ(HybridToProlepticDays(-141'428), DaysFromCivil({1582, 10, 4}));
  EXPECT_EQ(HybridToProlepticDays(-719'164), DaysFromCivil({1, 1, 1}));
}

}  // namespace
}  // namespace inlet
