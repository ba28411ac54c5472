#include <unistd.h>

#include <fstream>
#include <future>

#include "base/log.h"
#include "base/testing.h"
#include "runtime/checkpoint/checkpoint_store.h"
#include "runtime/checkpoint/lease.h"
#include "storage/local_storage.h"
#include "storage/uri.h"

namespace inlet {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;

class CommitTest : public ::testing::Test {
 protected:
  std::vector<std::string> Names() const {
    std::vector<std::string> names;
    for (const FileInfo& file : Must(storage_->List(directory_))) {
      names.emplace_back(BaseName(file.uri));
    }
    return names;
  }

  /// A later release that writes another version adds a sample, and keeps this one.
  std::string Sample(int version = 1) const {
    const std::string path = fmt::format("src/runtime/checkpoint/samples/version-{}", version);
    return Must(storage_->Read(Must(NormalizeUri(path)))).value();
  }

  Result<std::unique_ptr<Lease>> AcquireAs(const ProcessId& who, Duration timeout = 0ms) const {
    return Lease::Acquire(*storage_, directory_, timeout, {}, who);
  }

  const ScopedLogSilence silence_;
  const TemporaryDirectory temporary_;
  const std::string directory_ = "file:" + temporary_.path();
  const std::shared_ptr<Storage> storage_ = MakeLocalStorage();
  const CheckpointStore store_{*storage_, directory_};
  const ProcessId far_away_{.host = "far-away", .pid = 7};
};

TEST_F(CommitTest, TheStoredSampleOfVersion1Opens) {
  const Checkpoint checkpoint = Must(DecodeCheckpoint(Sample(), "ab12"));
  EXPECT_EQ(checkpoint.number, 1);
  EXPECT_EQ(checkpoint.epoch, 1);
  EXPECT_FALSE(checkpoint.finished || checkpoint.IsPublished());
  const std::vector<SavedSplit>& splits = checkpoint.sources.at("kafka:orders");
  ASSERT_EQ(splits.size(), 2);
  EXPECT_EQ(splits[0].split.id, "orders-0");
  EXPECT_EQ(splits[0].split.position.at("offset"), 3);
  EXPECT_EQ(splits[0].watermark, 1772708700000);
  EXPECT_EQ(splits[1].watermark, std::nullopt);
  const SavedSink& sink = checkpoint.sinks.at("file:/warehouse/orders");
  EXPECT_TRUE(sink.has_rows);
  EXPECT_EQ(sink.location, "file:/warehouse/orders");
  ASSERT_EQ(sink.loads.size(), 1);
  EXPECT_EQ(sink.loads[0].selector, "kafka:orders");
  EXPECT_EQ(sink.state.at("totals").at("rows"), 3);
  EXPECT_TRUE(
      Must(DecodeCheckpoint(Must(EncodeCheckpoint(checkpoint)), "ab12")).SameProgress(checkpoint));
}

TEST_F(CommitTest, TheStoredSampleOfVersion2Opens) {
  const Checkpoint checkpoint = Must(DecodeCheckpoint(Sample(2), "ab12"));
  const SavedSink& sink = checkpoint.sinks.at("file:/warehouse/orders");
  EXPECT_TRUE(sink.is_local && sink.has_rows && !sink.published);
  EXPECT_GT(sink.mark.time, sink.seen);
  ASSERT_EQ(sink.loads.size(), 2);
  const auto running = std::ranges::find(sink.loads, Load::State::kRunning, &Load::state);
  const auto replaced = std::ranges::find(sink.loads, Load::State::kReplaced, &Load::state);
  EXPECT_EQ(running->script, "job.sql");
  EXPECT_EQ(checkpoint.sources.at(running->source).size(), 2);
  EXPECT_EQ(checkpoint.sources.at(replaced->source).size(), 1);
  EXPECT_TRUE(running->operators.empty() && checkpoint.states.empty());
  EXPECT_TRUE(
      Must(DecodeCheckpoint(Must(EncodeCheckpoint(checkpoint)), "ab12")).SameProgress(checkpoint));
}

TEST_F(CommitTest, ACheckpointThatLacksTheStateOfALoadIsRefused) {
  Checkpoint checkpoint = Must(DecodeCheckpoint(Sample(2), "ab12"));
  checkpoint.sinks.begin()->second.loads[0].saved_state = "running";
  EXPECT_ERROR(DecodeCheckpoint(Must(EncodeCheckpoint(checkpoint)), "ab12"), "has no state");
}

TEST_F(CommitTest, NoShortenedOrFlippedCheckpointOpens) {
  const std::string sample = Sample();
  for (size_t at = 0; at < sample.size(); ++at) {
    EXPECT_FALSE(DecodeCheckpoint(sample.substr(0, at), "ab12").ok()) << at;
    std::string flipped = sample;
    flipped[at] = static_cast<char>(flipped[at] ^ (1 << (at % 8)));
    EXPECT_FALSE(DecodeCheckpoint(flipped, "ab12").ok()) << at;
  }
  EXPECT_ERROR(DecodeCheckpoint("inlet-checkpoint 3 anything at all\n", "ab12"), "has version 3");
}

TEST_F(CommitTest, ACheckpointPastTheLimitsIsRefused) {
  for (const Json& state :
       {Json::parse(std::string(80, '[') + std::string(80, ']')), Json(1e300)}) {
    const Checkpoint checkpoint{.sinks = {{"t", {.state = state}}}};
    EXPECT_ERROR(DecodeCheckpoint(Must(EncodeCheckpoint(checkpoint)), "ab12"),
                 "nests too deeply, or");
  }
}

TEST_F(CommitTest, ANumberIsClaimedOnceAndOnlyTheHighestCounts) {
  EXPECT_EQ(Must(store_.LatestNumber()), std::nullopt);
  EXPECT_TRUE(Must(store_.Save({.number = 9, .epoch = 1})));
  EXPECT_TRUE(Must(store_.Save({.number = 10, .epoch = 1})));
  EXPECT_FALSE(Must(store_.Save({.number = 10, .epoch = 2})));
  EXPECT_EQ(Must(store_.LatestNumber()), 10);
  EXPECT_EQ(Must(store_.Load(10)).epoch, 1);

  ASSERT_OK(store_.MarkPublished(Must(store_.Load(9))));
  ASSERT_OK(store_.DeleteBelow(10));
  EXPECT_THAT(Names(), ElementsAre("checkpoint-10"));
  ASSERT_OK(storage_->Move(directory_ + "/checkpoint-10", directory_ + "/checkpoint-11"));
  EXPECT_ERROR(store_.Load(11),
               "checkpoint-11 is damaged or cannot be used: it holds checkpoint 10");
}

TEST_F(CommitTest, TheMarkOfAnotherCheckpointWithTheSameNumberDoesNotCount) {
  const Checkpoint checkpoint{
      .number = 3, .epoch = 1, .time = 2000, .sinks = {{"t", {.published = false}}}};
  ASSERT_OK(store_.Save(checkpoint));
  ASSERT_OK(store_.MarkPublished({.number = 3, .epoch = 1, .time = 1000}));
  EXPECT_FALSE(Must(store_.Load(3)).IsPublished());
  ASSERT_OK(store_.MarkPublished(checkpoint));
  EXPECT_TRUE(Must(store_.Load(3)).IsPublished());
}

TEST_F(CommitTest, ALiveHolderKeepsTheLeaseUntilItLetsGo) {
  auto first = Must(AcquireAs(ProcessId::Self(), 1h));
  EXPECT_ERROR(AcquireAs(far_away_), fmt::format("already running, as process {}", getpid()));
  EXPECT_EQ(Must(Lease::FindHolder(*storage_, directory_))->pid, getpid());
  ASSERT_OK(first->Advance());
  first.reset();
  EXPECT_FALSE(Must(Lease::FindHolder(*storage_, directory_)));
  EXPECT_EQ(Must(AcquireAs(far_away_))->epoch(), 3);
}

TEST_F(CommitTest, AHolderOnAnotherHostIsKnownByItsHeartbeat) {
  const auto first = Must(AcquireAs(far_away_, 10s));
  first->KeepAlive();
  EXPECT_ERROR(AcquireAs(ProcessId::Self()), "already running, as process 7 on far-away");
  EXPECT_OK(first->Verify());
}

TEST_F(CommitTest, ASilentHolderIsWaitedOutAndThenFenced) {
  const auto first = Must(AcquireAs(far_away_, 200ms));
  const auto second = Must(AcquireAs(ProcessId::Self()));
  EXPECT_ERROR(first->Advance(), "lost its lease");
  EXPECT_ERROR(first->LastVerdict(), "lost its lease");
  EXPECT_OK(second->Verify());
  EXPECT_THAT(Names(), ElementsAre("epoch-2"));
}

TEST_F(CommitTest, ADeadHolderOnThisHostIsNotWaitedFor) {
  ProcessId earlier = ProcessId::Self();
  earlier.start_time = "0";  // Another process, which had this one's number.
  const auto first = Must(AcquireAs(earlier, 1000h));
  EXPECT_EQ(Must(AcquireAs(ProcessId::Self()))->epoch(), 2);
}

TEST_F(CommitTest, AWaitForTheLeaseCanBeStopped) {
  const auto first = Must(AcquireAs(far_away_, 1000h));
  std::stop_source stop;
  stop.request_stop();
  EXPECT_TRUE(Lease::Acquire(*storage_, directory_, 1s, stop.get_token()).status().IsCancelled());
}

TEST_F(CommitTest, OfRivalsExactlyOneHoldsTheLease) {
  std::vector<std::future<Result<std::unique_ptr<Lease>>>> rivals;
  for (int i = 0; i < 4; ++i) {
    rivals.push_back(
        std::async(std::launch::async, [&] { return AcquireAs(ProcessId::Self(), 1h); }));
  }
  std::vector<std::unique_ptr<Lease>> holders;
  for (auto& rival : rivals) {
    if (auto lease = rival.get(); lease.ok()) holders.push_back(lease.MoveValueUnsafe());
  }
  ASSERT_EQ(holders.size(), 1);
  EXPECT_OK(holders[0]->Verify());
}

TEST_F(CommitTest, ALeaseDoesNotBringBackADroppedTable) {
  auto lease = Must(AcquireAs(ProcessId::Self()));
  ASSERT_OK(storage_->Delete(directory_));
  lease.reset();
  EXPECT_FALSE(Must(storage_->Stat(directory_)));
}

TEST_F(CommitTest, ANewHolderDeletesOnlyOldDrafts) {
  for (const char* name : {"/.old.tmp", "/.new.tmp"}) std::ofstream(temporary_.path() + name) << 1;
  std::filesystem::last_write_time(temporary_.path() + "/.old.tmp",
                                   std::filesystem::file_time_type::clock::now() - 2h);
  const auto lease = Must(AcquireAs(ProcessId::Self(), 1h));
  EXPECT_THAT(Names(), ElementsAre(".new.tmp", "epoch-1"));
}

}  // namespace
}  // namespace inlet
