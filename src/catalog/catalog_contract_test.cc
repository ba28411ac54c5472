// What every catalog promises. With INLET_TEST_HIVE_CONF_DIR, which tests/hive/test_metastore.py
// sets, it runs on that metastore instead of the embedded catalog.
#include <random>

#include "base/environment.h"
#include "base/testing.h"
#include "catalog/catalog_manager.h"
#include "catalog/embedded/embedded_catalog.h"
#include "catalog/flink_schema.h"
#include "catalog/hive_format.h"
#include "storage/uri.h"

namespace inlet {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using Values = std::vector<std::string>;

TableDefinition HiveTable() {
  return {.columns = {{.name = "ID", .type = Type::Of(TypeId::kBigInt).WithNullable(false)},
                      {.name = "at", .type = Type::Timestamp(3), .comment = "when"},
                      {.name = "tags", .type = Type::Array(Type::Decimal(10, 2))},
                      {.name = "dt", .type = Type::String()}},
          .partition_keys = {"dt"},
          .options = {{"sink.partition-commit.delay", "1 h"}},
          .comment = "订单",
          .hive = MakeHiveStorage(HiveFormat::kParquet)};
}

TextMap OptionsOf(const TableDefinition& table) {
  TextMap options;
  for (const auto& [key, entry] : table.options.entries()) options[key] = entry.value;
  return options;
}

// The parameter is whether changes go to a scratch view of the catalog.
class CatalogContract : public ::testing::TestWithParam<bool> {
 protected:
  void SetUp() override {
    CatalogManager manager = Must(CatalogManager::Make(home_.path(), storage_));
    if (const auto directory = FindEnvironment("INLET_TEST_HIVE_CONF_DIR")) {
      ASSERT_OK(manager.OpenCatalog("hive", {{"type", "hive"}, {"hive-conf-dir", *directory}}));
      ASSERT_OK(manager.UseCatalog("hive"));
    }
    real_ = Must(manager.GetCatalog(manager.current_catalog()));
    catalog_ = is_scratch() ? MakeScratchCatalog(real_) : real_;
    ASSERT_OK(real_->CreateDatabase({.name = db_, .comment = "for a test"}));
  }

  static bool is_scratch() { return GetParam(); }
  TableDefinition Find(const TableName& name) { return Must(catalog_->FindTable(name)).value(); }
  bool Exists(const std::string& uri) { return Must(storage_->Stat(uri)).has_value(); }

  // Made in the real catalog, with one file in the partition `a`. Gives that file.
  std::string Populate(const TableDefinition& table) {
    EXPECT_OK(real_->CreateTable(name_, table));
    EXPECT_OK(real_->AddPartitions(name_, {{.values = {"a"}}}));
    const std::string file = JoinUri(Find(name_).hive->location, "dt=a/file");
    EXPECT_OK(storage_->Replace(file, "rows"));
    return file;
  }

  std::vector<std::string> PartitionLocations(const TableName& name) {
    std::vector<std::string> locations;
    for (const Partition& partition : Must(catalog_->ListPartitions(name))) {
      locations.push_back(partition.storage.location);
    }
    return locations;
  }

