#include <map>
#include <random>

#include "base/memory_budget.h"
#include "connectors/files/files_testing.h"
#include "runtime/api/abilities/inspection.h"
#include "runtime/api/abilities/spilling.h"
#include "types/time_text.h"

namespace inlet::files {
namespace {

using ::testing::AllOf;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::SizeIs;
using ::testing::StartsWith;

constexpr std::string_view kPolicy = "sink.partition-commit.policy.kind";

CommitContext At(std::string_view watermark) {
  return {.watermark = {.millis = ParseSqlTimestamp(watermark)->millis()}};
}

/// Plays the runtime's part.
class FileSinkTest : public FilesTest {
 protected:
  TableDefinition Hourly(const Properties& more = {}) const {
    Properties options = {{"sink.partition-commit.trigger", "partition-time"},
                          {"sink.partition-commit.delay", "1 h"},
                          {std::string(kPolicy), "metastore,success-file"},
                          {"partition.time-extractor.timestamp-pattern", "$dt $hr:00:00"}};
    options.Merge(more);
    return Define({{"id", int_}, {"dt", string_}, {"hr", string_}}, 2, options);
  }

  Status Plan(WriteRequest request = {}) {
    request.columns = columns();
    return connector_->MakeSink(context_, request).Value(&sink_);
  }

  /// Starts an attempt from `state_`.
  void Start(const WriteRequest& request = {}, int64_t memory_bytes = 64 << 20) {
    ASSERT_OK(Plan(request));
    ++attempt_.epoch;
    committer_ = Must(sink_->MakeCommitter({.attempt = attempt_}));
    ASSERT_OK(committer_->Recover(state_));
    writers_.clear();
    memory_.emplace(3 * memory_bytes);
    for (int task = 0; task < 2; ++task) {
      writers_.push_back(Must(sink_->MakeWriter({attempt_, task, 2, &*memory_, 2})));
    }
  }

  void Write(const std::string& rows, int task = 0) {
    ASSERT_OK(writers_.at(task)->Write(Rows(rows)));
  }

  Status Prepare(const CommitContext& context) {
    std::vector<Json> flushed;
    for (const auto& writer : writers_) flushed.push_back(Must(writer->Flush({})));
    ARROW_ASSIGN_OR_RAISE(const Json next, committer_->Prepare(state_, flushed, context));
    state_ = Json::parse(next.dump());
    return Status::OK();
  }

  /// Publishes twice, as after a crash.
  void Commit(const CommitContext& context = {}) {
    ASSERT_OK(Prepare(context));
    for (int i = 0; i < 2 && committer_->HasWork(state_); ++i) {
      ASSERT_OK(committer_->Publish(state_));
    }
  }

  Strings Partitions() const {
    Strings names;
    for (const Partition& partition : Must(catalog_->ListPartitions(name_))) {
      names.push_back(fmt::format("{}", fmt::join(partition.values, " ")));
    }
    return names;
  }

  SinkStatus Describe(const CommitContext& context = {}) const {
    return committer_->Describe(state_, context);
  }

