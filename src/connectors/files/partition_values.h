// Partition values between their columns and their text in directory names and catalogs.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "connectors/files/file_table.h"

namespace inlet::files {

/// Returns the text of one row of the partition column with this index.
std::string FormatPartitionValue(const FileTable& table, size_t key, const arrow::Array& column,
                                 int64_t row);

/// Returns one row for each partition, with a column for each key in its declared type.
Result<BatchPtr> ParsePartitionValues(const FileTable& table,
                                      const std::vector<PartitionValues>& partitions);

/// Fails for a partition that the table's file system or metastore would refuse.
Status CheckPartitionValues(const FileTable& table, const PartitionValues& values);

}  // namespace inlet::files
