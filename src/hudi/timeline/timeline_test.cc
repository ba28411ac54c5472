#include "formats/avro/avro_json.h"
#include "hudi/timeline/testing.h"

namespace inlet::hudi {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using TimelineTest = TableTest;

TEST(Instant, FileNames) {
  for (const char* name : {"1.commit", "1.inflight", "1.commit.requested", "1.deltacommit.inflight",
                           "1_2.replacecommit", "1.clustering.requested"}) {
    EXPECT_EQ(ParseInstantFileName(name).value().FileName(), name);
  }
  for (const char* name : {"1.commit.tmp", ".1.commit.crc", "hoodie.properties", "1.x", "1", "",
                           "1.requested", "1_2_3.commit", "x.commit"}) {
    EXPECT_FALSE(ParseInstantFileName(name)) << name;
  }
}

TEST(Instant, TimesRiseWhateverTheClockSays) {
  constexpr int64_t kNoon = 1'704'110'400'000;
  const TimeZone utc;
  const std::string east = NextInstantTime("", kNoon, Must(TimeZone::Find("GMT+08:00")));
  EXPECT_EQ(east, "20240101200000000");
  EXPECT_EQ(NextInstantTime(east, kNoon + 5, utc), "20240101200000001");
  EXPECT_EQ(NextInstantTime("20240101115959999", kNoon + 5, utc), "20240101120000005");
  EXPECT_EQ(NextInstantTime("20241231235959999", kNoon, utc), "20250101000000000");
  EXPECT_EQ(NextInstantTime("20240101130000", kNoon, utc), "20240101130001000");
  for (const std::string odd :
       {"99999999999999999", "20249999000000099", "99991231235959999", "3"}) {
    EXPECT_GT(NextInstantTime(odd, kNoon, utc), odd);
  }
}

TEST(DataFileName, ParsesOnlyDataFiles) {
  const DataFile log = ParseDataFileName(LogFileName("a-0", "12", 3, "0-1-2")).value();
  EXPECT_EQ(std::tie(log.file_id, log.instant, log.log_version, log.write_token),
            std::make_tuple("a-0", "12", 3, "0-1-2"));
  EXPECT_EQ(ParseDataFileName(BaseFileName("a", "0-1-2", "12")).value().instant, "12");
  for (const char* name :
       {".a_0-1-2_12.parquet.crc", "..a_12.log.1_0-1-2.crc", ".a_12.log.1_0-1-2.cdc",
        ".a_12.log.1_0-1-2-cdc", ".log.1", ".a_12.log.0", "part-0.parquet"}) {
    EXPECT_FALSE(ParseDataFileName(name)) << name;
  }
}

TEST(AvroJson, RoundTripsAndSurvivesDamage) {
  const auto schema = Must(AvroSchema::Parse({R"({"type":"record","name":"r","fields":[
      {"name":"a","type":["null",{"type":"map","values":{"type":"array","items":["int","long","r"]}}]},
      {"name":"b","type":["null","boolean","double","bytes",{"type":"enum","name":"e","symbols":["X"]},
                          "string"]}]})"}));
  const Json leaves[] = {true, 1.5, Json::binary({0, 255}), "X", "text"};
  Json value = {{"a", {{"k", {1, int64_t{1} << 40}}}}, {"b", nullptr}};
  for (const Json& leaf : leaves) value["a"]["k"].push_back({{"a", nullptr}, {"b", leaf}});
  const std::string file = Must(FormatAvroDocument(*schema, value));
  EXPECT_EQ(Must(ParseAvroDocument(file)), value);
  for (size_t size = 0; size < file.size(); ++size) {
    EXPECT_FALSE(ParseAvroDocument(file.substr(0, size)).ok()) << size;
  }
  EXPECT_ERROR(FormatAvroDocument(*schema, {{"a", 1}}), "field 'a'");

  const auto nulls = Must(AvroSchema::Parse({R"({"type":"array","items":"null"})"}));
  std::string_view countless = "\xfe\xff\xff\xff\xff\xff\x01";
  EXPECT_ERROR(TakeAvroValue(nulls->root(), &countless), "damaged");
}

TEST(CommitMetadata, RoundTripsWithoutTheStagedUri) {
  CommitMetadata metadata{.operation = "UPSERT", .replaced = {{"p", {"x"}}}, .extra = {{"k", "v"}}};
  metadata.stats = {{.partition = "p",
                     .file_id = "a",
                     .path = "p/.a_1.log.2_0-1-0",
                     .staged_uri = "file:/s",
                     .previous_commit = "1",
                     .base_file = "b",
                     .file_bytes = 9,
                     .writes = 4,
                     .inserts = 1,
                     .updates = 2,
                     .deletes = 3}};
  EXPECT_EQ(Json(metadata).get<CommitMetadata>(), metadata);
  const std::string file = FormatCommitFile(metadata);
  metadata.stats[0].staged_uri.clear();
  EXPECT_EQ(Must(ParseCommitFile(file)), metadata);
  EXPECT_OK(ParseCommitFile(R"({"partitionToWriteStats":[1,[2]],"extraMetadata":7})"));
}

TEST_F(TimelineTest, KnowsWhatIsCommitted) {
  Create(TableType::kMergeOnRead);
  for (const std::string name :
       {"15.deltacommit.inflight", "20.deltacommit.requested", "20.deltacommit",
        "30.compaction.requested", "30.commit", "40.clean", "50.deltacommit"}) {
    Put(".hoodie/" + name, "{}");
  }
  const Timeline timeline = LoadTimeline();
  EXPECT_EQ(timeline.instants().size(), 5);
  EXPECT_EQ(timeline.Find("30")->action, Action::kCommit);
  for (const char* time : {"10", "20", "30", "50"}) EXPECT_TRUE(timeline.IsCommitted(time)) << time;
  for (const char* time : {"15", "25", "40", "60"})
    EXPECT_FALSE(timeline.IsCommitted(time)) << time;
  EXPECT_FALSE(timeline.AsOf("30").IsCommitted("50"));
  EXPECT_TRUE(timeline.AsOf("11").IsCommitted("10"));
  EXPECT_FALSE(timeline.AsOf("11").IsCommitted("12"));
}

TEST_F(TimelineTest, ViewHidesUncommittedAndReplacedFiles) {
  Create(TableType::kCopyOnWrite);
  Put(".hoodie/10.commit", "{}");
  Put(".hoodie/20.replacecommit", FormatCommitFile({.replaced = {{"p", {"a"}}}}));
  Put(".hoodie/30.inflight");
  for (const char* name :
       {"a_0_10.parquet", "b_0_10.parquet", "b_0_30.parquet", "c_0_20.parquet"}) {
    PutData(name);
  }
  Put("unmarked/d_0_10.parquet");
  EXPECT_THAT(NamesIn(LoadView().Snapshot()), ElementsAre("b_0_10.parquet", "c_0_20.parquet"));
  const auto before = ElementsAre("a_0_10.parquet", "b_0_10.parquet");
  EXPECT_THAT(NamesIn(Must(FileView::Load(table_, LoadTimeline().AsOf("10"))).Snapshot()), before);

  Put(".hoodie/20.replacecommit", "{\"partitionToRepl");
  EXPECT_THAT(NamesIn(LoadView().Snapshot()), before);
  Put(".hoodie/30.commit", "{}");
  EXPECT_ERROR(FileView::Load(table_, LoadTimeline()), "20.replacecommit' is damaged");
}

TEST_F(TimelineTest, ViewJoinsTheSlicesOfAPendingCompaction) {
  Create(TableType::kMergeOnRead);
  Put(".hoodie/10.deltacommit", "{}");
  Put(".hoodie/20.compaction.inflight");
  for (const char* name :
       {"a_0_10.parquet", ".a_10.log.10_0", ".a_10.log.2_0", "a_0_20.parquet", ".a_20.log.1_0"}) {
    PutData(name);
  }
  const FileView view = LoadView();
  EXPECT_THAT(NamesIn(view.Snapshot()),
              ElementsAre("a_0_10.parquet", ".a_10.log.2_0", ".a_10.log.10_0", ".a_20.log.1_0"));
  EXPECT_EQ(view.Find("p", "a")->log_instant(), "20");
  EXPECT_EQ(view.Find("p", "a")->next_log_version(), 2);
}

TEST_F(TimelineTest, Layout2PlacesLogsByCompletionTime) {
  Create(TableType::kMergeOnRead);
  table_.config.version = 8;
  for (const std::string name : {"10_11.deltacommit", "12_13.deltacommit", "14_25.deltacommit",
                                 "20_21.commit", "30.deltacommit.inflight"}) {
    Put(".hoodie/timeline/" + name, "{}");
  }
  for (const char* name : {"a_0_10.parquet", ".a_12.log.1_0", ".a_14.log.1_0", "a_0_20.parquet",
                           ".a_30.log.1_0", ".b_12.log.1_0", ".b_14.log.1_0"}) {
    PutData(name);
  }
  EXPECT_THAT(NamesIn(LoadView().Snapshot()),
              ElementsAre("a_0_20.parquet", ".a_14.log.1_0", ".b_12.log.1_0", ".b_14.log.1_0"));
  EXPECT_EQ(LoadTimeline().CompletedWrites().back().time, "14");
}

TEST_F(TimelineTest, RebuildsATornCommitFromItsFiles) {
  Create(TableType::kMergeOnRead);
  const std::string schema = R"({"fields":[]})";
  Put(".hoodie/10.deltacommit", FormatCommitFile({.extra = {{"schema", schema}}}));
  Put(".hoodie/20.deltacommit", "{\"partitionTo");
  for (const char* name : {"a_0_10.parquet", ".a_10.log.1_0", "b_0_20.parquet"}) PutData(name);
  const CommitMetadata metadata = Must(ReadCommit(table_, {"20", Action::kDeltaCommit}));
  EXPECT_TRUE(metadata.is_rebuilt);
  EXPECT_THAT(metadata.stats, ElementsAre(::testing::Field(&WriteStat::path, "p/.a_10.log.1_0"),
                                          ::testing::Field(&WriteStat::path, "p/b_0_20.parquet")));
  EXPECT_EQ(Must(ReadTableSchema(table_, LoadTimeline())), schema);
}

TEST_F(TimelineTest, FindsPartitionsByTheirMarks) {
  Create(TableType::kCopyOnWrite);
  EXPECT_THAT(Must(ListPartitions(table_)), IsEmpty());
  for (const char* path : {"a", "2024/01/02", "_inlet/x", ".hoodie/metadata/files"}) {
    ASSERT_OK(MarkPartition(table_, path, "10"));
  }
  EXPECT_THAT(Must(ListPartitions(table_)), ElementsAre("2024/01/02", "a"));
  EXPECT_EQ(Get("2024/01/02/.hoodie_partition_metadata"), "commitTime=10\npartitionDepth=3\n");
  for (const char* path : {"../x", "a/..", ".hoodie", "_inlet/x", "/a", "a//b", "a/"}) {
    EXPECT_ERROR(CheckPartitionPath(path), "cannot be a partition's folder");
  }
  EXPECT_OK(CheckPartitionPath("__HIVE_DEFAULT_PARTITION__/a..b"));
}

}  // namespace
}  // namespace inlet::hudi
