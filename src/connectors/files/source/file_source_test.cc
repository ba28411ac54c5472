#include "connectors/files/files_testing.h"

namespace inlet::files {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::SizeIs;

class FileSourceTest : public FilesTest {
 protected:
  void UseIds(Properties options = {}) {
    UseFilesystemTable(Define({{"id", int_}}, 0, std::move(options)));
  }

  std::shared_ptr<const Source> MakeSource() const {
    return Must(connector_->MakeSource(context_, {.columns = columns()}));
  }

  Result<std::vector<Split>> Discover(const std::vector<Split>& known = {}) const {
    return Must(MakeSource()->MakeEnumerator({}))->Discover(known, known.empty());
  }

  /// Reads up to `count` rows with a new reader, and moves the splits on.
  Strings Read(std::vector<Split>* splits, size_t count) const {
    const auto reader = Must(MakeSource()->MakeReader({.batch_rows = 1}));
    EXPECT_OK(reader->AddSplits(*splits));
    Strings rows;
    while (rows.size() < count && !reader->drained()) {
      const auto batch = Must(reader->Read(Duration(100)));
      if (batch) AppendRows(*batch->decoded.rows, columns(), &rows);
    }
    splits->clear();
    for (const SplitProgress& progress : reader->Progress()) {
      EXPECT_EQ(progress.backlog == 0, progress.split.finished);
      splits->push_back(progress.split);
    }
    return rows;
  }
};

TEST_F(FileSourceTest, ReadsATreeWithoutHiddenAndEmptyFiles) {
  PutFile("a.json", "{\"id\":1}\n");
  PutFile("deep/订单 b", "{\"id\":2}");
  for (const char* hidden : {"_SUCCESS", ".a.crc", "_tmp/c.json"}) PutFile(hidden, "{\"id\":9}");
  PutFile("empty", "");
  UseIds();
  EXPECT_THAT(
      Must(Scan({.metadata = {"file.path", "file.name", "file.size"}})),
      ElementsAre("1|" + root_ + "/a.json|a.json|9", "2|" + root_ + "/deep/订单 b|订单 b|8"));
  UseIds({{"path", root_ + "/.a.crc"}});
  EXPECT_THAT(Must(Scan()), ElementsAre("9"));
  UseIds({{"source.path.regex-pattern", "/.*/deep/[^/]*"}});
  EXPECT_THAT(Must(Scan()), ElementsAre("2"));
}

TEST_F(FileSourceTest, TakesPartitionValuesFromDirectoriesAndPrunes) {
  PutFile("dt=a%3Ab/hr=9/f", "{\"id\":1,\"dt\":\"ignored\"}");
  PutFile("dt=__DEFAULT_PARTITION__/hr=10/f", "{\"id\":2}");
  PutFile("stray.json", "{\"id\":3}");
  UseFilesystemTable(Define({{"id", int_}, {"dt", string_}, {"hr", int_}}, 2, {}));
  EXPECT_THAT(Must(Scan()), ElementsAre("2|NULL|10", "1|a:b|9"));
  EXPECT_THAT(log_, HasSubstr("stray.json is not read"));

  const auto second_only = [](const BatchPtr& keys) {
    EXPECT_EQ(keys->schema()->field_names(), (Strings{"dt", "hr"}));
    return arrow::json::ArrayFromJSONString(arrow::boolean(), "[null, true]");
  };
  EXPECT_THAT(Must(Scan({.columns = {{"hr", int_}}, .partition_filter = second_only})),
              ElementsAre("9"));
  PutFile("dt=x/hr=noon/f", "{}");
  EXPECT_ERROR(Scan(), "'noon' is not a value of column 'hr'");
}

TEST_F(FileSourceTest, HiveReadsRegisteredPartitionsInTheirOwnPlaceAndFormat) {
  UseHiveTable(Define({{"id", int_}, {"p", string_}}, 1, {}), HiveFormat::kText);
  PutFile("p=a/f", "1\n");
  PutFile("p=unregistered/f", "2\n");
  PutFile("../elsewhere/f", "{\"id\":3}\n");
  HiveStorage json = MakeHiveStorage(HiveFormat::kJson);
  json.location = "file:" + directory_.path() + "/elsewhere";
  ASSERT_OK(catalog_->AddPartitions(name_, {{.values = {"a"}}, {{"b"}, json}, {.values = {"c"}}}));
  EXPECT_THAT(Must(Scan()), ElementsAre("1|a", "3|b"));
}

TEST_F(FileSourceTest, ResumesAfterEveryRow) {
  PutFile("a", "{\"id\":1}\n{\"id\":2}\n");
  PutFile("b", "{\"id\":3}\n");
  UseIds();
  std::vector<Split> splits = Must(Discover());
  for (const char* id : {"1", "2", "3"}) {
    EXPECT_THAT(Read(&splits, 1), ElementsAre(id));
    PutFile("later", "{\"id\":4}\n");
    EXPECT_THAT(Must(Discover(splits)), IsEmpty());
  }
  EXPECT_THAT(Read(&splits, 1), IsEmpty());
}

TEST_F(FileSourceTest, NamesAFileThatChangedOrVanished) {
  PutFile("a", "{\"id\":1}\n{\"id\":2}\n");
  PutFile("b", "oops");
  UseIds();
  std::vector<Split> splits = Must(Discover());
  Read(&splits, 1);
  const std::vector<Split> in_the_middle = splits;

  PutFile("b", "{\"id\":3}\n");
  EXPECT_OK(Discover(splits));
  EXPECT_THAT(Read(&splits, 9), ElementsAre("2", "3"));
  PutFile("a", "{\"id\":1}\n");
  EXPECT_ERROR(Discover(in_the_middle), "/table/a has changed");
  ASSERT_OK(context_.storage->Delete(root_ + "/a"));
  EXPECT_ERROR(Discover(in_the_middle), "/table/a is gone");
  EXPECT_OK(Discover(splits));
}

TEST_F(FileSourceTest, MonitorFindsEachNewFileOnce) {
  PutFile("a", "{\"id\":1}\n");
  UseIds({{"source.monitor-interval", "1 s"}});
  EXPECT_FALSE(MakeSource()->traits().bounded);
  std::vector<Split> splits = Must(Discover());
  Read(&splits, 9);
  PutFile("a", "{\"id\":1}\n{\"id\":5}\n");
  PutFile("b", "{\"id\":2}\n");
  std::vector<Split> added = Must(Discover(splits));
  EXPECT_THAT(Read(&added, 9), ElementsAre("2"));
  EXPECT_THAT(log_, HasSubstr("/table/a has changed since it was read"));
}

TEST_F(FileSourceTest, CutsLargeFilesIntoRangesThatMeet) {
  for (const char* name : {"big.json", "big.json.gz"}) {
    PutFile(name, "");
    std::filesystem::resize_file(root_ + "/" + name, 200 << 20);
  }
  UseIds();
  const std::vector<Split> splits = Must(Discover());
  ASSERT_THAT(splits, SizeIs(4));
  EXPECT_FALSE(splits[0].position.contains("begin"));
  EXPECT_EQ(splits[0].position.at("end"), splits[1].position.at("begin"));
  EXPECT_EQ(splits[1].position.at("end"), splits[2].position.at("begin"));
  EXPECT_FALSE(splits[2].position.contains("end"));
  EXPECT_EQ(splits[3].id, "big.json.gz");
}

TEST_F(FileSourceTest, RefusesBadOptions) {
  const std::vector<std::pair<Properties, std::string>> cases = {
      {{}, "the path of table default_database.t does not exist"},
      {{{"path", root_ + "/*.json"}}, "wildcards are not expanded"},
      {{{"source.monitor-intervall", "1s"}}, "did you mean 'source.monitor-interval'"},
      {{{"source.monitor-interval", "0"}}, "must be above 0"},
      {{{"source.path.regex-pattern", "("}}, "option 'source.path.regex-pattern'"},
      {{{"csv.field-delimiter", ";"}}, "unknown option for connector 'filesystem'"},
  };
  for (const auto& [options, error] : cases) {
    UseIds(options);
    EXPECT_ERROR(Scan(), error);
  }
}

}  // namespace
}  // namespace inlet::files
