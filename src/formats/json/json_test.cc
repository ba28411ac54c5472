#include <random>

#include "formats/testing.h"

namespace inlet {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;

const Properties kLenient = {{"json.ignore-parse-errors", "true"}};
const Properties kIso = {{"json.timestamp-format.standard", "ISO-8601"}};

std::string ReadValue(const Type& type, const std::string& json, const Properties& options = {}) {
  const Fields fields = {{"v", type}};
  return Decode(NewFormat("json", options), fields, fields, {"{\"v\":" + json + "}"}).at(0);
}

struct ValueCase {
  Type type;
  std::string json;
  std::string expected;
  Properties options = {};
};

TEST(JsonDecoder, ReadsValuesByFlinksRules) {
  const Type text = Type::String();
  const Type real = Of(TypeId::kDouble);
  const ValueCase cases[] = {
      {kInt, R"(" +007 ")", "7"},
      {kInt, "-1.9", "-1"},
      {Of(TypeId::kBigInt), "1.7e12", "1700000000000"},
      {Of(TypeId::kBoolean), "1", "FALSE"},
      {Of(TypeId::kBoolean), R"(" True ")", "TRUE"},
      {real, R"("12.5")", "12.5"},
      {real, "-0.0", "-0.0"},
      {real, "12345678901234567890123", "1.2345678901234568E22"},
      {real, R"("-Infinity")", "-Infinity"},
      {Type::Decimal(5, 2), R"("-0.015")", "-0.02"},
      {Type::Decimal(5, 2), "999.995", "NULL"},
      {text, "1.50", "1.50"},
      {text, "1.50", "1.5", {{"json.decode.json-parser.enabled", "false"}}},
      {text, R"("\ud83d\ude00\u4e2d\/\ud83d!\ude00")", "😀中/?!?"},
      {text, R"({ "a":1, "b":[1e3, "\u0001\n", {}], "\u0061":[] })",
       R"({"a":[],"b":[1000.0,"\u0001\n",{}]})"},
      {Type::Bytes(), R"("aGVs\r\nbG8=")", "hello"},
      {Of(TypeId::kTime), R"("23:59:59.999")", "23:59:59"},
      {Type::Timestamp(3), R"("2023-02-30 24:00:00")", "2023-03-01 00:00:00.000"},
      {Type::Timestamp(3), R"("1969-12-31 23:59:59.99999")", "1969-12-31 23:59:59.999"},
      {Type::Timestamp(0), R"("2024-03-05T10:11")", "2024-03-05 10:11:00", kIso},
      {Type::TimestampLtz(0), R"("2024-03-05 10:11:12Z")", "2024-03-05 10:11:12"},
      {Type::Map(text, Type::Array(kInt)), R"({"a":[1],"b":null,"a":[2,3]})", "{a=[2, 3], b=NULL}"},
      {Type::Row(kPair), R"({"b":"x","z":[{"a":9}],"a":1,"b":"y"})", "(1, y)"},
      {Type::Row(kPair), R"({"a":{"n":1},"b":"x"})", "(NULL, x)", kLenient},
      {Type::Array(kInt), R"([1,"x",[2],3])", "[1, NULL, NULL, 3]", kLenient},
  };
  for (const auto& [type, json, expected, options] : cases) {
    EXPECT_EQ(ReadValue(type, json, options), expected) << json;
  }
}

// A space in front keeps a record from the one-pass reader.
TEST(JsonDecoder, PlainRecordsReadAsAnyOther) {
  const Fields inner = {{"i", kInt}, {"a very long name of a field", Type::String()}};
  const Fields declared = {{"i", Of(TypeId::kBigInt)},
                           {"s", Type::String()},
                           {"b", Of(TypeId::kBoolean)},
                           {"d", Of(TypeId::kDouble)},
                           {"unused", Type::Row(inner)},
                           {"r", Type::Row(inner)},
                           {"a", Type::Array(Of(TypeId::kTinyInt))},
                           {"m", Type::Map(Type::String(), Type::String())}};
  Fields wanted = declared;
  wanted.erase(wanted.begin() + 4);
  const std::string whole =
      R"({"i":-9223372036854775807,"s":"é\n\u4e2d and more than a block","b":true,"d":-1.5e3,)"
      R"("unused":{"i":[null,{}],"x":"\""},"r":{"i":10,"a very long name of a field":12},)"
      R"("a":[1,null,127] , "m":{"k":"v","l":false}, "other":0.5})";
  const std::string alphabet = "\"\\{}[],:. -+019eEktnu\t\xC3\xA9" + std::string(1, '\0');
  std::mt19937 random(3);
  for (const Properties& options :
       {Properties(), kLenient, Properties{{"json.fail-on-missing-field", "true"}}}) {
    const FormatPtr format = NewFormat("json", options);
    for (int round = 0; round < 1'500; ++round) {
      std::string json = whole;
      for (int edit = 0; edit < round % 3; ++edit) {
        json.replace(1 + random() % (json.size() - 1), random() % 3, random() % 2,
                     alphabet[random() % alphabet.size()]);
      }
      ASSERT_EQ(Decode(format, declared, wanted, {json, whole}),
                Decode(format, declared, wanted, {" " + json, " " + whole}))
          << json;
    }
  }
}

