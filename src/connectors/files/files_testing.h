// For tests only.
#pragma once

#include <arrow/api.h>
#include <arrow/json/from_string.h>

#include <algorithm>
#include <filesystem>
#include <string>
#include <vector>

#include "base/log.h"
#include "base/testing.h"
#include "catalog/hive_format.h"
#include "connectors/files/files_connector.h"
#include "storage/uri.h"
#include "types/value_text.h"

namespace inlet::files {

using Strings = std::vector<std::string>;

/// A FilesTest has one table on the local disk, in the embedded catalog if it is a Hive table.
class FilesTest : public ::testing::Test {
 protected:
  FilesTest() {
    SetLogHandler([this](LogLevel, std::string_view line) { log_.append(line).push_back('\n'); });
  }
  ~FilesTest() override { SetLogHandler(nullptr); }

  /// The last `key_count` columns are partition keys.
  static TableDefinition Define(const Fields& columns, size_t key_count, Properties options) {
    TableDefinition table{.options = std::move(options)};
    for (const Field& column : columns) {
      table.columns.push_back({.name = column.name, .type = column.type});
      if (columns.size() - table.columns.size() < key_count) {
        table.partition_keys.push_back(column.name);
      }
    }
    return table;
  }

  void UseFilesystemTable(TableDefinition table) {
    if (!table.options.GetText("path")) table.options.Set("path", root_);
    if (!table.options.GetText("format")) table.options.Set("format", "json");
    context_.table = {.name = {.name = name_}, .catalog = catalog_, .definition = std::move(table)};
    connector_ = MakeFilesystemConnector();
  }

  /// Uses an external table, so that creating it again keeps its files.
  void UseHiveTable(TableDefinition table, HiveFormat format = HiveFormat::kParquet) {
    if (Must(catalog_->FindTable(name_))) ASSERT_OK(catalog_->DropTable(name_));
    table.hive = MakeHiveStorage(format);
    table.hive->location = root_;
    table.is_external = true;
    ASSERT_OK(catalog_->CreateTable(name_, table));
    context_.table = Must(catalogs_.GetTable({std::string(kDefaultCatalog), name_}));
    connector_ = MakeHiveConnector();
  }

  Fields columns() const { return PhysicalColumns(context_.table.definition); }

  /// From a JSON array of rows, each an array.
  BatchPtr Rows(const std::string& json) const {
    const auto type = arrow::struct_(ToArrow(columns())->fields());
    return Must(
        arrow::RecordBatch::FromStructArray(Must(arrow::json::ArrayFromJSONString(type, json))));
  }

  static void AppendRows(const arrow::RecordBatch& batch, const Fields& fields, Strings* rows) {
    for (int64_t row = 0; row < batch.num_rows(); ++row) {
      Strings values;
      for (int i = 0; i < batch.num_columns(); ++i) {
        values.push_back(ValueText(*batch.column(i), row, fields[i].type));
      }
      rows->push_back(fmt::format("{}", fmt::join(values, "|")));
    }
  }

  /// Returns what a query sees, as `1|a|NULL`.
  Result<Strings> Scan(ScanRequest request = {}) const {
    if (request.columns.empty()) request.columns = columns();
    Fields fields = request.columns;
    for (const MetadataKey& key : Must(connector_->ListMetadata(context_))) {
      if (std::ranges::count(request.metadata, key.key) > 0) fields.push_back({key.key, key.type});
    }
    ARROW_ASSIGN_OR_RAISE(const auto source, connector_->MakeSource(context_, request));
    ARROW_ASSIGN_OR_RAISE(const auto splits, Must(source->MakeEnumerator({}))->Discover({}, true));
    const auto reader = Must(source->MakeReader({}));
    ARROW_RETURN_NOT_OK(reader->AddSplits(splits));
    Strings rows;
    while (!reader->drained()) {
      ARROW_ASSIGN_OR_RAISE(const auto batch, reader->Read(Duration(100)));
      if (batch) AppendRows(*batch->decoded.rows, fields, &rows);
    }
    return rows;
  }

  void PutFile(const std::string& path, std::string_view content) {
    ASSERT_OK(context_.storage->Replace(JoinUri(root_, path), content));
  }

  /// Returns the sorted paths, below the table's directory, that contain `part`.
  Strings Files(std::string_view part) const {
    Strings paths;
    std::error_code missing;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(root_, missing)) {
      const std::string path = entry.path().string().substr(root_.size() + 1);
      if (entry.is_regular_file() && path.find(part) != std::string::npos) paths.push_back(path);
    }
    std::ranges::sort(paths);
    return paths;
  }

  const Type int_ = Type::Of(TypeId::kInt);
  const Type string_ = Type::String();
  TemporaryDirectory directory_;
  const std::string root_ = directory_.path() + "/table";
  const TableName name_{std::string(kDefaultDatabase), "t"};
  CatalogManager catalogs_ =
      Must(CatalogManager::Make(directory_.path() + "/home", StorageRouter::Make()));
  const std::shared_ptr<Catalog> catalog_ =
      Must(catalogs_.GetCatalog(std::string(kDefaultCatalog)));
  TableContext context_{.storage = catalogs_.storage()};
  std::unique_ptr<Connector> connector_;
  std::string log_;
};

}  // namespace inlet::files
