#include "connectors/files/files_connector.h"

#include "base/log.h"
#include "base/text.h"
#include "connectors/files/file_table.h"
#include "connectors/files/files_options.h"
#include "connectors/files/sink/file_sink.h"
#include "connectors/files/source/file_source.h"

namespace inlet {
namespace files {
namespace {

class FilesystemConnector : public Connector {
 public:
  std::string name() const override { return "filesystem"; }
  std::string summary() const override {
    return "Reads and writes files under a path, with partitions as key=value directories.";
  }
  OptionList options() const override { return FilesystemOptions(); }

  Result<std::vector<MetadataKey>> ListMetadata(const TableContext&) const override {
    return FileMetadataKeys();
  }

  Result<std::shared_ptr<const Source>> MakeSource(const TableContext& context,
                                                   const ScanRequest& request) const override {
    ARROW_ASSIGN_OR_RAISE(FileTable table, DescribeFilesystemTable(
                                               context, PhysicalColumns(context.table.definition)));
    return MakeFileSource(std::move(table), context, request);
  }

  Result<Lookup> MakeLookup(const TableContext& context,
                            const LookupRequest& request) const override {
    ARROW_ASSIGN_OR_RAISE(FileTable table, DescribeFilesystemTable(
                                               context, PhysicalColumns(context.table.definition)));
    return MakeFileLookup(std::move(table), context, request.scan);
  }

  Result<std::shared_ptr<const Sink>> MakeSink(const TableContext& context,
                                               const WriteRequest& request) const override {
    ARROW_ASSIGN_OR_RAISE(FileTable table, DescribeFilesystemTable(context, request.columns));
    return MakeFileSink(std::move(table), context, request);
  }
};

bool IsSourceKey(std::string_view key) {
  return key.starts_with("streaming") || key.starts_with("lookup.") ||
         key.starts_with("inlet.streaming");
}

bool IsSinkKey(std::string_view key) { return !IsSourceKey(key); }

// TBLPROPERTIES also hold what other engines keep there, so only keys that look like ours count.
void WarnOfMisspeltKeys(const FileTable& table, bool (*is_relevant)(std::string_view)) {
  OptionList known = HiveOptions();
  known.insert(known.end(), CommonTableOptions().begin(), CommonTableOptions().end());
  std::vector<std::string> names;
  for (const OptionSpec* option : known) names.push_back(option->name);

  Properties suspects;
  for (const auto& [key, entry] : table.options.entries()) {
    if (!is_relevant(key) || key.starts_with("parquet.") || key.starts_with("orc.") ||
        key.starts_with("avro."))
      continue;
    const bool in_family = key.starts_with("sink.partition") || key.starts_with("sink.rolling") ||
                           key.starts_with("partition.time") || key.starts_with("inlet.") ||
                           key.starts_with("streaming-source.") || key.starts_with("lookup.");
    if (in_family || !DidYouMean(key, names).empty()) suspects.Set(key, "", entry.key_span);
  }
  for (const Status& error : suspects.UnknownKeys(known, "Hive table " + table.name.ToString())) {
    LogWarning("{}", error.message());
  }
}

class HiveConnector : public Connector {
 public:
  std::string name() const override { return "hive"; }
  std::string summary() const override {
    return "Reads and writes a Hive table; its options go in TBLPROPERTIES.";
  }
  OptionList options() const override { return HiveOptions(); }

  Result<SourceInfo> DescribeSource(const TableContext& context) const override {
    ARROW_ASSIGN_OR_RAISE(const FileTable table,
                          DescribeHiveTable(context, PhysicalColumns(context.table.definition)));
    WarnOfMisspeltKeys(table, IsSourceKey);
    return Connector::DescribeSource(context);
  }

  Result<std::shared_ptr<const Source>> MakeSource(const TableContext& context,
                                                   const ScanRequest& request) const override {
    ARROW_ASSIGN_OR_RAISE(FileTable table,
                          DescribeHiveTable(context, PhysicalColumns(context.table.definition)));
    return MakeFileSource(std::move(table), context, request);
  }

  Result<Lookup> MakeLookup(const TableContext& context,
                            const LookupRequest& request) const override {
    ARROW_ASSIGN_OR_RAISE(FileTable table,
                          DescribeHiveTable(context, PhysicalColumns(context.table.definition)));
    WarnOfMisspeltKeys(table, IsSourceKey);
    return MakeFileLookup(std::move(table), context, request.scan);
  }

  Result<std::shared_ptr<const Sink>> MakeSink(const TableContext& context,
                                               const WriteRequest& request) const override {
    ARROW_ASSIGN_OR_RAISE(FileTable table, DescribeHiveTable(context, request.columns));
    if (table.hive->bucket_count > 0 ||
        table.options.GetText("spark.sql.sources.schema.numBuckets")) {
      return Error(
          "writing to a bucketed table, such as {}, is not supported; use a table without "
          "CLUSTERED BY",
          table.name.ToString());
    }
    WarnOfMisspeltKeys(table, IsSinkKey);
    return MakeFileSink(std::move(table), context, request);
  }
};

}  // namespace
}  // namespace files

std::unique_ptr<Connector> MakeFilesystemConnector() {
  return std::make_unique<files::FilesystemConnector>();
}

std::unique_ptr<Connector> MakeHiveConnector() { return std::make_unique<files::HiveConnector>(); }

const OptionList& FilesSettings() { return files::SessionOptions(); }

}  // namespace inlet
