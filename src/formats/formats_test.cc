// What SQL cannot reach: resuming, ranges, damaged bytes and limits.
#include <random>

#include "base/varint.h"
#include "formats/avro/avro_reader.h"
#include "formats/rows/stored_values.h"
#include "formats/testing.h"

namespace inlet {
namespace {

using namespace std::string_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;

const Type kText = Type::String();

TEST(Files, RoundTripEveryTypeAndResumeAtEachRow) {
  const std::pair<std::string, Lines> codecs[] = {
      {"orc.compress", {"zlib", "snappy", "zstd", "lz4", "none"}},
      {"avro.codec", {"snappy", "deflate", "bzip2", "zstandard", "null"}},
      {"hive-text.mapkey.delim", {"3", "="}}};
  const BatchPtr batch = EveryTypeBatch();
  for (const auto& [option, names] : codecs) {
    for (const std::string& name : names) {
      const auto format = NewFormat(option.substr(0, option.find('.')), {{option, name}});
      const std::string bytes =
          WriteFile(format, EveryType(), {batch->Slice(0, 1), batch->Slice(1)});
      EXPECT_EQ(ReadFile(format, bytes, EveryType(), EveryType(), {.batch_rows = 1}),
                Show(*batch, EveryType()))
          << option << " " << name;
      EXPECT_THAT(ReadFile(format, bytes, EveryType(), {}), ElementsAre("", "", ""));
      EXPECT_THAT(ReadFile(format, WriteFile(format, kPair, {}), kPair, kPair), ElementsAre());
      EXPECT_THAT(ReadFile(format, "", kPair, kPair), ElementsAre());
    }
  }
}

TEST(Files, MatchColumnsByNameAndNameWhatIsWrong) {
  for (const char* name : {"orc", "avro"}) {
    const auto format = NewFormat(name);
    const std::string bytes = WriteFile(format, EveryType(), {EveryTypeBatch()->Slice(0, 1)});
    const auto read = [&](const Fields& columns) {
      return ReadFile(format, bytes, columns, columns);
    };
    EXPECT_THAT(read({{"point", Type::Row({{"y", kText}, {"x", Of(TypeId::kDouble)}})},
                      {"absent", Type::Array(kText)},
                      {"tiny", Of(TypeId::kBigInt)},
                      {"price", Type::Decimal(20, 1)},
                      {"bytes", kText}}),
                ElementsAre("(NULL, 7.0)|NULL|-128|-12345678.9|hi"));
    EXPECT_THAT(read({{"big", kInt}}), ElementsAre(HasSubstr("does not fit INT")));
    EXPECT_THAT(read({{"text", kInt}}), ElementsAre(HasSubstr("'text' is stored as string")));
    for (const size_t size : {size_t{2}, bytes.size() / 2, bytes.size() - 1}) {
      EXPECT_THAT(ReadFile(format, bytes.substr(0, size), kPair, kPair),
                  ElementsAre(StartsWith("error: ")));
    }
  }
}

TEST(Messages, ADamagedOneGivesValidRowsOrLeavesNoTrace) {
  Fields flat = EveryType();
  flat.resize(13);
  std::mt19937 random(5);
  for (const std::string name : {"csv", "avro", "hive-text", "canal-json", "debezium-json"}) {
    const auto format = NewFormat(name);
    const Fields fields = name == "csv" ? flat : EveryType();
    const Lines good =
        Encode(format, fields, DecodeBatch(NewFormat("json"), fields, EveryTypeAsJson()));
    const auto all = Must(format->MakeDecoder(fields, fields));
    Lines accepted;
    for (int i = 0; i < 1'000; ++i) {
      std::string message = good[random() % good.size()];
      message[random() % message.size()] = static_cast<char>(random() % (i % 2 == 0 ? 8 : 256));
      if (all->Append(message).ok()) accepted.push_back(message);
    }
    EXPECT_FALSE(accepted.empty()) << name;
    EXPECT_EQ(Show(*Must(all->Finish()).rows, fields), Decode(format, fields, fields, accepted));
  }
}

TEST(Orc, RangesCoverEachStripeOnce) {
  const auto format = NewFormat("orc");
  const BatchPtr batch = EveryTypeBatch();
  const std::string bytes = WriteFile(format, EveryType(), {batch, batch, batch});
  const int64_t cut = std::ssize(bytes) / 8;
  const size_t before = ReadFile(format, bytes, {}, {}, {.end = cut}).size();
  EXPECT_THAT(before, testing::AnyOf(3, 6));
  EXPECT_EQ(ReadFile(format, bytes, {}, {}, {.begin = cut, .batch_rows = 2}).size(), 9 - before);
}

TEST(Orc, MatchesNumberedColumnsByPosition) {
  const Fields numbered = {{"_col0", kInt}, {"_col1", kText}};
  const auto format = NewFormat("orc");
  const std::string bytes =
      WriteFile(format, numbered, {DecodeBatch(NewFormat("csv"), numbered, {"1,x"})});
  EXPECT_THAT(ReadFile(format, bytes, kPair, {kPair[1], kPair[0]}), ElementsAre("x|1"));
}

TEST(Orc, AnOpenFileHoldsLittleMemory) {
  const auto writer = Must(
      NewFormat("orc")->OpenWriter(Must(arrow::io::BufferOutputStream::Create()), EveryType()));
  ASSERT_OK(writer->Write(*EveryTypeBatch()));
  EXPECT_THAT(writer->buffered_bytes(), testing::AllOf(testing::Gt(0), testing::Lt(4 << 20)));
}

TEST(HybridCalendar, GoesBothWays) {
  for (int64_t day = DaysFromCivil({-5, 1, 1}); day < DaysFromCivil({1700, 1, 1}); ++day) {
    const bool was_left_out =
        day > DaysFromCivil({1582, 10, 4}) && day < DaysFromCivil({1582, 10, 15});
    const int64_t back = HybridToProlepticDays(ProlepticToHybridDays(day));
    if (back != (was_left_out ? DaysFromCivil({1582, 10, 15}) : day)) FAIL() << day;
  }
}

TEST(Csv, AnyStringSurvivesAFile) {
  const Fields fields = {{"a", kText}, {"b", kText}};
  const Lines pieces = {",", "，", "\\\"", "\\\\", "\\n", "\\r", " ", "#", "n", "'", "中"};
  std::mt19937 random(3);
  const auto text = [&] {
    std::string value;
    while (random() % 4 != 0) value += pieces[random() % pieces.size()];
    return value;
  };
  Lines json;
  while (json.size() < 300) json.push_back(fmt::format(R"({{"a":"{}","b":"{}"}})", text(), text()));
  const BatchPtr batch = DecodeBatch(NewFormat("json"), fields, json);
  for (const Properties& options :
       {Properties{}, Properties{{"csv.escape-character", "\\"}, {"csv.allow-comments", "true"}},
        Properties{{"csv.field-delimiter", "，"}, {"csv.quote-character", "'"}}}) {
    const auto format = NewFormat("csv", options);
    EXPECT_EQ(
        ReadFile(format, WriteFile(format, fields, {batch}), fields, fields, {.batch_rows = 50}),
        Show(*batch, fields));
  }
}

TEST(Csv, NamesTheLineAndTheFix) {
  EXPECT_THAT(
      ReadFile(NewFormat("csv"), "a,b\n1,\"x\ny\"\n\n,z\n2;z\n3,\xB1\xB1\n4,\"z\n", kPair, kPair),
      ElementsAre("1|x\ny", StartsWith("line 1: field 'a': 'a' is not a valid INT; a header line"),
                  HasSubstr("line 5: field 'a': '' is not a valid INT; 'csv.null-literal' = ''"),
                  HasSubstr("line 6: the record has another delimiter; set 'csv.field-delimiter'"),
                  HasSubstr("line 7: the CSV is not UTF-8"),
                  HasSubstr("line 8: malformed CSV: a quote is never closed")));
}

TEST(HiveText, ReadsAsHiveDoes) {
  const Fields fields = {
      {"i", kInt}, {"b", Of(TypeId::kBoolean)}, {"m", Type::Map(kInt, kText)}, {"s", kText}};
  const auto format = NewFormat("hive-text", {{"hive-text.serialization.format", "9"},
                                              {"hive-text.colelction.delim", ","},
                                              {"hive-text.mapkey.delim", ":"},
                                              {"hive-text.escape.delim", "\\"}});
  EXPECT_THAT(
      Decode(format, fields, fields,
             {"1.9\tTRUE\t1:a:b,x:y,\\N:z,1:c,2\ta\\\tb\\n\textra", "x\t1\t\t\\N", ""}),
      ElementsAre("1|TRUE|{1=a:b, 2=NULL}|a\tb\n", "NULL|NULL|{}|NULL", "NULL|NULL|NULL|NULL"));
}

TEST(HiveText, HasHeadersCharsetsAndALimitOnNesting) {
  const auto format =
      NewFormat("hive-text", {{"hive-text.skip.header.line.count", "1"},
                              {"hive-text.serialization.last.column.takes.rest", "true"},
                              {"hive-text.serialization.encoding", "GBK"}});
  EXPECT_THAT(ReadFile(format, "a\1b\n1\1\xD6\xD0\1\xFF\n", kPair, kPair),
              ElementsAre("1|中\1\uFFFD"));
  Type deep = kInt;
  for (int i = 0; i < 8; ++i) deep = Type::Array(deep);
  EXPECT_OK(format->MakeEncoder(deep.fields));
  EXPECT_ERROR(format->MakeEncoder({{"d", deep}}), "extend.nesting.levels' = 'true'");
  EXPECT_ERROR(MakeFormat("hive-text", {{"skip.footer.line.count", "1"}}, "", {}), "not supported");
}

std::string ReadAvro(const std::string& schema, const std::string& bytes) {
  ColumnBuffer rows(Type::Row(kPair), "");
  const auto parsed = AvroSchema::Parse({schema});
  return parsed.ok() ? ErrorText(AvroReader(*parsed, &rows).Read(bytes, 1)) : ErrorText(parsed);
}

TEST(Avro, RefusesInputPastItsLimits) {
  const auto record = [](const std::string& type) {
    return R"({"type":"record","name":"r","fields":[{"name":"x","type":)" + type + "}]}";
  };
  const std::string list = record(R"(["null","r"])");
  EXPECT_EQ(ReadAvro(list, std::string(90, '\2') + '\0'), "");
  EXPECT_THAT(ReadAvro(list, std::string(100'000, '\2')), HasSubstr("limit of 200 levels"));
  EXPECT_THAT(ReadAvro(record(R"("r")"), ""), HasSubstr("limit of 200 levels"));
  EXPECT_THAT(ReadAvro(std::string(100'000, '[') + std::string(100'000, ']'), ""),
              HasSubstr("limit of 200"));
  std::string huge;
  AppendZigzag(int64_t{1} << 60, &huge);
  EXPECT_THAT(ReadAvro(record(R"({"type":"array","items":"null"})"), huge),
              HasSubstr("values a byte"));
  EXPECT_THAT(ReadAvro(record(R"("string")"), huge), HasSubstr("end too soon"));
  EXPECT_THAT(ReadAvro(record(R"("strng")"), ""), HasSubstr("unknown type 'strng'"));
  EXPECT_THAT(ReadAvro(R"({"type":"record"})", ""), HasSubstr("key 'name' not found"));
  EXPECT_THAT(ReadAvro(R"("int")", "\2"), HasSubstr("not a record"));
}

TEST(Avro, NamesTheOptionForOtherTimestamps) {
  for (const Type& type : {Type::Timestamp(6), Type::TimestampLtz(3)}) {
    EXPECT_ERROR(NewFormat("avro")->MakeEncoder({{"t", type}}),
                 "set 'avro.timestamp_mapping.legacy' = 'false'");
  }
  EXPECT_THAT(Decode(NewFormat("avro"), kPair, kPair, {"\0\0\0\0\1"s, "\2\2\6"s}),
              ElementsAre("NULL|NULL", HasSubstr("no choice 3")));
}

}  // namespace
}  // namespace inlet