  Attempt attempt_{.job_id = "ab12", .token = "f0"};
  std::optional<MemoryBudget> memory_;
  std::shared_ptr<const Sink> sink_;
  std::unique_ptr<SinkCommitter> committer_;
  std::vector<std::unique_ptr<SinkWriter>> writers_;
  Json state_;
};

TEST_F(FileSinkTest, APartitionCommitsOnceTheWatermarkHasPassedIt) {
  UseHiveTable(Hourly());
  Start();
  Write(R"([[1, "2026-03-05", "10"], [2, "2026-03-05", "11"]])");
  CommitContext context = At("2026-03-05 11:00:00");
  context.watermark.note = "orders-3 is slow";
  ASSERT_OK(Prepare(context));
  EXPECT_THAT(Files("dt="), IsEmpty());
  ASSERT_OK(committer_->Publish(state_));
  EXPECT_THAT(Files("dt="), ElementsAre("dt=2026-03-05/hr=10/part-ab12-1-f0-0-0.parquet",
                                        "dt=2026-03-05/hr=11/part-ab12-1-f0-0-1.parquet"));
  EXPECT_THAT(Partitions(), IsEmpty());
  EXPECT_EQ(Describe(context).waiting.at(0).reason,
            "the watermark is 2026-03-05 11:00:00 and must pass 2026-03-05 11:00:00 (partition "
            "time + 'sink.partition-commit.delay' of 1 h); orders-3 is slow; "
            "'inlet.partition-commit.idle-timeout' commits it when the source stays quiet");

  Commit(At("2026-03-05 11:00:00.001"));
  EXPECT_THAT(Must(Scan()), ElementsAre("1|2026-03-05|10"));
  EXPECT_THAT(Files("_SUCCESS"), ElementsAre("dt=2026-03-05/hr=10/_SUCCESS"));
  EXPECT_THAT(log_, HasSubstr("committed dt=2026-03-05/hr=10 with 1 row"));

  Write(R"([[3, "2026-03-05", "10"], [4, null, null]])");
  Commit(At("2026-03-05 11:30:00"));
  EXPECT_THAT(Must(Scan()), ElementsAre("1|2026-03-05|10", "3|2026-03-05|10", "4|NULL|NULL"));
  EXPECT_THAT(log_, AllOf(HasSubstr("with 1 late row"), HasSubstr("a NULL or empty time")));
  EXPECT_EQ(Describe().late_rows, 1);

  Commit({.end_of_input = true});
  EXPECT_THAT(Must(Scan()), SizeIs(4));
  EXPECT_THAT(Describe().waiting, IsEmpty());
  EXPECT_EQ(Describe().partition_commits, 4);
}

TEST_F(FileSinkTest, TheStateRestsWhenNothingHappensAndDoesNotGrow) {
  UseHiveTable(Hourly());
  Start();
  Commit();
  EXPECT_TRUE(state_.is_null());
  for (int hour = 10; hour < 20; ++hour) {
    Write(fmt::format(R"([[1, "2026-03-05", "{}"]])", hour));
    Commit(At(fmt::format("2026-03-05 {}:30:00", hour)));
  }
  Commit(At("2026-03-05 19:30:00"));
  const Json resting = state_;
  EXPECT_EQ(resting, Json::parse(R"({"version": 1, "watermark": 1772739000000,
      "totals": {"rows": 10, "files": 10, "partition_commits": 9, "late_rows": 0},
      "waiting": [{"values": ["2026-03-05", "19"], "rows": 1, "first_seen": 0, "held": []}],
      "publish": [], "discard": []})"));
  Commit({.now_millis = 99, .watermark = At("2026-03-05 19:45:00").watermark});
  EXPECT_EQ(state_, resting);
  EXPECT_FALSE(committer_->HasWork(state_));
}

TEST_F(FileSinkTest, FindsThePartitionsTime) {
  struct Case {
    std::string pattern, formatter, zone, dt, hr, utc_deadline;
  };
  const std::vector<Case> cases = {
      {"$dt $hr:00:00", "", "UTC", "2026-3-5", "7", "2026-03-05 08:00:00"},
      {"$dt $hr:00:00.5", "", "UTC", "2026-02-28", "24", "2026-03-01 01:00:00.5"},
      {"$DT", "", "Asia/Shanghai", "2026-03-05", "", "2026-03-04 17:00:00"},
      {"$dt$hr", "yyyyMMddHH", "UTC", "20260305", "07", "2026-03-05 08:00:00"},
      {"$dt $hr:30:00", "", "Europe/Paris", "2026-10-25", "02", "2026-10-25 01:30:00"},
  };
  for (const Case& test : cases) {
    SCOPED_TRACE(test.pattern);
    Properties options = {{"partition.time-extractor.timestamp-pattern", test.pattern},
                          {"sink.partition-commit.watermark-time-zone", test.zone}};
    if (!test.formatter.empty()) {
      options.Set("partition.time-extractor.timestamp-formatter", test.formatter);
    }
    UseHiveTable(Hourly(options));
    Start();
    Write(fmt::format(R"([[1, "{}", "{}"]])", test.dt, test.hr));
    CommitContext context = At(test.utc_deadline);
    Commit(context);
    EXPECT_THAT(Describe().waiting, SizeIs(1));
    ++*context.watermark.millis;
    Commit(context);
    EXPECT_THAT(Describe().waiting, IsEmpty());
  }
  EXPECT_THAT(log_,
              HasSubstr("is 'Asia/Shanghai' while the watermark is a TIMESTAMP, so partitions "
                        "commit 8 h too early: set it to 'UTC'"));
  EXPECT_ERROR(writers_[0]->Check(Rows(R"([[1, "20260305", "07"]])")),
               "'20260305 07:30:00' is not a time: it comes from 'partition.time-");
}

TEST_F(FileSinkTest, TheClockOrAQuietSourceCommitsToo) {
  UseHiveTable(Hourly({{"sink.partition-commit.trigger", "process-time"}}));
  Start();
  Write(R"([[1, "a", "b"]])");
  Commit({.now_millis = 1000});
  Write(R"([[2, "a", "b"]])");
  Commit({.now_millis = 3'601'000});
  EXPECT_THAT(Describe().waiting.at(0).reason, StartsWith("it commits after 1970-01-01 01:00:01"));
  Commit({.now_millis = 3'601'001});
  EXPECT_THAT(Partitions(), ElementsAre("a b"));

  context_.settings.Set("inlet.partition-commit.idle-timeout", "1 min");
  UseHiveTable(Hourly());
  Start();
  Write(R"([[3, "2026-03-05", "10"]])");
  Commit({.quiet_for = std::chrono::seconds(59)});
  EXPECT_THAT(Describe().waiting.at(0).reason, StartsWith("there is no watermark yet"));
  Commit({.quiet_for = std::chrono::seconds(60)});
  EXPECT_THAT(Describe().waiting, IsEmpty());
}

TEST_F(FileSinkTest, ValuesOfEveryTypeNameADirectoryAndReadBack) {
  struct Case {
    Type type;
    std::string json, directory, read;
  };
  const std::vector<Case> cases = {
      {string_, R"("../x")", "..%2Fx", "../x"},
      {string_, R"("..")", "..", ".."},
      {string_, R"("")", "__DEFAULT_PARTITION__", "NULL"},
      {int_, "null", "__DEFAULT_PARTITION__", "NULL"},
      {Type::Bytes(), R"("a=b")", "a%3Db", "a=b"},
      {Type::Of(TypeId::kBoolean), "true", "true", "TRUE"},
      {Type::Of(TypeId::kDouble), "1e7", "1.0E7", "1.0E7"},
      {Type::Decimal(5, 2), R"("-1.50")", "-1.50", "-1.50"},
      {Type::Of(TypeId::kDate), "20517", "2026-03-05", "2026-03-05"},
      {Type::Timestamp(3), R"("2026-03-05 10:00:00")", "2026-03-05T10%3A00",
       "2026-03-05 10:00:00.000"},
      {Type::Timestamp(3), R"("2026-03-05 10:00:00.5")", "2026-03-05T10%3A00%3A00.500",
       "2026-03-05 10:00:00.500"},
  };
  for (const Case& test : cases) {
    std::filesystem::remove_all(root_);
    UseFilesystemTable(Define({{"id", int_}, {"_p", test.type}}, 1, {}));
    Start();
    Write(fmt::format("[[1, {}]]", test.json));
    Commit();
    EXPECT_THAT(Files(""), ElementsAre(StartsWith("_p=" + test.directory + "/part-")));
    EXPECT_THAT(Must(Scan()), ElementsAre("1|" + test.read));
    EXPECT_TRUE(Must(InspectSink(*sink_, true)).writers.contains("ab12"));
  }
  std::filesystem::remove_all(root_);
  UseFilesystemTable(Define({{"id", int_}, {"p", string_}}, 1, {}));
  Start();
  EXPECT_ERROR(writers_[0]->Check(Rows(fmt::format(R"([[1, "{}"]])", std::string(90, '/')))),
               "needs a directory name of 272 bytes");
}

// Runs of every length, sliced batches, and more partitions than may have an open file.
class SharedMemoryTest : public FileSinkTest {
 protected:
  static constexpr int64_t kCapacity = 32 << 20;

