#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "connectors/connector.h"
#include "formats/format.h"

namespace inlet::files {

/// PartitionValues holds one text for each partition key, not escaped. An unpartitioned table is
/// one partition with none.
using PartitionValues = std::vector<std::string>;

/// A FileTable holds what sources and sinks need to know of a filesystem table or a Hive table.
struct FileTable {
  TableName name;
  std::string location;
  std::shared_ptr<Storage> storage;
  std::shared_ptr<const Format> format;
  /// What the files hold: the columns that are not partition keys.
  Fields data_columns;
  Fields partition_columns;
  /// The partition value that stands for NULL and for the empty string.
  std::string default_partition;
  Properties options;
  /// Set for Hive tables only.
  std::shared_ptr<Catalog> catalog;
  std::optional<HiveStorage> hive;

  bool is_partitioned() const { return !partition_columns.empty(); }
  std::vector<std::string> partition_keys() const;
  /// `dt=2026-03-01/hr=09`.
  std::string PartitionName(const PartitionValues& values) const;
  /// Returns where a partition is, unless the catalog gives it a location of its own.
  std::string PartitionDirectory(const PartitionValues& values) const;
};

/// These check the table's options. `columns` are its physical columns.
Result<FileTable> DescribeFilesystemTable(const TableContext& context, const Fields& columns);
Result<FileTable> DescribeHiveTable(const TableContext& context, const Fields& columns);

/// Returns the format of a Hive table, or of one of its partitions.
Result<std::shared_ptr<const Format>> MakeHiveFormat(const HiveStorage& storage,
                                                     const Properties& table_options);

}  // namespace inlet::files
