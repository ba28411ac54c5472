#include <filesystem>
#include <set>

#include "connectors/files/files_testing.h"
#include "connectors/files/source/listing_schedule.h"

namespace inlet::files {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::SizeIs;

class HiveStreamTest : public FilesTest {
 protected:
  void UseTable(size_t key_count, Properties options = {}) {
    Fields fields = {{"id", int_}, {"dt", string_}, {"area", string_}};
    fields.resize(1 + key_count);
    if (!options.GetText("streaming-source.enable")) options.Set("streaming-source.enable", "true");
    UseHiveTable(Define(fields, key_count, std::move(options)), HiveFormat::kText);
  }

  void SetOption(const std::string& key, const std::string& value) {
    context_.table.definition.options.Set(key, value);
  }

  void AddPartition(const Strings& values, int id) {
    ASSERT_OK(catalog_->AddPartitions(name_, {{.values = values}}));
    PutFile("dt=" + values[0] + (values.size() > 1 ? "/area=" + values[1] : "") + "/first",
            fmt::format("{}\n", id));
  }

  void MakeOld(const std::string& path) const {
    std::filesystem::last_write_time(
        root_ + "/" + path, std::filesystem::file_time_type::clock::now() - std::chrono::years(30));
  }

  static Result<Strings> ReadIds(const Source& source, const std::vector<Split>& splits) {
    const auto reader = Must(source.MakeReader({}));
    ARROW_RETURN_NOT_OK(reader->AddSplits(splits));
    Strings ids;
    while (!reader->drained()) {
      ARROW_ASSIGN_OR_RAISE(const auto batch, reader->Read(Duration(100)));
      if (batch) AppendRows(*batch->decoded.rows, {{"id", Type::Of(TypeId::kInt)}}, &ids);
    }
    return ids;
  }

  /// Reads what is new as a restarted job would, which has forgotten all splits but the ledger.
  Result<Strings> Poll() {
    ARROW_ASSIGN_OR_RAISE(const auto source,
                          connector_->MakeSource(context_, {.columns = {{"id", int_}}}));
    ARROW_ASSIGN_OR_RAISE(std::vector<Split> splits,
                          Must(source->MakeEnumerator({}))->Discover(saved_, saved_.empty()));
    if (!splits.empty() && splits.back().finished) {
      saved_ = {splits.back()};
      splits.pop_back();
    }
    return ReadIds(*source, splits);
  }

  Result<ReloadedLookup> PlanLookup() const {
    ARROW_ASSIGN_OR_RAISE(const Lookup lookup,
                          connector_->MakeLookup(context_, {.scan = {.columns = {{"id", int_}}}}));
    return std::get<ReloadedLookup>(lookup);
  }

  static Strings Load(const ReloadedLookup& lookup) {
    EXPECT_TRUE(lookup.source->traits().bounded);
    return Must(
        ReadIds(*lookup.source, Must(Must(lookup.source->MakeEnumerator({}))->Discover({}, true))));
  }