  void SetUp() override {
    UseFilesystemTable(Define({{"text", string_}}, 0, {{"format", "parquet"}}));
    ASSERT_OK(Plan());
    memory_.emplace(kCapacity);
    for (int sink = 0; sink < 500; ++sink) {
      writers_.push_back(Must(sink_->MakeWriter({attempt_, sink, 1, &*memory_})));
    }
  }

  /// Gives a writer 50 KB that do not compress.
  void WriteNoise(int writer) {
    Strings rows(500);
    for (std::string& row : rows) {
      std::string text(100, ' ');
      for (char& letter : text) letter = static_cast<char>('a' + random_() % 26);
      row = fmt::format(R"(["{}"])", text);
    }
    Write(fmt::format("[{}]", fmt::join(rows, ",")), writer);
  }

  std::mt19937 random_{7};
};

TEST_F(SharedMemoryTest, OneBusySinkAmongIdleOnesGetsTheRoom) {
  WriteNoise(0);
  const int64_t at_first = memory_->reserved();
  for (int batch = 0; batch < 3; ++batch) WriteNoise(0);
  // An equal share would be 32 KB.
  EXPECT_GT(memory_->reserved() - at_first, 150'000);
  EXPECT_FALSE(memory_->is_short());
  Must(writers_[0]->Flush({}));
  EXPECT_EQ(memory_->reserved(), 0);
}

TEST_F(SharedMemoryTest, ASinkThatHasGoneIdleGivesWay) {
  for (int batch = 0; batch < 400 && memory_->reserved() < kCapacity / 3; ++batch) WriteNoise(0);
  EXPECT_FALSE(memory_->is_short());
  const MemoryReservation other(&*memory_, MemoryReservation::Kind::kSpillable, kCapacity / 4);
  ASSERT_TRUE(memory_->is_short());
  ASSERT_OK(FindAbility<SupportsSpilling>(writers_[0])->SpillExcess());
  EXPECT_FALSE(memory_->is_short());
}

TEST_F(FileSinkTest, EachPartitionGetsOneFileWithItsRowsInOrder) {
  UseFilesystemTable(Define({{"id", int_}, {"a", string_}, {"b", int_}}, 2, {}));
  Start({}, /*memory_bytes=*/8 << 20);
  const std::unique_ptr<Router> router = sink_->router_factory()(2);
  std::mt19937 random(7);
  const Strings texts = {"x", "xx", "xy", "xxx", "y", "ysame-tail", "zsame-tail"};
  std::map<std::string, Strings> expected;
  int id = 0;
  for (const int longest_run : {1, 3, 2000, 150, 1, 900, 70, 2}) {
    Strings rows = {R"([-1, "cut", 0])"};
    for (int runs = longest_run > 3 ? 6 : 200; runs > 0; --runs) {
      const std::string& a = texts[random() % texts.size()];
      const std::string b = std::to_string(random() % 4);
      for (auto length = random() % longest_run + 1; length > 0; --length, ++id) {
        rows.push_back(fmt::format(R"([{}, "{}", {}])", id, a, b));
        expected[a + "/" + b].push_back(fmt::format("{}|{}|{}", id, a, b));
      }
    }
    const BatchPtr batch = Rows(fmt::format("[{}]", fmt::join(rows, ",")))->Slice(1);
    const std::vector<BatchPtr> routed = Must(router->Route(batch));
    for (size_t task = 0; task < routed.size(); ++task) {
      if (routed[task] != nullptr) ASSERT_OK(writers_[task]->Write(routed[task]));
    }
  }
  Commit();
  Strings all;
  for (const auto& [partition, rows] : expected) all.insert(all.end(), rows.begin(), rows.end());
  EXPECT_EQ(Must(Scan()), all);
  EXPECT_THAT(Files(""), SizeIs(expected.size()));
}

TEST_F(FileSinkTest, RowsSetAsideAreWrittenEarlyWhenTheyAreTooMany) {
  UseFilesystemTable(Define({{"id", int_}, {"p", int_}}, 1, {}));
  Start({}, /*memory_bytes=*/2 << 10);
  for (int id = 0; id < 20; ++id) Write(fmt::format("[[{0}, 1], [{0}, 2]]", id));
  Commit();
  Strings expected;
  for (int i = 0; i < 40; ++i) expected.push_back(fmt::format("{}|{}", i % 20, i / 20 + 1));
  EXPECT_EQ(Must(Scan()), expected);
  EXPECT_THAT(Files("p=2"), SizeIs(3));
}

TEST_F(FileSinkTest, RollsNearTheSizeLimit) {
  UseFilesystemTable(Define({{"id", int_}}, 0, {{"sink.rolling-policy.file-size", "4kb"}}));
  Start();
  Write(fmt::format("[{}]", fmt::join(Strings(1000, "[123]"), ",")));
  Commit();
  EXPECT_THAT(Must(Scan()), SizeIs(1000));
  ASSERT_THAT(Files(""), SizeIs(3));
  EXPECT_NEAR(std::filesystem::file_size(root_ + "/" + Files("").front()), 4196, 100);
}

TEST_F(FileSinkTest, RecoveryDeletesOnlyWhatEarlierAttemptsLeft) {
  UseHiveTable(Hourly());
  Start();
  EXPECT_FALSE(Must(InspectSink(*sink_, true)).has_rows);
  Write(R"([[1, "2026-03-05", "10"]])");
  Must(writers_[0]->Flush({}));
  PutFile("_inlet/ab12/staging/part-ab12-3-aa-0-0.parquet.inprogress", "a successor's");
  EXPECT_FALSE(Must(InspectSink(*sink_, true)).has_rows);
  Start();
  EXPECT_THAT(Files("staging"), ElementsAre(HasSubstr("part-ab12-3-")));

  Write(R"([[2, "2026-03-05", "10"]])");
  ASSERT_OK(Prepare({}));
  std::filesystem::remove_all(root_ + "/_inlet");
  EXPECT_ERROR(committer_->Publish(state_), "part-ab12-2-f0-0-0.parquet");
  ASSERT_OK(catalog_->DropTable(name_));
  EXPECT_ERROR(committer_->Publish(state_), "was dropped or renamed while this job was writing");
  Write(R"([[3, "2026-03-05", "10"]])");
  EXPECT_ERROR(Prepare({}), "was dropped or renamed while this job was writing");
}

TEST_F(FileSinkTest, RegistersAgainOnlyInATableThatWasCreatedAgain) {
  UseHiveTable(Hourly());
  Start();
  Write(R"([[1, "2026-03-05", "08"], [2, "2026-03-05", "09"], [3, "2026-03-05", "10"]])");
  Commit(At("2026-03-05 10:30:00"));
  PutFile("dt=other/hr=job/f", "x");
  ASSERT_OK(catalog_->DropPartition(name_, {"2026-03-05", "08"}));
  Start();
  EXPECT_THAT(Partitions(), ElementsAre("2026-03-05 09"));
  UseHiveTable(Hourly());
  Start();
  EXPECT_THAT(Partitions(), ElementsAre("2026-03-05 08", "2026-03-05 09"));

  // Also when an unfinished publication comes first.
  ASSERT_OK(Prepare({.end_of_input = true}));
  UseHiveTable(Hourly());
  ASSERT_OK(Must(sink_->MakeCommitter({.attempt = attempt_}))->Publish(state_));
  EXPECT_THAT(Partitions(), SizeIs(3));
}

TEST_F(FileSinkTest, APartitionWithItsOwnLocationGetsItsFilesThere) {
  UseHiveTable(Hourly());
  const std::string elsewhere = directory_.path() + "/elsewhere";
  ASSERT_OK(
      catalog_->AddPartitions(name_, {{{"2026-03-05", "10"}, {.location = elsewhere}},
                                      {{"2026-03-05", "11"}, MakeHiveStorage(HiveFormat::kOrc)}}));
  Start();
  Write(R"([[1, "2026-03-05", "10"]])");
  Commit({.end_of_input = true});
  EXPECT_THAT(Must(Scan()), ElementsAre("1|2026-03-05|10"));
  EXPECT_THAT(Files(""), IsEmpty());
  EXPECT_TRUE(std::filesystem::exists(elsewhere + "/_SUCCESS"));
  EXPECT_TRUE(Must(InspectSink(*sink_, true)).writers.contains("ab12"));
  EXPECT_EQ(Must(InspectSink(*sink_, true)).writers.size(), 1);
  Write(R"([[2, "2026-03-05", "11"]])");
  EXPECT_ERROR(Prepare({}), "OrcSerde, unlike the table");
}

TEST_F(FileSinkTest, APartitionWithOtherDelimitersIsRefused) {
  UseHiveTable(Hourly(), HiveFormat::kText);
  HiveStorage commas = MakeHiveStorage(HiveFormat::kText);
  commas.serde_parameters["field.delim"] = ",";
  ASSERT_OK(catalog_->AddPartitions(name_, {{{"2026-03-05", "10"}, commas}}));
  Start();
  Write(R"([[1, "2026-03-05", "10"]])");
  EXPECT_ERROR(Prepare({}), "delimiters of its own");
}

TEST_F(FileSinkTest, OverwriteReplacesThePartitionsThatGetRowsOrAreNamed) {
  UseHiveTable(Define({{"id", int_}, {"p", int_}}, 1, {}));
  const auto insert = [&](const std::string& rows, bool overwrite,
                          std::map<std::string, std::string> named = {}) {
    Start({.bounded = true, .batch_mode = true, .overwrite = overwrite, .static_partition = named});
    Write(rows);
    Commit({.end_of_input = true});
    return Must(Scan());
  };
  EXPECT_THAT(insert("[[1, 1], [2, 2]]", false), ElementsAre("1|1", "2|2"));
  EXPECT_THAT(insert("[[3, 2], [4, 3]]", true), ElementsAre("1|1", "3|2", "4|3"));
  EXPECT_THAT(insert("[]", true), SizeIs(3));
  EXPECT_THAT(insert("[]", true, {{"p", "01"}}), ElementsAre("3|2", "4|3"));
  EXPECT_THAT(insert("[]", false, {{"p", "5"}}), SizeIs(2));
  EXPECT_THAT(Partitions(), ElementsAre("1", "2", "3", "5"));
  EXPECT_THAT(Files("_SUCCESS"), SizeIs(4));

  UseFilesystemTable(Define({{"id", int_}}, 0, {}));
  EXPECT_THAT(insert("[[7]]", true), ElementsAre("7"));
  EXPECT_THAT(insert("[]", true), IsEmpty());
}

TEST_F(FileSinkTest, AutoCompactionMergesACheckpointsFilesUnlessThatWouldChangeThem) {
  UseFilesystemTable(Define({{"s", string_}}, 0, {{"auto-compaction", "true"}, {"format", "raw"}}));
  Start();
  Write(R"([["a"]])", 0);
  Write(R"([["z"]])", 1);
  Commit();
  EXPECT_THAT(Files(""), ElementsAre(StartsWith("part-ab12-1-f0-merged-0")));
  EXPECT_THAT(Must(Scan()), ElementsAre("a", "z"));
  Write(R"([["two\nlines"]])", 0);
  Write(R"([["b"]])", 1);
  Commit();
  EXPECT_THAT(Files(""), SizeIs(3));
  EXPECT_THAT(log_, HasSubstr("are not merged"));
}

TEST_F(FileSinkTest, CompactionOnCommitHoldsFilesAcrossRestartsInASmallState) {
  UseHiveTable(Hourly({{"inlet.compaction.on-commit", "true"}}));
  Strings expected;
  for (int id = 0; id < 70; ++id) {
    if (id % 20 == 0) Start();
    Write(fmt::format(R"([[{}, "2026-03-05", "10"]])", id));
    expected.push_back(fmt::format("{}|2026-03-05|10", id));
    Commit(At("2026-03-05 10:30:00"));
  }
  EXPECT_THAT(Files(""), AllOf(SizeIs(7), Each(StartsWith("_inlet/"))));
  EXPECT_EQ(Describe().files, 0);
  EXPECT_EQ(Describe().waiting.at(0).rows, 70);
  Commit(At("2026-03-05 11:30:00"));
  EXPECT_THAT(Files("part-"), ElementsAre(StartsWith("dt=2026-03-05/hr=10/")));
  EXPECT_EQ(Must(Scan()), expected);
}

TEST_F(FileSinkTest, RefusesWhatItCannotDo) {
  const std::vector<std::array<std::string, 3>> cases = {
      {std::string(kPolicy), "",
       "add 'sink.partition-commit.policy.kind'='metastore,success-file'"},
      {std::string(kPolicy), "metastore,succes-file", "did you mean 'success-file'"},
      {std::string(kPolicy), "custom", "'custom' is not supported"},
      {"partition.time-extractor.kind", "custom", "'custom' time extractor is not supported"},
      {"partition.time-extractor.timestamp-pattern", "$dt $hour:00:00", "uses '$hour', which is"},
      {"partition.time-extractor.timestamp-pattern", "yyyy-MM-dd", "uses no partition key"},
      {"sink.partition-commit.watermark-time-zone", "Asia/Shangai", "Asia/Shangai"},
      {"sink.partition-commit.success-file.name", "../x", "cannot be a file's name"},
      {"sink.rolling-policy.file-size", "0", "must be above 0"},
      {"transactional", "true", "is transactional"},
      {"table_type", "ICEBERG", "only tables of plain files"},
      {"spark.sql.sources.provider", "csv", "created by Spark with USING csv"},
      {"spark.sql.sources.schema.numBuckets", "4", "bucketed table"},
  };
  UseHiveTable(Hourly());
  for (const auto& [key, value, error] : cases) {
    context_.table.definition.options = Hourly({{key, value}}).options;
    EXPECT_ERROR(Plan(), error);
  }
  UseFilesystemTable(Hourly());
  EXPECT_ERROR(Plan(), "'metastore' needs a Hive table");
  EXPECT_ERROR(Plan({.overwrite = true}), "needs an input that ends");
  UseFilesystemTable(Define({{"id", int_}, {"p", Type::Array(int_)}}, 1, {}));
  EXPECT_ERROR(Plan(), "cannot name a directory");
}

TEST_F(FileSinkTest, WarnsOfHiveOptionsThatWillDisappoint) {
  Properties foreign;
  for (const char* key : {"format", "sink.semantic", "auto.purge", "orc.create.index", "owner",
                          "parquet.compression", "partition_columns", "compactor.mapreduce.map",
                          "bucketing_version", "discover.partitions"}) {
    foreign.Set(key, "snappy");
  }
  UseHiveTable(Hourly(foreign));
  ASSERT_OK(Plan());
  EXPECT_THAT(log_, IsEmpty());
  UseHiveTable(Hourly({{"sink.partition-commit.dealy", "1 h"},
                       {"auto_compaction", "true"},
                       {std::string(kPolicy), "success-file"}}));
  ASSERT_OK(Plan());
  EXPECT_THAT(log_, AllOf(HasSubstr("did you mean 'sink.partition-commit.delay'"),
                          HasSubstr("did you mean 'auto-compaction'"), HasSubstr("look empty")));
}

}  // namespace
}  // namespace inlet::files
