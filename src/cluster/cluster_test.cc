#include <arrow/json/from_string.h>
#include <arrow/record_batch.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include "base/testing.h"
#include "cluster/submit/flink_command.h"
#include "cluster/worker/flink_link.h"
#include "cluster/worker/message_frames.h"

namespace inlet::cluster {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::Not;

/// As another process would get it.
Envelope ThroughPipe(const Envelope& envelope) {
  int ends[2];
  EXPECT_EQ(pipe(ends), 0);
  FlinkLink link(ends[0], ends[1]);
  link.Send(ToFrame(Frame::Kind::kToPeer, Frame::kEveryTask, envelope).ValueOrDie());
  const Frame frame = link.Receive().ValueOrDie().value();
  EXPECT_EQ(frame.kind, Frame::Kind::kToPeer);
  EXPECT_EQ(frame.address, Frame::kEveryTask);
  return ToEnvelope(frame).ValueOrDie();
}

TEST(FramesTest, ASliceOfRowsArrivesEqual) {
  const auto names =
      arrow::json::ArrayFromJSONString(arrow::utf8(), R"(["a", null, "丙"])").ValueOrDie();
  const BatchPtr batch =
      arrow::RecordBatch::Make(arrow::schema({{"name", arrow::utf8()}}), 3, {names})->Slice(1);
  const Envelope envelope = ThroughPipe({7, TaskMessage(ChannelMessage{2, 4, Rows{batch, 5}})});
  const auto& message = std::get<ChannelMessage>(std::get<TaskMessage>(envelope.message));
  const auto& rows = std::get<Rows>(std::get<StreamElement>(message.content));
  EXPECT_EQ(std::tuple(envelope.epoch, message.gate, message.from, rows.tag),
            std::tuple(7, 2U, 4, 5U));
  EXPECT_TRUE(rows.batch->Equals(*batch));
}

template <typename Element>
Element ElementThroughPipe(const Element& element) {
  const Envelope envelope = ThroughPipe({7, TaskMessage(ChannelMessage{1, 4, element})});
  const auto& message = std::get<ChannelMessage>(std::get<TaskMessage>(envelope.message));
  return std::get<Element>(std::get<StreamElement>(message.content));
}

TEST(FramesTest, AnEventArrivesWithItsRowsOrWithout) {
  const BatchPtr no_columns = arrow::RecordBatch::Make(arrow::schema({}), 2, arrow::ArrayVector());
  for (const BatchPtr& rows : {no_columns, BatchPtr()}) {
    const WorkerEvent sent{{{"id", 9}}, rows, "binlog", -3};
    const WorkerEvent event = ElementThroughPipe(sent);
    EXPECT_EQ(std::tuple(event.body, event.split_id, event.watermark),
              std::tuple(sent.body, "binlog", -3));
    EXPECT_EQ(event.rows ? event.rows->num_rows() : -1, rows ? 2 : -1);
  }
}

TEST(FramesTest, AWatermarkArrivesEqual) {
  for (const Watermark& sent : {Watermark(), Watermark{-7, /*is_idle=*/true}}) {
    EXPECT_EQ(ElementThroughPipe(sent), sent);
  }
}

TEST(FramesTest, AReportKeepsBytesThatAreNotText) {
  const TaskReport sent{.task = 3,
                        .splits = {{{.progress = {.split = {"t-0", {{"offset", INT64_MAX}}}},
                                     .watermark = -1,
                                     .quiet_for = Duration(9)}}},
                        .bad_records = {{.description = "\xff\xfe"}},
                        .stop = SourceStop{Error("a column was added"), true},
                        .flushed = std::vector<Json>{nullptr}};
  const Envelope envelope = ThroughPipe({1, CoordinatorMessage(sent)});
  const auto& report = std::get<TaskReport>(std::get<CoordinatorMessage>(envelope.message));
  const SplitReport& split = report.splits.at(0).at(0);
  EXPECT_EQ(split.progress.split.position["offset"], INT64_MAX);
  EXPECT_EQ(split.progress.backlog, std::nullopt);
  EXPECT_EQ(split.watermark, -1);
  EXPECT_EQ(split.quiet_for, Duration(9));
  EXPECT_EQ(report.bad_records.at(0).description, "\xff\xfe");
  EXPECT_EQ(report.stop.value().reason.message(), "a column was added");
  EXPECT_EQ(report.flushed.value().size(), 1U);
}

TEST(FramesTest, AFailureStaysTransientOrFinal) {
  for (const Status& error : {TransientError("down"), Error("wrong")}) {
    const Envelope envelope = ThroughPipe({1, CoordinatorMessage(TaskFailure{error})});
    const Status arrived =
        std::get<TaskFailure>(std::get<CoordinatorMessage>(envelope.message)).error;
    EXPECT_EQ(arrived.message(), error.message());
    EXPECT_EQ(IsTransient(arrived), IsTransient(error));
  }
}

TEST(FramesTest, AddedColumnsKeepTheirTypes) {
  const AddedColumns added = {{"a.b.c", {{"`odd` name", Type::Array(Type::Decimal(20, 2))}}}};
  const Envelope envelope = ThroughPipe({1, AttemptSpec{.added_columns = added}});
  EXPECT_EQ(std::get<AttemptSpec>(envelope.message).added_columns, added);
}

TEST(FramesTest, AFrameThatIsCutShortIsAnError) {
  const Frame whole =
      ToFrame(Frame::Kind::kToTask, 0, {1, TaskMessage(TriggerCheckpoint{})}).ValueOrDie();
  for (int64_t size = 0; size <= whole.payload->size() - 8; ++size) {
    EXPECT_FALSE(ToEnvelope({.payload = arrow::SliceBuffer(whole.payload, 0, size)}).ok()) << size;
  }
}

std::vector<std::string> WordsFor(const Properties& settings, bool detaches = false) {
  const Properties own = {{"rest.port", "1"}};
  return FlinkCommand::Make({"/flink/bin/flink", ""}, own, settings, detaches)
      .ValueOrDie()
      .Words({.id = "abc", .name = "a; b", .options = {.parallelism = 3}}, "/job.jar");
}

TEST(FlinkCommandTest, PassesWhatFlinkLacksAndNoSecret) {
  const auto words = WordsFor({{"rest.port", "1"},
                               {"yarn.application.queue", "a b"},
                               {"s3.secret-key", "hunter2"},
                               {"inlet.batch.rows", "9"}});
  EXPECT_THAT(words, Contains("-Dyarn.application.queue=a b"));
  EXPECT_THAT(words, Contains("-Dparallelism.default=3"));
  for (const char* left_out : {"hunter2", "rest.port", "inlet.batch"}) {
    EXPECT_THAT(words, Not(Contains(HasSubstr(left_out))));
  }
  EXPECT_EQ(words.back(), "a; b");
}

TEST(FlinkCommandTest, FollowsTheTarget) {
  EXPECT_EQ(WordsFor({{"execution.target", "yarn-per-job"}})[1], "run");
  EXPECT_EQ(WordsFor({{"execution.target", "yarn-application"}})[1], "run-application");
  EXPECT_THAT(WordsFor({}, /*detaches=*/true), Contains("--detached"));
  EXPECT_ERROR(FlinkCommand::Make({}, {}, {{"execution.target", "yarn-session"}}, false),
               "yarn.application.id");
  EXPECT_ERROR(FlinkCommand::Make({}, {}, {{"execution.target", "mesos"}}, false), "yarn-per-job");
}

TEST(FlinkCommandTest, FindsTheInnermostCause) {
  EXPECT_EQ(FlinkRootCause("A: outer\n\tat x\nCaused by: B: inner\nmore\n\tat y\n"),
            "B: inner\nmore");
  EXPECT_EQ(FlinkRootCause("Could not get job jar\n"), "Could not get job jar");
}

}  // namespace
}  // namespace inlet::cluster