TEST(JsonDecoder, NamesTheFieldAndTheFix) {
  const ValueCase cases[] = {
      {kInt, R"("1.5")",
       "field 'v': '1.5' is not a valid INT; 'json.ignore-parse-errors' = 'true'"},
      {kInt, "2147483648", "declare the column BIGINT"},
      {Of(TypeId::kTinyInt), "1.5", "not a valid TINYINT"},
      {Of(TypeId::kBigInt), "1e19", "not a valid BIGINT"},
      {Of(TypeId::kDate), R"("2023-02-29")", "the form is yyyy-MM-dd"},
      {Type::Bytes(), R"("a?==")", "base64"},
      {Type::Timestamp(3), R"("2024-03-05T10:11:12")",
       "set 'json.timestamp-format.standard' = 'ISO-8601'"},
      {Type::Timestamp(3), R"("2024-03-05T10:11:12Z")", "declare the column TIMESTAMP_LTZ", kIso},
      {Type::Timestamp(3), "1700000000123", "TO_TIMESTAMP_LTZ(x, 3)"},
      {Type::Timestamp(9), R"("9999-01-01 00:00:00")", "1677 to 2262"},
      {Type::Array(Type::Row(kPair)), R"([{"a":1},{"a":true}])", "field 'v[].a'"},
      {Type::Row(kPair),
       R"({"a":1})",
       "'v.b' is missing",
       {{"json.fail-on-missing-field", "true"}}},
  };
  for (const auto& [type, json, expected, options] : cases) {
    EXPECT_THAT(ReadValue(type, json, options), HasSubstr(expected)) << json;
  }
}

TEST(JsonDecoder, RejectsMalformedTextEvenInFieldsThatNobodyWants) {
  for (const char* value :
       {"04",          "1.",        "-",         "1e",       "tru",      "nulll", "NaN",
        "'x'",         R"("\x41")", R"("\u12")", "[1,]",     "[1 2]",    "[1}",   R"({"k"})",
        R"({"k":1,})", "",          R"("k":1)",  "\"\xFF\"", "\"\\\t\"", "[[",    R"({"\q":1})"}) {
    for (const char* key : {"a", "b", "other"}) {
      const std::string message = fmt::format(R"({{"{}":{}}})", key, value);
      EXPECT_THAT(Decode(NewFormat("json", kLenient), kPair, {kPair[1]}, {message}),
                  ElementsAre(StartsWith("error: ")))
          << message;
    }
  }
}

TEST(JsonDecoder, TakesWhatFlinkTakesAroundTheObject) {
  EXPECT_THAT(Decode(NewFormat("json"), kPair, kPair, {"[{}]"}),
              ElementsAre(HasSubstr("'json.inlet.array-as-rows' = 'true'")));
  EXPECT_THAT(Decode(NewFormat("json", {{"json.inlet.array-as-rows", "true"}}), kPair, kPair,
                     {"", " \t", "\xEF\xBB\xBF {\"a\":1} \"x", R"({"a":2}{"a":0})", R"({"a":3},)",
                      R"([{"a":4},{"a":5}])", "42"}),
              ElementsAre("1|NULL", "2|NULL", "3|NULL", "4|NULL", "5|NULL",
                          "error: expected a JSON object, not '42'"));
}