  std::vector<Split> saved_;
};

TEST_F(HiveStreamTest, ReadsLateFilesAndLatePartitionsOnce) {
  UseTable(1);
  EXPECT_THAT(Must(Poll()), IsEmpty());
  AddPartition({"3"}, 3);
  AddPartition({"2"}, 2);
  PutFile("dt=9/not-registered", "9\n");
  EXPECT_THAT(Must(Poll()), ElementsAre("2", "3"));
  AddPartition({"1"}, 1);
  PutFile("dt=2/moved-in", "4\n");
  MakeOld("dt=2/moved-in");
  PutFile("dt=3/half._COPYING_", "9\n");
  EXPECT_THAT(Must(Poll()), ElementsAre("1", "4"));
  EXPECT_THAT(Must(Poll()), IsEmpty());
}

TEST_F(HiveStreamTest, KnowsTheFilesOfADroppedPartitionWhileTheyExist) {
  UseTable(1);
  AddPartition({"1"}, 1);
  EXPECT_THAT(Must(Poll()), ElementsAre("1"));
  ASSERT_OK(catalog_->DropPartition(name_, {"1"}));
  EXPECT_THAT(Must(Poll()), IsEmpty());
  ASSERT_OK(catalog_->AddPartitions(name_, {{.values = {"1"}}}));
  EXPECT_THAT(Must(Poll()), IsEmpty());
  ASSERT_OK(catalog_->DropPartition(name_, {"1"}));
  std::filesystem::remove_all(root_ + "/dt=1");
  EXPECT_THAT(Must(Poll()), IsEmpty());
  EXPECT_THAT(saved_.front().position.at("partitions"), IsEmpty());
}

TEST_F(HiveStreamTest, StopsAtARewriteUntilToldWhatItHolds) {
  UseTable(1);
  AddPartition({"1"}, 1);
  EXPECT_THAT(Must(Poll()), ElementsAre("1"));
  std::filesystem::rename(root_ + "/dt=1/first", root_ + "/dt=1/merged");
  EXPECT_ERROR(Poll(), "partition dt=1 of table default_database.t was rewritten");
  SetOption("inlet.streaming-source.on-rewrite", "skip");
  EXPECT_THAT(Must(Poll()), IsEmpty());
  EXPECT_THAT(log_, HasSubstr("skipped 1 file"));
  PutFile("dt=1/merged", "1\n2\n");
  SetOption("inlet.streaming-source.on-rewrite", "read");
  EXPECT_THAT(Must(Poll()), ElementsAre("1", "2"));
}

TEST_F(HiveStreamTest, TellsAnOverwriteThatDeletesFirstFromNewRows) {
  UseTable(1);
  AddPartition({"1"}, 1);
  EXPECT_THAT(Must(Poll()), ElementsAre("1"));
  std::filesystem::remove(root_ + "/dt=1/first");
  EXPECT_THAT(Must(Poll()), IsEmpty());
  PutFile("dt=1/second", "1\n");
  EXPECT_ERROR(Poll(), "was rewritten");
}

TEST_F(HiveStreamTest, FollowsATableWithoutPartitionsUnderRetention) {
  UseTable(0, {{"streaming-source.consume-start-offset", "2020-01-01"}});
  PutFile("old", "9\n");
  MakeOld("old");
  PutFile("a", "1\n");
  PutFile("b", "2\n");
  EXPECT_THAT(Must(Poll()), ElementsAre("1", "2"));
  std::filesystem::remove(root_ + "/a");
  PutFile("c", "3\n");
  EXPECT_THAT(Must(Poll()), ElementsAre("3"));
  EXPECT_THAT(saved_.front().position.at("partitions").at("").at("files").get<std::string>(),
              SizeIs(32));
}

TEST_F(HiveStreamTest, StartsAtTheOffsetOfEachOrder) {
  UseTable(1);
  AddPartition({"2026-3-10"}, 10);
  AddPartition({"2026-3-9"}, 9);
  AddPartition({"2026-3-8"}, 8);
  MakeOld("dt=2026-3-9");
  const auto start = [&](const std::string& order, const std::string& offset) {
    SetOption("streaming-source.partition-order", order);
    SetOption("streaming-source.consume-start-offset", offset);
    saved_.clear();
    return Poll();
  };
  EXPECT_THAT(Must(start("partition-name", "dt=2026-3-8")), ElementsAre("8", "9"));
  EXPECT_THAT(Must(start("partition-time", "2026-03-09")), ElementsAre("9", "10"));
  EXPECT_THAT(Must(start("create-time", "2020-01-01 00:00:00")),
              ::testing::UnorderedElementsAre("8", "10"));
  EXPECT_ERROR(start("partition-time", "dt=2026-3-8"), "which is not a time");
  EXPECT_ERROR(start("partition-name", "hr=1"), "start it with 'dt='");
}

TEST_F(HiveStreamTest, GoesOnFromABoundedRead) {
  UseTable(1, {{"streaming-source.enable", "false"}});
  AddPartition({"1"}, 1);
  saved_ = Must(
      Must(Must(connector_->MakeSource(context_, {}))->MakeEnumerator({}))->Discover({}, true));
  saved_.front().finished = true;
  SetOption("streaming-source.enable", "true");
  PutFile("dt=1/second", "2\n");
  EXPECT_THAT(Must(Poll()), ElementsAre("2"));
}

TEST_F(HiveStreamTest, EachLoadOfALookupFindsTheLatestPartition) {
  UseTable(2, {{"streaming-source.partition.include", "latest"}});
  const ReloadedLookup by_name = Must(PlanLookup());
  EXPECT_EQ(by_name.reload_interval, std::chrono::hours(1));
  EXPECT_THAT(Load(by_name), IsEmpty());
  AddPartition({"2026-3-9", "eu"}, 1);
  AddPartition({"2026-3-9", "us"}, 2);
  AddPartition({"2026-3-10", "eu"}, 3);
  AddPartition({"2026-3-10", "us"}, 4);
  AddPartition({"__HIVE_DEFAULT_PARTITION__", "us"}, 5);
  EXPECT_THAT(Load(by_name), ElementsAre("2"));

  SetOption("streaming-source.partition-order", "partition-time");
  SetOption("streaming-source.monitor-interval", "5 s");
  EXPECT_EQ(Must(PlanLookup()).reload_interval, std::chrono::seconds(5));
  EXPECT_THAT(Load(Must(PlanLookup())), ElementsAre("3"));

  SetOption("streaming-source.partition-order", "create-time");
  for (const char* path : {"dt=2026-3-9/area=us", "dt=2026-3-10/area=eu", "dt=2026-3-10/area=us"})
    MakeOld(path);
  EXPECT_THAT(Load(Must(PlanLookup())), ElementsAre("1"));

  SetOption("streaming-source.consume-start-offset", "2026-03-01");
  EXPECT_ERROR(PlanLookup(), "does not go with");
  SetOption("streaming-source.enable", "false");
  EXPECT_ERROR(PlanLookup(), "needs 'streaming-source.enable' = 'true'");
}

TEST_F(HiveStreamTest, ALookupWhoseFileIsReplacedMayTryAgain) {
  UseTable(0, {{"streaming-source.enable", "false"}, {"lookup.join.cache.ttl", "2 min"}});
  PutFile("a", "1\n");
  const ReloadedLookup lookup = Must(PlanLookup());
  EXPECT_EQ(lookup.reload_interval, std::chrono::minutes(2));
  const auto splits = Must(Must(lookup.source->MakeEnumerator({}))->Discover({}, true));
  std::filesystem::rename(root_ + "/a", root_ + "/b");
  EXPECT_TRUE(IsTransient(ReadIds(*lookup.source, splits).status()));
  EXPECT_THAT(Load(lookup), ElementsAre("1"));
}

TEST(ListingScheduleTest, ListsFewPartitionsOfALargeTableAndMissesNone) {
  std::set<std::string> names;
  for (int i = 0; i < 20'000; ++i) names.insert(std::to_string(i));
  ListingSchedule schedule;
  EXPECT_EQ(schedule.TakeDue(names), names);
  schedule.NoteListed("777", /*newest_millis=*/5, /*has_grown=*/false);
  std::set<std::string> listed;
  for (size_t poll = 0; poll < ListingSchedule::kLongestRound; ++poll) {
    std::set<std::string> due = schedule.TakeDue(names);
    EXPECT_THAT(due, SizeIs(250));
    EXPECT_TRUE(due.contains("777"));
    listed.merge(due);
  }
  EXPECT_EQ(listed, names);
}

}  // namespace
}  // namespace inlet::files
