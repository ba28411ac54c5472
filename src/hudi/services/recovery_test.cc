#include "hudi/services/recovery.h"

#include "hudi/files/log_block.h"
#include "hudi/services/table_services.h"
#include "hudi/timeline/testing.h"

namespace inlet::hudi {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

class RecoveryTest : public TableTest {
 protected:
  void SetUp() override {
    Create(TableType::kMergeOnRead);
    Put(".hoodie/10.deltacommit", "{}");
    PutData("a_0_10.parquet");
    PutData(".a_10.log.1_0", Block("10"));
  }

  static std::string Block(const std::string& instant) {
    return EncodeAvroBlock({{HeaderKey::kInstantTime, instant}}, {});
  }
  Status Recover() { return RecoverTable(&table_, {.instants = {"20"}}); }
  std::vector<std::string> Actions() {
    std::vector<std::string> names;
    const Timeline timeline = LoadTimeline();
    for (const Instant& instant : timeline.instants()) {
      names.push_back(instant.FileName().substr(instant.time.size() + 1));
    }
    return names;
  }
};

TEST_F(RecoveryTest, RollsBackFilesAndAppendedBlocks) {
  Put(".hoodie/20.deltacommit.requested");
  Put(".hoodie/20.deltacommit.inflight");
  Put(".hoodie/.temp/20/p/x.marker.CREATE");
  PutData(".a_10.log.1_0", Block("10") + Block("20"));
  PutData(".a_10.log.2_0", Block("20"));
  PutData("b_0_20.parquet");
  PutData(".c_20.log.1_0", "torn");
  ASSERT_OK(Recover());
  EXPECT_THAT(Actions(), ElementsAre("deltacommit", "rollback"));
  EXPECT_EQ(Must(ListDataFiles(table_))["p"].size(), 3);
  EXPECT_THAT(NamesIn(LoadView().Snapshot()),
              ElementsAre("a_0_10.parquet", ".a_10.log.1_0", ".a_10.log.3_1-0-1"));
  EXPECT_EQ(Get("p/.a_10.log.3_1-0-1"), EncodeRollbackBlock(LoadTimeline().LatestTime(), "20"));
  EXPECT_THAT(Must(storage_->List(table_.MetaUri(".temp"))), IsEmpty());
}

TEST_F(RecoveryTest, AnInflightCompactionWithATornPlanRunsAgain) {
  Put(".hoodie/20.compaction.requested", "Obj");
  Put(".hoodie/20.compaction.inflight");
  Put(".hoodie/30.deltacommit", "{}");
  PutData("a_0_20.parquet");
  PutData(".a_20.log.1_0", Block("30"));
  ASSERT_OK(Recover());
  EXPECT_THAT(Actions(),
              ElementsAre("deltacommit", "compaction.requested", "deltacommit", "rollback"));
  EXPECT_FALSE(Get("p/a_0_20.parquet"));
  EXPECT_TRUE(Get("p/.a_20.log.1_0"));
  EXPECT_THAT(
      Must(ReadCompactionPlan(table_, "20")).value().operations,
      ElementsAre(CompactionOperation{"p", "a", "10", "a_0_10.parquet", {".a_10.log.1_0"}}));
}

TEST_F(RecoveryTest, NeedsNoRepairAfterEmptyFiles) {
  for (const std::string name :
       {"10.deltacommit", "20.compaction.requested", "30.clean.requested", "40.clean",
        "50.rollback.requested", "60.rollback", "70.replacecommit.inflight", "70.replacecommit"}) {
    Put(".hoodie/" + name);
  }
  PutData("b_0_70.parquet");
  ASSERT_OK(Recover());
  EXPECT_THAT(Actions(), ElementsAre("deltacommit", "rollback"));
  EXPECT_EQ(Must(ParseCommitFile(*Get(".hoodie/10.deltacommit"))).stats.size(), 2);
  EXPECT_FALSE(Get("p/b_0_70.parquet"));
}

TEST_F(RecoveryTest, DropsTheMetadataTableOnlyWhenAsked) {
  ASSERT_OK(UpdateProperties({{"hoodie.table.metadata.partitions", "files"}}, &table_));
  Put(".hoodie/metadata/.hoodie/hoodie.properties");
  EXPECT_ERROR(Recover(), "has a metadata table");
  ASSERT_OK(TableServices::Open(table_, {}, {.drops_metadata_table = true}));
  EXPECT_FALSE(Must(storage_->Stat(table_.MetaUri("metadata"))));
  EXPECT_THAT(*Get(".hoodie/hoodie.properties"), ::testing::Not(::testing::HasSubstr("metadata")));
}

TEST_F(RecoveryTest, ChangesNothingUnderAnotherWriter) {
  Put(".hoodie/20.deltacommit.inflight");
  EXPECT_ERROR(RecoverTable(&table_, {}), "another writer has begun commit 20");
  EXPECT_ERROR(RecoverTable(&table_, {.all_writes = true,
                                      .confirm_owner = [] { return Error("taken over"); }}),
               "taken over");
  Put(".hoodie/.heartbeat/20");
  EXPECT_ERROR(Recover(), "another writer is at work on deltacommit 20");
  Put(".hoodie/15.restore.inflight");
  EXPECT_ERROR(Recover(), "restore 15 is unfinished");
  EXPECT_THAT(Actions(), ElementsAre("deltacommit", "restore.inflight", "deltacommit.inflight"));
}

}  // namespace
}  // namespace inlet::hudi
