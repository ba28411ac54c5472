#include "hudi/timeline/testing.h"

namespace inlet::hudi {
namespace {

using ::testing::HasSubstr;
using TableConfigTest = TableTest;

TEST(JavaProperties, ReadsWhatJavaAccepts) {
  EXPECT_EQ(
      ParseProperties("#c\n! d\n a = 1\r\nb:x\\:y\\=\nc  long \\\n   line\nd=\\u8868\xe9\\t\ne"),
      (JavaProperties{{"a", "1"}, {"b", "x:y="}, {"c", "long line"}, {"d", "表é\t"}, {"e", ""}}));
}

TEST(JavaProperties, RoundTripsAsAscii) {
  const JavaProperties properties = {{"a b", " {\"x\":\"\\\"}\n#"}, {"k", "表😀"}};
  EXPECT_THAT(FormatProperties(properties), HasSubstr("k=\\u8868\\uD83D\\uDE00\n"));
  EXPECT_EQ(ParseProperties(FormatProperties(properties)), properties);
}

TEST_F(TableConfigTest, CreatesOnceWithHudisChecksum) {
  EXPECT_FALSE(Must(FindTable(storage_.get(), uri_)));
  EXPECT_ERROR(OpenTable(storage_.get(), uri_), "there is no Hudi table");
  EXPECT_ERROR(CreateTable(storage_.get(), uri_, {.name = "t", .version = 8}), "version 6 or 3");
  const TableConfig config{.name = "v6_trips_8i3d",
                           .database = "default",
                           .version = 3,
                           .key_fields = {"a", "b"},
                           .hive_style = true};
  ASSERT_OK(CreateTable(storage_.get(), uri_, config));
  EXPECT_THAT(*Get(".hoodie/hoodie.properties"), HasSubstr("hoodie.table.checksum=3180720914\n"));
  const Table table = Must(CreateTable(storage_.get(), uri_, {.name = "other"}));
  EXPECT_EQ(table.config.version, 3);
  EXPECT_EQ(table.config.key_fields, config.key_fields);
  EXPECT_EQ(table.config.hive_style, true);
  EXPECT_OK(CheckWritable(table));
}

TEST_F(TableConfigTest, FallsBackOnTheBackupAndRepairs) {
  Create(TableType::kMergeOnRead);
  const std::string whole = *Get(".hoodie/hoodie.properties");
  for (size_t size = 0; size + 1 < whole.size(); size += 7) {
    Put(".hoodie/hoodie.properties.backup", whole);
    Put(".hoodie/hoodie.properties", whole.substr(0, size));
    Table table = Must(OpenTable(storage_.get(), uri_));
    ASSERT_EQ(table.config.properties, table_.config.properties) << size;
    ASSERT_OK(UpdateProperties({}, &table));
    ASSERT_EQ(Get(".hoodie/hoodie.properties"), whole);
    ASSERT_FALSE(Get(".hoodie/hoodie.properties.backup"));
  }
}

TEST_F(TableConfigTest, UpdateRemovesHadoopsStaleChecksum) {
  Create(TableType::kCopyOnWrite);
  Put(".hoodie/.hoodie.properties.crc", "crc");
  ASSERT_OK(UpdateProperties({{"x", "1"}, {"hoodie.archivelog.folder", ""}}, &table_));
  EXPECT_EQ(table_.config.properties.at("x"), "1");
  EXPECT_FALSE(table_.config.properties.contains("hoodie.archivelog.folder"));
  EXPECT_FALSE(Get(".hoodie/.hoodie.properties.crc"));
}

TEST_F(TableConfigTest, EmptyPropertiesAreNoTableUnlessThereAreInstants) {
  Put(".hoodie/hoodie.properties", "");
  Create(TableType::kCopyOnWrite);
  Put(".hoodie/hoodie.properties", "");
  Put(".hoodie/10.commit", "{}");
  EXPECT_ERROR(CreateTable(storage_.get(), uri_, {.name = "t"}), "is missing or damaged");
}

TEST_F(TableConfigTest, RefusesByName) {
  Create(TableType::kMergeOnRead);
  const std::string whole = *Get(".hoodie/hoodie.properties");
  const std::pair<std::string, std::string> cases[] = {
      {"hoodie.table.version=2", "only 3 to 9"},
      {"hoodie.table.version=8", "only 3 to 6 can be written"},
      {"hoodie.table.base.file.format=ORC", "other than Parquet"},
      {"hoodie.bootstrap.base.path=/x", "bootstrapped"},
      {"hoodie.populate.meta.fields=false", "no meta columns"},
      {"hoodie.table.cdc.enabled=true", "CDC"},
      {"hoodie.datasource.write.drop.partition.columns=true", "partition columns"},
      {"hoodie.compaction.payload.class=com.x.EventTimeAvroPayload", "payload class 'com.x."},
      {"hoodie.compaction.record.merger.strategy=1", "record merger"},
      {"hoodie.table.keygenerator.class=org.apache.hudi.keygen.CustomKeyGenerator", "generator"}};
  for (const auto& [line, error] : cases) {
    Put(".hoodie/hoodie.properties", whole + line);
    const Result<Table> table = OpenTable(storage_.get(), uri_);
    EXPECT_ERROR(table.ok() ? CheckWritable(*table) : table.status(), error);
  }
  Put(".hoodie/.schema/10.schemacommit");
  EXPECT_ERROR(CheckWritable(table_), "hoodie.schema.on.read.enable");
}

}  // namespace
}  // namespace inlet::hudi
