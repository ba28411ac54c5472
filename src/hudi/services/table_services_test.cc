#include "hudi/services/table_services.h"

#include <random>

#include "hudi/services/history.h"
#include "hudi/timeline/testing.h"

namespace inlet::hudi {
namespace {

/// Local files, where every change fails once a number of them are done. It syncs nothing.
class FailingStorage : public Storage {
 public:
  Result<std::optional<FileInfo>> Stat(const std::string& uri) override {
    return local_->Stat(uri);
  }
  Result<std::vector<FileInfo>> List(const std::string& uri) override { return local_->List(uri); }
  Result<std::shared_ptr<arrow::io::RandomAccessFile>> Open(const std::string& uri) override {
    return local_->Open(uri);
  }
  Result<std::shared_ptr<arrow::io::OutputStream>> Create(const std::string& uri) override {
    return local_->Create(uri);
  }
  Status Move(const std::string& from, const std::string& to) override {
    ARROW_RETURN_NOT_OK(Spend());
    return local_->Move(from, to);
  }
  Status SyncDirectory(const std::string&) override { return Status::OK(); }
  Result<bool> WriteIfAbsent(const std::string& uri, std::string_view content) override {
    ARROW_ASSIGN_OR_RAISE(const auto exists, Stat(uri));
    if (!exists) ARROW_RETURN_NOT_OK(Replace(uri, content));
    return !exists;
  }
  Status Replace(const std::string& uri, std::string_view content) override {
    ARROW_RETURN_NOT_OK(Spend());
    return local_->Replace(uri, content);
  }
  Status MakeDirectory(const std::string& uri) override { return local_->MakeDirectory(uri); }
  Status Delete(const std::string& uri) override {
    ARROW_RETURN_NOT_OK(Spend());
    return local_->Delete(uri);
  }

  int64_t changes_left = INT64_MAX;

 private:
  Status Spend() { return changes_left-- > 0 ? Status::OK() : Error("crashed"); }

  std::shared_ptr<Storage> local_ = MakeLocalStorage();
};

class TableServicesTest : public TableTest {
 protected:
  void SetUp() override {
    storage_ = failing_;
    Create(TableType::kMergeOnRead);
    Reopen();
  }

  void Reopen() { services_ = Must(TableServices::Open(table_, policies_)); }

  WriteStat Stage(const std::string& partition, const std::string& file_id,
                  const std::string& name) {
    Put(".hoodie/staging/" + name, "data");
    return {.partition = partition,
            .file_id = file_id,
            .path = RelativePath(partition, name),
            .staged_uri = table_.MetaUri("staging/" + name),
            .file_bytes = 4};
  }

  /// A log if the group exists. The clock stands still.
  Commit Write(const std::string& partition, const std::string& file_id, bool rewrites = false) {
    const std::string instant = services_->NextInstant(0);
    const FileGroup* group = services_->view().Find(partition, file_id);
    const std::string name = group && !rewrites ? LogFileName(file_id, group->log_instant(),
                                                              group->next_log_version(), "0")
                                                : BaseFileName(file_id, "0", instant);
    return {instant, Action::kDeltaCommit, {.stats = {Stage(partition, file_id, name)}}};
  }

  Commit Compact(const CompactionPlan& plan) {
    Commit commit{plan.instant, Action::kCompaction, {.operation = "COMPACT"}};
    for (const CompactionOperation& operation : plan.operations) {
      for (const std::string& log : operation.log_files) {
        EXPECT_TRUE(Get(RelativePath(operation.partition, log))) << log;
      }
      commit.metadata.stats.push_back(Stage(operation.partition, operation.file_id,
                                            BaseFileName(operation.file_id, "0", plan.instant)));
    }
    return commit;
  }

  /// By way of a checkpoint's text.
  Publication Prepare(std::vector<Commit> commits) {
    const Json state = Must(services_->Prepare(std::move(commits), table_.MetaUri("staging"), 0));
    return Json::parse(state.dump());
  }

