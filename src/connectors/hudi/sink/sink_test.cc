#include <atomic>
#include <future>

#include "base/testing.h"
#include "connectors/hudi/sink/background_sync.h"
#include "connectors/hudi/sink/sink_state.h"
#include "connectors/hudi/sink/writer_claim.h"
#include "runtime/checkpoint/lease.h"
#include "runtime/checkpoint/stored_job_registry.h"
#include "storage/local_storage.h"

namespace inlet::hudi {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;

/// What a metastore that can be away has been told.
struct SyncLog {
  std::atomic<bool> is_away = false;
  std::string instant;
  Fields columns;
  std::set<std::string> partitions;
};

class LoggedSync : public HiveSync {
 public:
  explicit LoggedSync(SyncLog& log) : log_(log) {}

  Status Sync(const SyncedTable& table, const std::string& instant,
              const std::set<std::string>& written) override {
    if (log_.is_away) return TransientError("the metastore is away");
    log_.instant = instant;
    log_.columns = table.columns;
    log_.partitions.insert(written.begin(), written.end());
    return Status::OK();
  }

 private:
  SyncLog& log_;
};

TEST(BackgroundSyncTest, ALaterTryMakesUpForThoseThatFailed) {
  SyncLog log{.is_away = true};
  BackgroundSync sync(std::make_unique<LoggedSync>(log), {});
  sync.Request("2", {}, {"x"});
  EXPECT_ERROR(sync.Drain(), "is away");
  EXPECT_ERROR(sync.last_outcome(), "is away");
  // A compaction completes after later commits.
  sync.Request("1", {}, {"y"});
  log.is_away = false;
  ASSERT_OK(sync.Drain());
  EXPECT_OK(sync.last_outcome());
  EXPECT_EQ(log.instant, "2");
  EXPECT_THAT(log.partitions, ElementsAre("x", "y"));
}

TEST(BackgroundSyncTest, SyncsTheColumnsOfTheLastRequest) {
  SyncLog log;
  BackgroundSync sync(std::make_unique<LoggedSync>(log), {});
  sync.Request("1", {}, {"x"});
  ASSERT_OK(sync.Drain());
  const Fields columns = {{"added", Type::String()}};
  sync.Request("1", columns, {});
  ASSERT_OK(sync.Drain());
  EXPECT_EQ(log.columns, columns);
}

TEST(BackgroundSyncTest, DrainCoversEveryRequest) {
  SyncLog log;
  BackgroundSync sync(std::make_unique<LoggedSync>(log), {});
  for (int commit = 100; commit < 400; ++commit) {
    sync.Request(std::to_string(commit), {}, {std::to_string(commit)});
    if (commit % 7 != 0) continue;
    ASSERT_OK(sync.Drain());
    ASSERT_EQ(std::ssize(log.partitions), commit - 99);
  }
}

class WriterClaimTest : public ::testing::Test {
 protected:
  struct Job {
    std::unique_ptr<Lease> lease;
    Attempt attempt;
  };

  Job StartJob(const std::string& id) const {
    const std::string directory = JobDirectory(table_.uri, id);
    auto lease = Must(Lease::Acquire(*storage_, directory, 1h));
    const int64_t epoch = lease->epoch();
    return {std::move(lease), {id, epoch, RandomToken(), directory}};
  }

  const TemporaryDirectory temporary_;
  const std::shared_ptr<Storage> storage_ = MakeLocalStorage();
  const std::shared_ptr<const JobRegistry> jobs_ = MakeStoredJobRegistry(storage_);
  const Table table_{.storage = storage_.get(), .uri = "file:" + temporary_.path()};
};

TEST_F(WriterClaimTest, AClaimLapsesWithItsLeaseEvenIfThatIsTakenAgain) {
  Job first = StartJob("a");
  const Job second = StartJob("b");
  const WriterClaim claim = Must(WriterClaim::Take(table_, first.attempt, *jobs_));
  EXPECT_ERROR(WriterClaim::Take(table_, second.attempt, *jobs_), "one writer at a time");
  EXPECT_OK(claim.Verify());

  // A script takes the leases of all its jobs before it runs the first.
  first.lease.reset();
  first = StartJob("a");
  ASSERT_OK(WriterClaim::Take(table_, second.attempt, *jobs_));
  EXPECT_ERROR(claim.Verify(), "taken over");
  EXPECT_ERROR(WriterClaim::Find(table_, first.attempt), "taken over");
}

TEST_F(WriterClaimTest, AStalledAttemptNeitherFencesNorRobsItsSuccessor) {
  const Job job = StartJob("a");
  const WriterClaim stalled = Must(WriterClaim::Take(table_, job.attempt, *jobs_));
  Attempt next = job.attempt;
  ++next.epoch;
  next.token = RandomToken();
  const WriterClaim successor = Must(WriterClaim::Take(table_, next, *jobs_));
  for (const WriterClaim* claim : {&stalled, &successor}) {
    ASSERT_OK(storage_->Replace(claim->staging_uri() + "/file", ""));
  }

  EXPECT_ERROR(WriterClaim::Take(table_, job.attempt, *jobs_), "one writer at a time");
  ASSERT_OK(stalled.DeleteAbandoned());
  ASSERT_OK(successor.DeleteAbandoned());
  EXPECT_FALSE(Must(storage_->Stat(stalled.staging_uri())));
  EXPECT_TRUE(Must(storage_->Stat(successor.staging_uri() + "/file")));
}

TEST_F(WriterClaimTest, OfRivalJobsExactlyOneGetsTheTable) {
  std::vector<Job> jobs;
  for (const char* id : {"a", "b", "c", "d"}) jobs.push_back(StartJob(id));
  std::vector<std::future<bool>> taken;
  for (const Job& job : jobs) {
    taken.push_back(std::async(
        std::launch::async, [&] { return WriterClaim::Take(table_, job.attempt, *jobs_).ok(); }));
  }
  EXPECT_EQ(std::ranges::count(taken, true, &std::future<bool>::get), 1);
}

TEST(SinkStateTest, RefusesAnotherConnectorsStateAndALaterVersion) {
  EXPECT_ERROR(SinkState::Parse({{"version", 1}, {"publish", Json::array()}}),
               "not that of a Hudi");
  EXPECT_ERROR(SinkState::Parse({{"version", 2}}), "of version 2");
}

}  // namespace
}  // namespace inlet::hudi