TEST(JsonDecoder, APrunedColumnCannotFail) {
  EXPECT_THAT(Decode(NewFormat("json"), kPair, {kPair[1]}, {R"({"a":"bad","b":"x"})"}),
              ElementsAre("x"));
  EXPECT_THAT(Decode(NewFormat("json"), kPair, {}, {"{}", "{}"}), ElementsAre("", ""));
}

TEST(JsonDecoder, CountsNulledFieldsOfAcceptedMessagesOnly) {
  const auto decoder = Must(NewFormat("json", kLenient)->MakeDecoder(kPair, kPair));
  EXPECT_FALSE(decoder->Append(R"({"a":"lost",})").ok());
  EXPECT_OK(decoder->Append(R"({"a":"kept"})"));
  const DecodedBatch batch = Must(decoder->Finish());
  EXPECT_EQ(batch.nulled_fields, 1);
  EXPECT_EQ(batch.nulled_field_example, "field 'a': 'kept' is not a valid INT");
}

TEST(JsonDecoder, RefusesRecordsPastItsLimits) {
  const auto nested = [](int depth) { return std::string(depth, '[') + std::string(depth, ']'); };
  EXPECT_EQ(ReadValue(Type::String(), nested(999)), nested(999));
  EXPECT_THAT(ReadValue(Type::String(), nested(1'000)), HasSubstr("limit of 1000 levels"));
  EXPECT_THAT(ReadValue(kInt, nested(100'000)), HasSubstr("limit of 1000 levels"));
  EXPECT_THAT(ReadValue(kInt, std::string(kMaxRecordBytes, '1')), HasSubstr("limit of 64"));
}

TEST(JsonDecoder, ARejectedMessageLeavesNoTrace) {
  const Lines good = EveryTypeAsJson();
  const auto format = NewFormat("json");
  const auto all = Must(format->MakeDecoder(EveryType(), EveryType()));
  Lines accepted;
  std::mt19937 random(7);
  for (int i = 0; i < 2'000; ++i) {
    std::string message = good[random() % good.size()];
    message[random() % message.size()] = "\"\\{}[],:0x "[random() % 11];
    if (all->Append(message).ok()) accepted.push_back(message);
  }
  EXPECT_GT(accepted.size(), 100);
  EXPECT_LT(accepted.size(), 1'900);
  EXPECT_EQ(Show(*Must(all->Finish()).rows, EveryType()),
            Decode(format, EveryType(), EveryType(), accepted));
}

TEST(JsonDecoder, ShortDoublesRoundAsTheLibraryDoes) {
  const Fields fields = {{"v", Of(TypeId::kDouble)}};
  std::mt19937 random(11);
  Lines messages;
  for (int i = 0; i < 2'000; ++i) {
    messages.push_back(fmt::format(R"({{"v":{}.{}}})", random() >> (i % 32), random() >> 12));
  }
  const BatchPtr batch = DecodeBatch(NewFormat("json"), fields, messages);
  for (int i = 0; i < std::ssize(messages); ++i) {
    ASSERT_EQ(batch->column_data(0)->GetValues<double>(1)[i],
              std::strtod(&messages[i][5], nullptr));
  }
}

TEST(JsonEncoder, WritesEveryType) {
  EXPECT_EQ(Encode(NewFormat("json"), EveryType(), EveryTypeBatch()), EveryTypeAsJson());
  EXPECT_THAT(Encode(NewFormat("json"), EveryType(), EveryTypeBatch()->Slice(2)),
              ElementsAre(EveryTypeAsJson()[2]));
}

TEST(JsonEncoder, FollowsItsOptions) {
  const Fields fields = {{"n", kInt}, {"d", Type::Decimal(5, 2)}, {"t", Type::TimestampLtz(3)}};
  const BatchPtr batch =
      DecodeBatch(NewFormat("json"), fields, {R"({"d":100,"t":"2024-03-05 10:11:00Z"})"});
  const auto format = NewFormat("json", {{"json.encode.decimal-as-plain-number", "true"},
                                         {"json.encode.ignore-null-fields", "true"},
                                         {"json.timestamp-format.standard", "ISO-8601"}});
  EXPECT_THAT(Encode(format, fields, batch),
              ElementsAre(R"({"d":100,"t":"2024-03-05T10:11:00Z"})"));
}

TEST(JsonFormat, RefusesBadOptionsAndTypes) {
  EXPECT_ERROR(MakeFormat("jsno", {}, "", {}), "did you mean 'json'");
  EXPECT_ERROR(MakeFormat("json", {{"json.ignore-parse-error", "true"}}, "json.", {}),
               "did you mean 'ignore-parse-errors'");
  EXPECT_ERROR(
      MakeFormat("json", {{"ignore-parse-errors", "true"}, {"fail-on-missing-field", "true"}}, "",
                 {}),
      "cannot both be true");
  EXPECT_ERROR(NewFormat("json")->MakeEncoder({{"m", Type::Map(kInt, kInt)}}), "STRING keys");
}

std::string NumberedLines(int count, std::string_view line_end = "\n") {
  std::string text;
  for (int i = 1; i <= count; ++i) text += fmt::format(R"({{"a":{}}}{})", i, line_end);
  return text;
}

TEST(LineReader, RangesCoverEachLineOnceWhereverTheyAreCut) {
  const auto format = NewFormat("json");
  const std::string text = "\xEF\xBB\xBF" + NumberedLines(3, "\r\n") + "\n{\"a\":4}\nbad";
  for (int64_t cut = 1; cut <= std::ssize(text); ++cut) {
    Lines lines = ReadFile(format, text, kPair, {kPair[0]}, {.end = cut, .batch_rows = 2});
    for (const auto& line : ReadFile(format, text, kPair, {kPair[0]}, {.begin = cut})) {
      lines.push_back(line);
    }
    EXPECT_THAT(lines, ElementsAre("1", "2", "3", "4", StartsWith("line 6: "))) << cut;
  }
}

TEST(LineReader, ReadsOtherLineEndsAndNamesOtherEncodings) {
  const auto format = NewFormat("json");
  EXPECT_THAT(ReadFile(format, NumberedLines(2, "\r"), kPair, {kPair[0]}), ElementsAre("1", "2"));
  EXPECT_THAT(ReadFile(format, "\xFF\xFE{", kPair, kPair), ElementsAre(HasSubstr("UTF-16")));
  EXPECT_THAT(ReadFile(format, "", kPair, kPair), ElementsAre());
}

TEST(LineReader, GoesOnAfterALineThatIsTooLong) {
  const std::string text = std::string(kMaxRecordBytes + (2 << 20), 'x') + "\n" + NumberedLines(1);
  EXPECT_THAT(ReadFile(NewFormat("json"), text, kPair, {kPair[0]}),
              ElementsAre(StartsWith("line 1: the record is larger"), "1"));
}

TEST(LineFiles, RoundTripThroughEachCodec) {
  const Lines rows = Show(*EveryTypeBatch(), EveryType());
  for (const std::string& codec : TextCompressionOption().choices) {
    const auto format = NewFormat("json", {{"inlet.compression", codec}});
    const FileRange range{.uri = "part" + format->file_extension(), .batch_rows = 2};
    const BatchPtr batch = EveryTypeBatch();
    const std::string bytes = WriteFile(format, EveryType(), {batch->Slice(0, 1), batch->Slice(1)});
    EXPECT_EQ(ReadFile(format, bytes, EveryType(), EveryType(), range), rows) << codec;
    EXPECT_EQ(format->is_splittable(range.uri), codec == "none");
    EXPECT_THAT(ReadFile(format, WriteFile(format, kPair, {}), kPair, kPair, range), ElementsAre());
    EXPECT_THAT(ReadFile(format, bytes.substr(0, bytes.size() - 9), kPair, kPair, range).back(),
                HasSubstr(": "))
        << codec;
  }
}

}  // namespace
}  // namespace inlet