  std::shared_ptr<FailingStorage> failing_ = std::make_shared<FailingStorage>();
  ServicePolicies policies_{
      .compaction = {.delta_commits = 3}, .clean = {.commits = 2}, .archive = {3, 5}};
  std::optional<TableServices> services_;
};

TEST_F(TableServicesTest, RandomHistoryWithACrashAtEveryStep) {
  std::mt19937 random(7);
  std::vector<Publication> published;
  std::set<std::string> written;
  std::map<std::string, int> overwrites;
  FileView follower;
  for (int step = 0; step < 60; ++step) {
    const std::string partition = random() % 2 == 0 ? "p" : "q";
    const bool replaces = random() % 12 == 0;
    if (replaces) ++overwrites[partition];
    const std::string file_id =
        fmt::format("{}{}-{}", partition, overwrites[partition], random() % 2);
    std::vector<Commit> commits = {Write(partition, file_id, /*rewrites=*/random() % 5 == 0)};
    if (replaces) {
      commits[0].action = Action::kReplaceCommit;
      for (const FileSlice& slice : services_->view().Snapshot(partition)) {
        commits[0].metadata.replaced[partition].push_back(slice.file_id);
      }
    } else if (!services_->pending_compactions().empty() && random() % 3 > 0) {
      commits.push_back(Compact(services_->pending_compactions().begin()->second));
    }
    for (const Commit& commit : commits) written.insert(commit.instant);
    const Publication& publication = published.emplace_back(Prepare(std::move(commits)));
    // A reader sees the table before the write, after it, or after the compaction too.
    std::vector<std::vector<std::string>> snapshots = {NamesIn(follower.Snapshot())};
    for (const Commit& commit : publication.commits) {
      follower.AddCommit(commit.instant, commit.metadata);
      snapshots.push_back(NamesIn(follower.Snapshot()));
    }
    for (int64_t budget = 0;; ++budget) {
      failing_->changes_left = budget;
      const Status status = Publish(table_, publication);
      if (status.ok()) break;
      ASSERT_EQ(status.message(), "crashed");
      std::vector<std::string> seen = NamesIn(LoadView().Snapshot());
      // A log shows before its commit, and readers skip its blocks.
      const std::string log(BaseName(publication.commits[0].metadata.stats[0].path));
      if (log.starts_with('.') && !LoadTimeline().IsCommitted(publication.commits[0].instant)) {
        std::erase(seen, log);
      }
      ASSERT_THAT(snapshots, ::testing::Contains(seen)) << step;
    }
    failing_->changes_left = INT64_MAX;
    UpdateView(publication, &follower);
    ASSERT_FALSE(Must(services_->Refresh()).any);
    ASSERT_TRUE(services_->view() == LoadView()) << step;
    ASSERT_TRUE(follower == services_->view()) << step;
    if (random() % 10 == 0) Reopen();
  }

  // A stalled instance repeats each publication.
  for (const Publication& publication : published) EXPECT_OK(Publish(table_, publication));
  const Timeline timeline = LoadTimeline();
  EXPECT_TRUE(timeline == services_->timeline());
  EXPECT_TRUE(LoadView() == follower);

  const std::vector<CompletedWrite> archived = Must(ReadArchivedWrites(table_, timeline, ""));
  ASSERT_GT(archived.size(), 40);
  std::set<std::string> found;
  for (const CompletedWrite& write : archived) {
    found.insert(write.instant.time);
    EXPECT_EQ(write.metadata.stats.at(0).file_bytes, 4);
  }
  for (const Instant& write : timeline.CompletedWrites()) found.insert(write.time);
  EXPECT_EQ(found, written);
  EXPECT_EQ(Must(ReadArchivedWrites(table_, timeline, archived[30].instant.time)).size(),
            archived.size() - 30);
  EXPECT_GT(Must(EarliestRetained(table_, timeline)), archived[30].instant.time);
}

TEST_F(TableServicesTest, AnotherWritersCommitStopsThePublication) {
  const Publication publication = Prepare({Write("p", "a")});
  Put(".hoodie/3.deltacommit", "{}");
  EXPECT_TRUE(Publish(table_, publication).IsAlreadyExists());
  EXPECT_EQ(LoadTimeline().instants().size(), 1);
  EXPECT_ERROR(services_->Refresh(), "another program wrote deltacommit 3");
}

TEST_F(TableServicesTest, LostStagingIsAnError) {
  const Publication publication = Prepare({Write("p", "a")});
  ASSERT_OK(storage_->Delete(publication.staging_uri));
  EXPECT_ERROR(Publish(table_, publication), "neither on the timeline nor staged");
}

TEST_F(TableServicesTest, FollowsACompactorThatRunsElsewhere) {
  for (int i = 0; i < 3; ++i) ASSERT_OK(Publish(table_, Prepare({Write("p", "a")})));
  const std::string instant = services_->pending_compactions().begin()->first;
  Put(".hoodie/" + instant + ".compaction.inflight");
  Reopen();
  EXPECT_EQ(services_->timeline().Find(instant)->state, State::kInflight);
  EXPECT_TRUE(services_->pending_compactions().empty());
  ASSERT_OK(storage_->Delete(table_.MetaUri(instant + ".compaction.inflight")));
  EXPECT_TRUE(Must(services_->Refresh()).any);
  EXPECT_TRUE(services_->pending_compactions().contains(instant));
  Put(".hoodie/" + instant + ".commit", "{}");
  EXPECT_TRUE(Must(services_->Refresh()).any);
  EXPECT_TRUE(services_->pending_compactions().empty());
}

TEST_F(TableServicesTest, LeavesADecidedCompactionToWhoeverBeganIt) {
  for (int i = 0; i < 3; ++i) ASSERT_OK(Publish(table_, Prepare({Write("p", "a")})));
  const CompactionPlan plan = services_->pending_compactions().begin()->second;
  const Publication publication = Prepare({Compact(plan), Write("p", "a")});
  Put(".hoodie/" + plan.instant + ".compaction.inflight");
  for (int repeat = 0; repeat < 2; ++repeat) ASSERT_OK(Publish(table_, publication));
  EXPECT_TRUE(LoadTimeline().IsCommitted(publication.commits[1].instant));
  EXPECT_FALSE(Get(publication.commits[0].metadata.stats[0].path));
  EXPECT_TRUE(Must(services_->Refresh()).any);
  EXPECT_EQ(services_->timeline().Find(plan.instant)->state, State::kInflight);
}

TEST_F(TableServicesTest, RefusesAPartitionInsideAnother) {
  ASSERT_OK(Publish(table_, Prepare({Write("a/b", "x")})));
  for (const char* partition : {"a", "a/b/c"}) {
    EXPECT_ERROR(services_->Prepare({Write(partition, "y")}, table_.MetaUri("staging"), 0),
                 "inside the other");
  }
}

}  // namespace
}  // namespace inlet::hudi
