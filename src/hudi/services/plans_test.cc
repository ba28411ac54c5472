#include "hudi/services/plans.h"

#include "base/testing.h"

namespace inlet::hudi {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using Trigger = CompactionPolicy::Trigger;

class PlansTest : public ::testing::Test {
 protected:
  static std::string At(int minute) {
    return FormatInstantTime(minute * int64_t{60'000}, TimeZone());
  }
  static std::string Base(const char* id, int minute) { return BaseFileName(id, "0", At(minute)); }

  void Complete(int minute, Action action, const std::string& name, int64_t bytes = 1) {
    timeline_.Put({At(minute), action});
    view_.AddCommit(At(minute), {.stats = {{.path = name, .file_bytes = bytes}}});
  }
  void WriteBase(int minute, const char* id = "a", Action action = Action::kDeltaCommit) {
    Complete(minute, action, Base(id, minute));
  }
  void WriteLog(int minute, const char* id = "a", int64_t bytes = 1) {
    const FileGroup& group = *view_.Find("", id);
    Complete(minute, Action::kDeltaCommit,
             LogFileName(id, group.log_instant(), group.next_log_version(), "0"), bytes);
  }
  void RequestCompaction(int minute) {
    view_.AddCompaction(PlanCompaction(timeline_, view_, {.delta_commits = 1}, At(minute)).value());
    timeline_.Put({At(minute), Action::kCompaction, State::kRequested});
  }

  bool Compacts(Trigger trigger, int commits, int minutes, int now) {
    const CompactionPolicy policy{
        .trigger = trigger, .delta_commits = commits, .delta_seconds = minutes * int64_t{60}};
    return PlanCompaction(timeline_, view_, policy, At(now)).has_value();
  }
  std::vector<std::string> Cleans(const CleanPolicy& policy, int now = 100) {
    return PlanClean(timeline_, view_, policy, At(now)).value_or(CleanPlan()).files[""];
  }
  size_t Archives(const CompactionPolicy& compaction = {.enabled = false}) {
    return PlanArchive(timeline_, view_,
                       {.compaction = compaction, .clean = {.commits = 1}, .archive = {2, 4}})
        .size();
  }

  Timeline timeline_;
  FileView view_;
};

TEST_F(PlansTest, EachTriggerCountsFromTheLastCompaction) {
  WriteBase(1);
  EXPECT_FALSE(Compacts(Trigger::kCommits, 1, 0, 2));
  WriteLog(2);
  WriteBase(10, "a", Action::kCommit);
  WriteLog(11);
  WriteLog(12);
  EXPECT_TRUE(Compacts(Trigger::kCommits, 2, 99, 15));
  EXPECT_FALSE(Compacts(Trigger::kCommits, 3, 0, 15));
  EXPECT_TRUE(Compacts(Trigger::kTime, 99, 5, 15));
  EXPECT_FALSE(Compacts(Trigger::kTime, 1, 6, 15));
  EXPECT_TRUE(Compacts(Trigger::kCommitsAndTime, 2, 5, 15));
  EXPECT_FALSE(Compacts(Trigger::kCommitsAndTime, 2, 6, 15));
  EXPECT_FALSE(Compacts(Trigger::kCommitsAndTime, 3, 5, 15));
  EXPECT_TRUE(Compacts(Trigger::kCommitsOrTime, 2, 6, 15));
  EXPECT_TRUE(Compacts(Trigger::kCommitsOrTime, 3, 5, 15));
  EXPECT_FALSE(Compacts(Trigger::kCommitsOrTime, 3, 6, 15));

  RequestCompaction(15);
  WriteLog(16);
  EXPECT_FALSE(Compacts(Trigger::kCommits, 1, 0, 20));
  WriteBase(17, "b");
  WriteLog(18, "b");
  EXPECT_TRUE(Compacts(Trigger::kCommits, 4, 0, 20));
  EXPECT_FALSE(Compacts(Trigger::kCommitsAfterRequest, 4, 0, 20));
  EXPECT_TRUE(Compacts(Trigger::kCommitsAfterRequest, 3, 0, 20));
}

TEST_F(PlansTest, CompactionTakesTheLargestLogsWithinItsBudget) {
  WriteBase(1, "a");
  WriteBase(2, "b");
  WriteLog(3, "a", 10);
  WriteLog(4, "b", 100);
  const auto plan =
      PlanCompaction(timeline_, view_, {.delta_commits = 1, .target_io_bytes = 50}, At(5));
  EXPECT_THAT(plan.value().operations,
              ElementsAre(CompactionOperation{
                  "", "b", At(2), Base("b", 2), {LogFileName("b", At(2), 1, "0")}}));
}

TEST_F(PlansTest, EachCleanPolicyKeepsWhatItPromises) {
  for (const int minute : {10, 20, 30, 40, 50}) WriteBase(minute);
  EXPECT_THAT(Cleans({.commits = 2}), ElementsAre(Base("a", 10), Base("a", 20)));
  EXPECT_THAT(Cleans({.commits = 4}), IsEmpty());
  EXPECT_THAT(Cleans({.enabled = false, .commits = 1}), IsEmpty());
  EXPECT_THAT(Cleans({.keep = CleanPolicy::Keep::kFileVersions, .file_versions = 4}),
              ElementsAre(Base("a", 10)));
  EXPECT_THAT(Cleans({.keep = CleanPolicy::Keep::kHours, .hours = 1}, 85),
              ElementsAre(Base("a", 10)));
  EXPECT_EQ(Cleans({.keep = CleanPolicy::Keep::kHours, .hours = 1}, 999).size(), 3);
  timeline_.Put({At(10), Action::kSavepoint});
  EXPECT_THAT(Cleans({.commits = 2}), ElementsAre(Base("a", 20)));
}

TEST_F(PlansTest, APendingCompactionHoldsItsFilesAndTheTimeline) {
  WriteBase(1);
  WriteLog(2);
  RequestCompaction(3);
  for (const int minute : {4, 5, 6, 7}) WriteBase(minute);
  EXPECT_THAT(Cleans({.commits = 1}), ElementsAre(Base("a", 4), Base("a", 5)));
  EXPECT_EQ(Archives(), 1);
  WriteBase(3, "a", Action::kCommit);
  EXPECT_THAT(view_.Snapshot()[0].base_instant, At(7));
  EXPECT_EQ(Archives(), 5);
}

TEST_F(PlansTest, AReplacecommitStaysUntilItsGroupsAreCleaned) {
  WriteBase(1);
  timeline_.Put({At(2), Action::kReplaceCommit});
  view_.AddCommit(At(2), {.replaced = {{"", {"a"}}}});
  for (const int minute : {3, 4}) WriteBase(minute, "b");
  EXPECT_EQ(Archives(), 0);
  EXPECT_THAT(Cleans({.commits = 3}), IsEmpty());
  WriteBase(5, "c");
  EXPECT_EQ(Archives(), 1);
  EXPECT_THAT(Cleans({.commits = 3}), ElementsAre(Base("a", 1)));
  view_.RemoveFiles("", {Base("a", 1)});
  EXPECT_EQ(Archives(), 3);
}

TEST_F(PlansTest, ArchivingLeavesATriggerItsOrigin) {
  WriteBase(1);
  for (const int minute : {2, 3, 4, 5, 6}) WriteLog(minute);
  EXPECT_EQ(Archives(), 4);
  EXPECT_EQ(Archives({.trigger = Trigger::kTime}), 0);
}

}  // namespace
}  // namespace inlet::hudi
