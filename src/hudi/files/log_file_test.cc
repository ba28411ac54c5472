#include "hudi/files/log_file.h"

#include <filesystem>
#include <random>

#include "hudi/files/testing.h"

namespace inlet::hudi {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

/// The rows of data blocks, `-key in partition at ordering` for deletes, and any error.
Lines Replay(const std::string& bytes, const Fields& columns,
             const std::optional<Field>& ordering = std::nullopt) {
  Lines lines;
  const auto reader = Must(LogFileReader::Open(AsFile(bytes), "log"));
  const auto replay = [&]() -> Status {
    while (true) {
      ARROW_ASSIGN_OR_RAISE(const std::optional<LogBlock> block, reader->Next());
      if (!block) return Status::OK();
      if (block->is_rollback()) {
        lines.push_back(fmt::format("undo {}", block->Get(HeaderKey::kTargetInstantTime)));
      } else if (block->type != BlockType::kDelete) {
        std::ranges::move(Drain(reader->ReadRows(*block, columns, 1'000), columns),
                          std::back_inserter(lines));
      } else {
        ARROW_ASSIGN_OR_RAISE(const DeletedKeys deleted, reader->ReadDeletes(*block, ordering));
        for (int64_t i = 0; i < deleted.keys->length(); ++i) {
          if (ordering && deleted.ordering->IsNull(i)) continue;
          lines.push_back(fmt::format(
              "-{} in {}{}", ValueText(*deleted.keys, i, Type::String()),
              ValueText(*deleted.partition_paths, i, Type::String()),
              ordering ? " at " + ValueText(*deleted.ordering, i, ordering->type) : ""));
        }
      }
    }
  };
  if (const Status status = replay(); !status.ok()) lines.push_back("error: " + status.message());
  if (reader->corrupt_blocks() > 0)
    lines.push_back(fmt::format("{} torn", reader->corrupt_blocks()));
  return lines;
}

// The contents of the delete blocks there came from the classes of Hudi 0.11.1 and 0.14.0.
std::string Sample(const std::string& name) {
  const auto path = std::filesystem::absolute("src/hudi/files/samples/" + name + ".log");
  return Must(MakeLocalStorage()->Read("file:" + path.string())).value();
}

class LogFileTest : public FilesTest {
 protected:
  std::unique_ptr<LogFileWriter> Create(const TableSchema& schema, LogFileOptions options = {}) {
    options.instant = "001";
    options.partition_path = "p1";
    options.file_id = "id";
    return Must(LogFileWriter::Create(*storage_, uri_, schema, options));
  }

  std::string OneRow(int number) {
    const auto writer = Create(numbers_);
    EXPECT_OK(writer->Write(*Stamped(numbers_, {fmt::format(R"({{"n":{}}})", number)})));
    EXPECT_OK(writer->Close());
    return Content();
  }

  TableSchema numbers_ = Must(TableSchema::Derive({{"n", Of(TypeId::kInt)}}, "t"));
};

TEST_F(LogFileTest, KeepsEveryType) {
  Fields fields = EveryType();
  fields.push_back({"micros", Type::Timestamp(6)});
  Lines json = EveryTypeAsJson();
  json.emplace_back(R"({"micros":"1969-12-31 23:59:59.000001"})");
  const TableSchema schema = Must(TableSchema::Derive(fields, "t"));
  const BatchPtr rows = Stamped(schema, json);
  const auto writer = Create(schema);
  ASSERT_OK(writer->Write(*rows->Slice(0, 1)));
  ASSERT_OK(writer->Write(*rows->Slice(1)));
  ASSERT_OK(writer->Close());
  EXPECT_EQ(writer->file_bytes(), std::ssize(Content()));
  EXPECT_EQ(Replay(Content(), schema.row_fields()), Show(*rows, schema.row_fields()));

  const Fields some = {{"POINT", Type::Row({{"X", Of(TypeId::kBigInt)}})},
                       {"added", Type::String()},
                       {"tiny", Of(TypeId::kTinyInt)},
                       {"tiny", Of(TypeId::kTinyInt)}};
  EXPECT_THAT(Replay(Content(), some), ElementsAre("(7)|NULL|-128|-128", "NULL|NULL|NULL|NULL",
                                                   "(NULL)|NULL|0|0", "NULL|NULL|NULL|NULL"));
  EXPECT_THAT(Replay(Content(), {{"text", Of(TypeId::kInt)}}),
              ElementsAre(HasSubstr("log, the block at byte 0: field 'text' is stored as string")));
}

TEST_F(LogFileTest, FollowsAnotherWritersUnions) {
  const TableSchema schema = Must(TableSchema::Parse(R"({"type":"record","name":"r","fields":[
      {"name":"a","type":["string","null"]},{"name":"b","type":["long"]},{"name":"c","type":"int"},
      {"name":"d","type":{"type":"bytes","logicalType":"decimal","precision":9,"scale":2}}]})"));
  const std::string text(100'000, 'x');
  const auto writer = Create(schema);
  ASSERT_OK(writer->Write(
      *Stamped(schema, {R"({"b":1,"c":2,"d":-3})", R"({"b":4,"c":5,"d":6,"a":")" + text + "\"}"})));
  ASSERT_OK(writer->Close());
  EXPECT_THAT(Replay(Content(), schema.fields()),
              ElementsAre("NULL|1|2|-3.00", text + "|4|5|6.00"));
  EXPECT_ERROR(Create(schema)->Write(*Stamped(schema, {R"({"b":1,"d":1})"})),
               "field 'c': NULL does not fit");
}

TEST_F(LogFileTest, KeepsTheOrderOfRowsAndDeletes) {
  for (const DeleteEncoding encoding : {DeleteEncoding::kKryo, DeleteEncoding::kAvro}) {
    const auto writer = Create(numbers_, {.delete_encoding = encoding, .block_bytes = 1});
    ASSERT_OK(writer->Write(*Stamped(numbers_, {R"({"n":1})", "{}"})));
    ASSERT_OK(writer->Delete(*Strings({"k0", "中😀"})));
    ASSERT_OK(writer->Write(*Stamped(numbers_, {R"({"n":3})"})));
    ASSERT_OK(writer->Close());
    EXPECT_THAT(Replay(Content() + EncodeRollbackBlock("002", "001"), numbers_.stored_fields()),
                ElementsAre("001|001_2_0|k0|p1|id|1", "001|001_2_1|k1|p1|id|NULL", "-k0 in p1",
                            "-中😀 in p1", "001|001_2_0|k0|p1|id|3", "undo 001"));
    EXPECT_THAT(Replay(Content(), {}, numbers_.fields()[0]), ElementsAre("", "", ""));
  }
}

TEST_F(LogFileTest, StreamsRecordsAndHeadersOfAnySize) {
  const std::vector<std::string> records = {"", std::string(700'000, 'a'),
                                            std::string(3 << 20, 'b'), "c"};
  const BlockHeader header = {{HeaderKey::kSchema, std::string(200'000, ' ')}};
  const auto reader = Must(LogFileReader::Open(AsFile(EncodeAvroBlock(header, records)), "log"));
  const LogBlock block = Must(reader->Next()).value();
  EXPECT_TRUE(block.header == header);
  EXPECT_TRUE(Must(reader->ReadRecords(block)) == records);
}

TEST_F(LogFileTest, SkipsABlockThatIsTornAnywhere) {
  const std::string first = OneRow(1);
  const std::string torn = OneRow(2);
  const std::string last = OneRow(3);
  for (size_t size = kLogMagic.size(); size < torn.size(); ++size) {
    const std::string start = first + torn.substr(0, size);
    ASSERT_THAT(Replay(start, numbers_.fields()), ElementsAre("1", "1 torn")) << size;
    ASSERT_THAT(Replay(start + last, numbers_.fields()), ElementsAre("1", "3", "1 torn")) << size;
  }
  EXPECT_THAT(Replay(first + "#HU", numbers_.fields()), ElementsAre("1"));
  EXPECT_THAT(Replay("", {}), ElementsAre());
  EXPECT_THAT(Replay("PAR1 and so on", {}), ElementsAre(HasSubstr("not a Hudi log file")));
}

TEST_F(LogFileTest, ReadsAParquetBlock) {
  const auto writer = Must(CreateBaseFile(*storage_, uri_, "", numbers_));
  ASSERT_OK(writer->Write(*Stamped(numbers_, {R"({"n":2})"})));
  ASSERT_OK(writer->Close());
  const std::string block = EncodeBlock(BlockType::kParquetData, {}, Content());
  EXPECT_THAT(Replay(OneRow(1) + block + OneRow(3), numbers_.fields()), ElementsAre("1", "2", "3"));
}

TEST_F(LogFileTest, RefusesByName) {
  EXPECT_THAT(Replay(EncodeBlock(BlockType::kHFileData, {}, ""), {}),
              ElementsAre(HasSubstr("HFile blocks are not supported")));
  EXPECT_THAT(Replay(EncodeAvroBlock({{HeaderKey::kIsPartial, "true"}}, {}), {}),
              ElementsAre(HasSubstr("partial updates are not supported")));
  EXPECT_THAT(Replay(EncodeBlock(static_cast<BlockType>(9), {}, ""), {}),
              ElementsAre(HasSubstr("unknown type 9")));
}

TEST_F(LogFileTest, SurvivesRandomDamage) {
  const TableSchema schema = Must(TableSchema::Derive(EveryType(), "t"));
  std::mt19937 random(7);
  int errors = 0;
  for (const char* name : {"rows", "kryo-keys", "kryo-values", "kryo-utf8", "avro-values"}) {
    const std::string whole = Sample(name);
    for (int round = 0; round < 300; ++round) {
      std::string bytes = whole;
      // The contents are at the end.
      bytes[bytes.size() - 1 - random() % std::min<size_t>(bytes.size(), 500)] =
          static_cast<char>(random());
      const Lines lines = Replay(bytes, schema.stored_fields(), Field{"n", Type::Decimal(10, 2)});
      errors += !lines.empty() && lines.back().starts_with("error: reading log") ? 1 : 0;
    }
  }
  EXPECT_GT(errors, 100);
}

TEST(DeleteBlockTest, WritesTheBytesThatKryoWrites) {
  const auto keys = Strings({"id1", "7", "中😀é", std::string(70, 'x')});
  EXPECT_EQ(EncodeBlock(BlockType::kDelete, {{HeaderKey::kInstantTime, "001"}},
                        EncodeDeletes(*keys, "p1", DeleteEncoding::kKryo)),
            Sample("kryo-keys"));
  EXPECT_THAT(Replay(Sample("kryo-keys"), {}),
              ElementsAre("-id1 in p1", "-7 in p1", "-中😀é in p1", HasSubstr("xxx in p1")));
}

TEST(DeleteBlockTest, ReadsOrderingValuesOfTheColumnsType) {
  for (const char* name : {"kryo-values", "avro-values"}) {
    SCOPED_TRACE(name);
    const auto as = [&](const Type& type) { return Replay(Sample(name), {}, Field{"n", type}); };
    EXPECT_EQ(Replay(Sample(name), {}).size(), 11);
    EXPECT_THAT(as(Of(TypeId::kBigInt)),
                ElementsAre("-k1 in p1 at 7", "-k2 in p1 at -9223372036854775808",
                            "-k3 in p1 at 1700000000123", "-k8 in p1 at 19782"));
    EXPECT_THAT(as(Of(TypeId::kDouble)), ElementsAre("-k4 in p1 at 1.5", "-k5 in p1 at -2.25"));
    EXPECT_THAT(as(Type::String()), ElementsAre("-k6 in p1 at text"));
    EXPECT_THAT(as(Type::Decimal(10, 2)), ElementsAre("-k7 in p1 at -12.34"));
    EXPECT_THAT(as(Of(TypeId::kBoolean)), ElementsAre("-k10 in p1 at TRUE"));
  }
}

TEST(DeleteBlockTest, ABareNumberCountsTheSchemasUnit) {
  const std::string content("\0\0\0\3\0\0\0\x0A\2\2\2k\0\6\x82\x80\x01\0", 18);
  const Field column{"at", Type::Timestamp(6)};
  const auto stored_as = [&](int precision) {
    const TableSchema schema = Must(TableSchema::Derive({{"at", Type::Timestamp(precision)}}, "t"));
    const BlockHeader header = {{HeaderKey::kSchema, schema.stored_avro_json()}};
    return Replay(EncodeBlock(BlockType::kDelete, header, content), {}, column);
  };
  EXPECT_THAT(stored_as(3), ElementsAre("-k in  at 1970-01-01 00:00:08.193000"));
  EXPECT_THAT(stored_as(6), ElementsAre("-k in  at 1970-01-01 00:00:00.008193"));
}

// Of Avro 1.8, of Avro 1.11, and with the serialiser that Hudi registers.
TEST(DeleteBlockTest, ReadsEachFormOfAvrosStrings) {
  Lines expected;
  for (int form = 0; form < 3; ++form) {
    expected.insert(expected.end(), {"-k0 in p1 at abc", "-k1 in p1 at de", "-k2 in p1 at abc"});
  }
  EXPECT_EQ(Replay(Sample("kryo-utf8"), {}, Field{"n", Type::String()}), expected);
}

}  // namespace
}  // namespace inlet::hudi