  const TemporaryDirectory home_;
  const std::string db_ = fmt::format("db_{:x}", std::random_device()());
  const TableName name_{db_, "orders"};
  const std::shared_ptr<StorageRouter> storage_ = StorageRouter::Make();
  std::shared_ptr<Catalog> real_;
  std::shared_ptr<Catalog> catalog_;
};

TEST_P(CatalogContract, DatabaseIsAlteredAndDroppedWithItsTables) {
  const std::string file = Populate(HiveTable());
  EXPECT_THAT(Must(catalog_->ListDatabases()), Contains(db_));
  EXPECT_ERROR(catalog_->CreateDatabase({.name = db_}), "already exists");
  EXPECT_ERROR(catalog_->CreateDatabase({.name = "../up"}), "cannot be the name");

  Database database = Must(catalog_->FindDatabase(db_)).value();
  EXPECT_EQ(database.comment, "for a test");
  EXPECT_EQ(database.location, Must(catalog_->DefaultDatabaseLocation(db_)));
  database.properties["owner"] = "sales";
  ASSERT_OK(catalog_->AlterDatabase(database));
  EXPECT_EQ(Must(catalog_->FindDatabase(db_)).value().properties, database.properties);

  ASSERT_OK(catalog_->DropDatabase(db_));
  EXPECT_FALSE(Must(catalog_->FindDatabase(db_)));
  EXPECT_FALSE(Must(catalog_->FindTable(name_)));
  EXPECT_EQ(Exists(file), is_scratch());
  EXPECT_EQ(Must(real_->FindTable(name_)).has_value(), is_scratch());
  EXPECT_ERROR(catalog_->ListTables(db_), "does not exist");
  EXPECT_ERROR(catalog_->CreateTable(name_, HiveTable()), "does not exist");
  EXPECT_ERROR(catalog_->DropDatabase(catalog_->default_database()), "cannot be dropped");
}

TEST_P(CatalogContract, HiveTableComesBackInNormalForm) {
  ASSERT_OK(catalog_->CreateTable({db_, "Orders"}, HiveTable()));
  EXPECT_ERROR(catalog_->CreateTable(name_, HiveTable()), "already exists");
  EXPECT_THAT(Must(catalog_->ListTables(db_)), ElementsAre("orders"));

  TableDefinition expected = HiveTable();
  expected.columns[0].name = "id";
  expected.columns[1].type = Type::Timestamp(9);
  expected.hive->location = JoinUri(Must(catalog_->FindDatabase(db_)).value().location, "orders");
  const TableDefinition found = Find({db_, "ORDERS"});
  EXPECT_EQ(EncodeFlinkSchema(found), EncodeFlinkSchema(expected));
  EXPECT_EQ(found.hive, expected.hive);
  EXPECT_FALSE(found.is_external);
  EXPECT_EQ(OptionsOf(found),
            (TextMap{{"connector", "hive"}, {"sink.partition-commit.delay", "1 h"}}));
  EXPECT_EQ(Exists(expected.hive->location), !is_scratch());
}

TEST_P(CatalogContract, OtherTablesAndViewsComeBackAsTheyWere) {
  const Type time = Type::TimestampLtz(3);
  TableDefinition table = {
      .columns = {{.name = "Key", .type = Type::String().WithNullable(false), .comment = "k"},
                  {.name = "at",
                   .type = time,
                   .kind = Column::Kind::kMetadata,
                   .metadata_key = "timestamp",
                   .is_virtual = true},
                  {.name = "twice",
                   .type = Type::String(),
                   .kind = Column::Kind::kComputed,
                   .expression = "`Key` || `Key`"}},
      .watermark = WatermarkSpec{"at", "`at` - INTERVAL '5' SECOND", time},
      .primary_key = {"Key"},
      .primary_key_name = "pk",
      .options = {{"connector", "kafka"}, {"topic", "a"}, {"old", "x"}}};
  ASSERT_OK(catalog_->CreateTable(name_, table));
  table.options.Erase("old");
  ASSERT_OK(catalog_->AlterTable(name_, table));
  const TableDefinition found = Find(name_);
  EXPECT_EQ(found.columns, table.columns);
  EXPECT_EQ(found.watermark, table.watermark);
  EXPECT_EQ(found.primary_key, table.primary_key);
  EXPECT_EQ(OptionsOf(found), OptionsOf(table));
  EXPECT_FALSE(found.hive);
  EXPECT_ERROR(catalog_->AlterTable(name_, HiveTable()), "another kind");

  const TableDefinition view = {.columns = {table.columns[0]}, .view_query = "SELECT `Key` FROM t"};
  ASSERT_OK(catalog_->CreateTable({db_, "v"}, view));
  EXPECT_EQ(Find({db_, "v"}).view_query, view.view_query);
  EXPECT_EQ(Find({db_, "v"}).columns, view.columns);
  ASSERT_OK(catalog_->DropTable({db_, "v"}));
  EXPECT_ERROR(catalog_->DropTable({db_, "v"}), "does not exist");
}

TEST_P(CatalogContract, AlterAndRenameKeepPartitionsAndFiles) {
  const std::string file = Populate(HiveTable());
  TableDefinition table = Find(name_);
  table.columns.insert(table.columns.end() - 1, {.name = "note", .type = Type::String()});
  table.options = {{"connector", "hive"}, {"auto-compaction", "true"}};
  ASSERT_OK(catalog_->AlterTable(name_, table));
  table.partition_keys.clear();
  EXPECT_ERROR(catalog_->AlterTable(name_, table), "cannot change");

  const TableName renamed{db_, "renamed"};
  ASSERT_OK(catalog_->RenameTable(name_, renamed));
  EXPECT_THAT(Must(catalog_->ListTables(db_)), ElementsAre("renamed"));
  const TableDefinition found = Find(renamed);
  EXPECT_EQ(found.columns, table.columns);
  EXPECT_EQ(OptionsOf(found), OptionsOf(table));
  EXPECT_FALSE(found.is_external);
  EXPECT_EQ(BaseName(found.hive->location), "renamed");
  EXPECT_THAT(PartitionLocations(renamed), ElementsAre(found.hive->location + "/dt=a"));
  EXPECT_TRUE(Exists(is_scratch() ? file : found.hive->location + "/dt=a/file"));
}

TEST_P(CatalogContract, PartitionsAreAddedOnceAndStayInsideTheTable) {
  const std::string file = Populate(HiveTable());
  const std::string root = Find(name_).hive->location;
  const std::string own = "file:" + home_.path() + "/own place";
  const std::vector<Partition> partitions = {{.values = {"../沪:1"}},
                                             {.values = {""}},
                                             {.values = {"a"}, .storage = {.location = own + "2"}},
                                             {.values = {"b"}, .storage = {.location = own}}};
  for (int i = 0; i < 2; ++i) ASSERT_OK(catalog_->AddPartitions(name_, partitions));
  EXPECT_THAT(PartitionLocations(name_),
              ElementsAre(root + "/dt=..%2F沪%3A1", root + "/dt=__HIVE_DEFAULT_PARTITION__",
                          root + "/dt=a", own));
  const auto found = Must(catalog_->FindPartitions(name_, {Values{"../沪:1"}, Values{"none"}}));
  ASSERT_EQ(found.size(), 1U);
  EXPECT_THAT(found[0].values, ElementsAre("../沪:1"));
  EXPECT_EQ(found[0].storage.serde, HiveTable().hive->serde);
  EXPECT_OK(catalog_->InvalidateStatistics(name_, {Values{"a"}, Values{"none"}}));
  EXPECT_ERROR(catalog_->AddPartitions(name_, {{.values = {"a", "b"}}}), "a value for each");

  ASSERT_OK(catalog_->DropPartition(name_, {"a"}));
  EXPECT_EQ(Exists(file), is_scratch());
  EXPECT_ERROR(catalog_->DropPartition(name_, {"a"}), "has no partition");
}

TEST_P(CatalogContract, DropDeletesTheFilesOfAManagedTableOnly) {
  for (const bool is_external : {false, true}) {
    catalog_ = is_scratch() ? MakeScratchCatalog(real_) : real_;
    TableDefinition table = HiveTable();
    table.is_external = is_external;
    const std::string file = Populate(table);
    EXPECT_EQ(Find(name_).is_external, is_external);
    ASSERT_OK(catalog_->DropTable(name_));
    EXPECT_EQ(Exists(file), is_external || is_scratch());
    ASSERT_OK(catalog_->CreateTable(name_, table));
    EXPECT_THAT(PartitionLocations(name_), IsEmpty());
    ASSERT_OK(real_->DropTable(name_));
  }
}

INSTANTIATE_TEST_SUITE_P(, CatalogContract, ::testing::Bool(),
                         [](const auto& test) { return test.param ? "Scratch" : "Real"; });

}  // namespace
}  // namespace inlet
