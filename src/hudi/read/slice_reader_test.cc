#include "hudi/read/slice_reader.h"

#include <arrow/json/from_string.h>

#include <random>

#include "base/json.h"
#include "base/testing.h"
#include "hudi/files/log_file.h"
#include "hudi/read/compaction.h"
#include "storage/local_storage.h"

namespace inlet::hudi {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

/// The label tells rows apart. The operation `X` stands for an entry of a delete block.
struct Change {
  std::string key;
  int rank = 0;
  std::string label = "none";
  std::string operation = "I";
};
using Changes = std::vector<Change>;

class SliceTest : public testing::Test {
 protected:
  std::string Uri(const std::string& name) const { return "file:" + folder_.path() + "/" + name; }

  BatchPtr RowsOf(const std::string& instant, std::span<const Change> changes) const {
    Json rows = Json::array();
    for (const Change& change : changes) {
      rows.push_back(
          {instant, "0", change.key, change.operation, change.rank, change.label, {change.rank}});
    }
    const auto type = arrow::struct_(ToArrow(schema_.row_fields())->fields());
    return Must(arrow::RecordBatch::FromStructArray(
        Must(arrow::json::ArrayFromJSONString(type, rows.dump()))));
  }

  std::string WriteBase(const std::map<std::string, Changes>& by_instant) {
    const std::string uri = Uri(fmt::format("base{}.parquet", ++files_));
    const auto writer = Must(CreateBaseFile(*storage_, uri, "p", schema_));
    for (const auto& [instant, rows] : by_instant) EXPECT_OK(writer->Write(*RowsOf(instant, rows)));
    EXPECT_OK(writer->Close());
    return uri;
  }

  std::string WriteLog(const std::string& instant, const Changes& changes) {
    const std::string uri = Uri(fmt::format("log{}", ++files_));
    const auto writer = Must(LogFileWriter::Create(
        *storage_, uri, schema_, {.instant = instant, .partition_path = "p", .file_id = "f"}));
    const auto is_block = [](const Change& change) { return change.operation == "X"; };
    for (auto begin = changes.begin(); begin != changes.end();) {
      const auto end = std::find_if(begin, changes.end(),
                                    [&](auto& next) { return is_block(next) != is_block(*begin); });
      const BatchPtr rows = RowsOf(instant, {begin, end});
      EXPECT_OK(is_block(*begin) ? writer->Delete(*rows->column(2)) : writer->Write(*rows));
      begin = end;
    }
    EXPECT_OK(writer->Close());
    return uri;
  }

  std::string WriteBytes(const std::string& bytes) {
    const std::string uri = Uri(fmt::format("log{}", ++files_));
    EXPECT_OK(storage_->Replace(uri, bytes));
    return uri;
  }

  /// The first column, after the row kind if there is one.
  static std::vector<std::string> Labels(Result<RowStream> stream) {
    std::vector<std::string> labels;
    for (const BatchPtr& rows : Must(Must(std::move(stream))->ToRecordBatches())) {
      const ArrayPtr kinds = rows->GetColumnByName(std::string(kRowKindColumn));
      for (int64_t row = 0; row < rows->num_rows(); ++row) {
        constexpr std::array kKinds = {"+I ", "-U ", "+U ", "-D "};
        labels.push_back((kinds ? kKinds.at(arrow::Int8Array(kinds->data()).Value(row)) : "") +
                         Must(rows->column(0)->GetScalar(row))->ToString());
      }
    }
    return labels;
  }

  TemporaryDirectory folder_;
  std::shared_ptr<Storage> storage_ = MakeLocalStorage();
  Field rank_ = {"rank", Type::Of(TypeId::kInt)};
  Field label_ = {"label", Type::String()};
  Field key_ = {std::string(kRecordKeyColumn), Type::String()};
  TableSchema schema_ =
      Must(TableSchema::Derive({rank_, label_, {"inner", Type::Row({rank_})}}, "t"))
          .WithOperation(true);
  SliceRequest request_{.columns = {label_}, .rule = {.ordering = {rank_}}};
  int files_ = 0;
};

/// The labels of the current rows, by the rule's plain statement.
std::multiset<std::string> MergeNaively(const Changes& base, const Changes& logs,
                                        const MergeRule& rule) {
  const auto beats = [&](const Change& later, const Change& earlier) {
    return rule.ordering.empty() || later.operation == "X" || earlier.operation == "X" ||
           later.rank >= earlier.rank;
  };
  std::map<std::string, Change> rows;
  for (const Change& change : logs) {
    if (!rows.contains(change.key) || beats(change, rows[change.key])) rows[change.key] = change;
  }
  for (const Change& row : base) {
    if (!rows.contains(row.key) || (rule.orders_against_base && !beats(rows[row.key], row))) {
      rows[row.key] = row;
    }
  }
  std::multiset<std::string> labels;
  for (const auto& [key, row] : rows) {
    if (row.operation != "X" && row.operation != "D") labels.insert(row.label);
  }
  return labels;
}

TEST_F(SliceTest, AgreesWithAPlainMergeAndKeepsItsOrderInAnyMemory) {
  std::mt19937 random(7);
  int count = 0;
  const auto change = [&](size_t key, const std::string& operation) {
    return Change{fmt::format("{:040}", key), static_cast<int>(random() % 7) - 3,
                  std::to_string(++count), operation};
  };
  Changes base;
  for (size_t key = 0; key < 3000; key += 2) base.push_back(change(key, "I"));
  SliceFiles files{.base = WriteBase({{"1", base}})};
  Changes logs;
  for (int log = 0; log < 20; ++log) {
    Changes changes;
    for (int row = 0; row < 600; ++row) {
      const std::string operation = random() % 9 == 0 ? "D" : "U";
      changes.push_back(change(random() % 3000, row / 50 % 6 == 2 ? "X" : operation));
    }
    files.logs.push_back(WriteLog("2", changes));
    logs.insert(logs.end(), changes.begin(), changes.end());
  }

  const Field nested = {"inner.rank", rank_.type};
  for (const MergeRule& rule : {MergeRule{.ordering = {rank_}}, MergeRule{.ordering = {nested}},
                                MergeRule{{rank_}, /*orders_against_base=*/false}, MergeRule{}}) {
    const auto labels = Labels(ReadMerged(*storage_, files, {.columns = {label_}, .rule = rule}));
    EXPECT_EQ(std::multiset(labels.begin(), labels.end()), MergeNaively(base, logs, rule));
    for (const int64_t memory : {8 << 10, 600 << 10}) {
      const SliceRequest small{
          .columns = {label_}, .rule = rule, .batch_rows = 33, .memory_bytes = memory};
      EXPECT_EQ(Labels(ReadMerged(*storage_, files, small)), labels);
    }
    const Fields widened = {label_, {"rank", Type::Of(TypeId::kBigInt)}};
    EXPECT_EQ(Labels(ReadMerged(*storage_, files, {.columns = widened, .rule = rule})), labels);
    const auto bare = Must(Must(ReadMerged(*storage_, files, {.rule = rule}))->ToTable());
    EXPECT_EQ(bare->num_rows(), std::ssize(labels));
  }
}

TEST_F(SliceTest, ShowsAnIndexWhatALaterRowMustStillBeat) {
  const SliceFiles files{
      WriteBase({{"1", {{"a", 5, "a5"}, {"b", 5, "b5"}, {"c", 5, "c5"}}}}),
      {WriteLog("2", {{"a", 0, "", "X"}, {"b", 6, "b6"}, {"c", 4, "c4"}, {"d", 7, "d7", "D"}})}};
  EXPECT_THAT(Labels(ReadMergedWithShadowed(*storage_, files, request_)),
              ElementsAre("-D a5", "-D b5", "+I c5", "+I b6", "-D d7"));
  EXPECT_THAT(Labels(ReadUnmerged(*storage_, files, request_)),
              ElementsAre("a5", "b5", "c5", "b6", "c4"));
}

TEST_F(SliceTest, HonoursTheDeletedFlag) {
  const Field flag = {std::string(kDeletedFlagColumn), Type::Of(TypeId::kBoolean)};
  const TableSchema schema = Must(TableSchema::Derive({flag}, "t"));
  const auto rows = Must(arrow::json::ArrayFromJSONString(
      arrow::struct_(ToArrow(schema.row_fields())->fields()),
      R"([["2", "0", "a", true], ["2", "0", "b", false], ["2", "0", "c", null]])"));
  const auto writer = Must(LogFileWriter::Create(*storage_, Uri("log"), schema, {.instant = "2"}));
  ASSERT_OK(writer->Write(*Must(arrow::RecordBatch::FromStructArray(rows))));
  ASSERT_OK(writer->Close());
  EXPECT_THAT(Labels(ReadMerged(*storage_, {WriteBase({{"1", {{"a"}}}}), {Uri("log")}},
                                {.columns = {key_}, .rule = {.has_deleted_flag = true}})),
              ElementsAre("b", "c"));
}

TEST_F(SliceTest, SkipsBlocksThatAreUncommittedOrRolledBack) {
  const SliceFiles files{
      .logs = {WriteLog("2", {{"a", 1, "kept"}}), WriteLog("3", {{"a", 2, "rolled back"}}),
               WriteLog("4", {{"a", 3, "pending"}}), WriteBytes(EncodeRollbackBlock("5", "3"))}};
  request_.is_valid_instant = [](std::string_view instant) { return instant < "4"; };
  EXPECT_THAT(Labels(ReadMerged(*storage_, files, request_)), ElementsAre("kept"));
}

TEST_F(SliceTest, ATornBlockIsAnErrorOnlyIfItsRowsWouldBeLost) {
  const std::string whole = WriteLog("3", {{"a", 2, "new"}});
  const std::string bytes = Must(storage_->Read(whole)).value_or("");
  SliceFiles files{
      .logs = {WriteLog("2", {{"a", 1, "old"}}), WriteBytes(bytes.substr(0, bytes.size() - 9))}};
  EXPECT_ERROR(ReadMerged(*storage_, files, request_), "belongs to the completed commit 3");
  SliceRequest before = request_;
  before.is_valid_instant = [](std::string_view instant) { return instant == "2"; };
  EXPECT_THAT(Labels(ReadMerged(*storage_, files, before)), ElementsAre("old"));
  files.logs.push_back(whole);
  EXPECT_THAT(Labels(ReadMerged(*storage_, files, request_)), ElementsAre("new"));

  files.logs = {WriteBytes(bytes.substr(0, bytes.size() - 9) + bytes)};
  EXPECT_THAT(Labels(ReadMerged(*storage_, files, request_)), ElementsAre("new"));
  // One of its full length was no interrupted write, so the next block is no second try.
  files.logs = {WriteBytes(bytes.substr(0, bytes.size() - 8) + "damaged!" + bytes)};
  EXPECT_ERROR(ReadMerged(*storage_, files, request_), "belongs to the completed commit 3");
}

TEST_F(SliceTest, PartsACommitByHowEachKeyEnds) {
  const SliceFiles files{WriteBase({{"1", {{"old"}}}, {"2", {{"a"}, {"b"}, {"e"}}}}),
                         {WriteLog("2", {{"b", 0, "", "-U"},
                                         {"b", 1, "", "U"},
                                         {"a", 0, "", "D"},
                                         {"c", 0, "", "X"},
                                         {"d", 0, "", "X"},
                                         {"d"}}),
                          WriteLog("3", {{"later"}})}};
  request_.columns = {key_};
  for (const int64_t memory : {1, 1 << 20}) {
    request_.memory_bytes = memory;
    const auto read = [&](ChangePart part, bool replay) {
      return Labels(ReadChanges(*storage_, files, "2", request_, part, replay));
    };
    EXPECT_THAT(read(ChangePart::kRemovals, true), ElementsAre("+I a", "-D a", "-D c"));
    EXPECT_THAT(read(ChangePart::kRest, true),
                ElementsAre("+I b", "+I e", "-U b", "+U b", "-D d", "+I d"));
    EXPECT_THAT(read(ChangePart::kRemovals, false), ElementsAre("-D a", "-D c"));
    EXPECT_THAT(read(ChangePart::kRest, false), ElementsAre("+I e", "+I b", "+I d"));
  }
}

TEST_F(SliceTest, GivesOnlyTheChangesThatBeatTheStoredRows) {
  const SliceFiles files{
      WriteBase({{"1", {{"a", 5}, {"b", 5}, {"c", 5}, {"d", 5}, {"e", 5}}}}),
      {WriteLog("2", {{"b", 8}, {"f", 1}, {"g", 0, "", "X"}}),
       WriteLog("3", {{"a", 4}, {"b", 7}, {"c", 5}, {"d", 4, "", "D"}, {"e", 0, "", "X"}, {"h"}}),
       WriteLog("4", {{"c", 9}})}};
  request_.columns = {key_};
  request_.is_valid_instant = [](std::string_view instant) { return instant < "3"; };
  for (const int64_t memory : {1, 1 << 20}) {
    request_.memory_bytes = memory;
    const auto read = [&](ChangePart part) {
      return Labels(ReadWinningChanges(*storage_, files, "3", request_, part));
    };
    EXPECT_THAT(read(ChangePart::kRemovals), ElementsAre("-D e"));
    EXPECT_THAT(read(ChangePart::kRest), ElementsAre("+I c", "+I h"));
  }
}

TEST_F(SliceTest, FindsTheRowsThatARewriteLeftOut) {
  const SliceFiles before{WriteBase({{"1", {{"a", 1, "a1"}, {"b", 1, "b1"}, {"c", 1, "c1"}}}}),
                          {WriteLog("2", {{"a", 2, "a2"}})}};
  const std::string after = WriteBase({{"1", {{"b", 1, "b1"}}}, {"3", {{"c", 3, "c3"}}}});
  EXPECT_THAT(Labels(ReadRemoved(*storage_, before, after, "", request_)), ElementsAre("a2"));
  EXPECT_THAT(Labels(ReadRemoved(*storage_, before, after, "3", request_)),
              ElementsAre("c1", "a2"));
}

TEST_F(SliceTest, CompactsIntoABaseFileOrLeavesNone) {
  CompactionTask task{
      .partition_path = "p",
      .file_id = "f",
      .base_instant = "1",
      .files = {WriteBase({{"1", {{"a", 5, "a5"}, {"b", 5, "b5"}, {"c", 5, "c5"}}}}),
                {WriteLog("2",
                          {{"a", 0, "", "X"}, {"b", 6, "b6"}, {"c", 4, "c4"}, {"d", 1, "d1"}})}},
      .output_uri = Uri("f_0-0-0_3.parquet"),
      .schema = schema_,
      .rule = request_.rule};
  const WriteStat stat = Must(CompactSlice(*storage_, task));
  EXPECT_EQ(stat.path, "p/f_0-0-0_3.parquet");
  EXPECT_EQ(stat.file_bytes, std::filesystem::file_size(folder_.path() + "/f_0-0-0_3.parquet"));
  EXPECT_THAT((std::array{stat.writes, stat.inserts, stat.updates, stat.deletes}),
              ElementsAre(3, 1, 1, 1));
  EXPECT_THAT(Labels(ReadBaseFile(*storage_, task.output_uri, {label_})),
              ElementsAre("c5", "b6", "d1"));
  const Field time = {std::string(kCommitTimeColumn), Type::String()};
  EXPECT_THAT(Labels(ReadBaseFile(*storage_, task.output_uri, {time})), ElementsAre("1", "2", "2"));

  std::stop_source stop;
  stop.request_stop();
  EXPECT_TRUE(CompactSlice(*storage_, task, stop.get_token()).status().IsCancelled());
  EXPECT_FALSE(Must(storage_->Stat(task.output_uri)).has_value());

  task.files = {.logs = {WriteLog("2", {{"a", 0, "", "X"}})}};
  EXPECT_EQ(Must(CompactSlice(*storage_, task)).writes, 0);
  EXPECT_THAT(Labels(ReadBaseFile(*storage_, task.output_uri, {label_})), IsEmpty());
}

}  // namespace
}  // namespace inlet::hudi
