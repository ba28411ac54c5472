#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/files/file_table.h"
#include "connectors/files/source/partition_order.h"

namespace inlet::files {

/// A FileScan holds what a query reads of a table. Immutable.
struct FileScan {
  enum class OnRewrite { kFail, kSkip, kRead };

  FileTable table;
  ScanRequest request;
  std::optional<Duration> monitor_interval;
  /// Takes a file's URI. Null if every file is read.
  std::function<bool(std::string_view)> path_filter;
  /// Set for a Hive table with `streaming-source.enable`.
  std::optional<PartitionOrder> order;
  OnRewrite on_rewrite = OnRewrite::kFail;
  /// A lookup keeps no position, so it can start again when a file is replaced under it.
  bool is_lookup = false;
  bool reads_latest_partition = false;

  bool is_hive_stream() const { return table.hive && monitor_interval; }

  /// Removes the partitions that the query's conditions rule out.
  Status Prune(std::vector<Partition>* partitions) const;
  /// Returns the files to read in a partition's location, by name.
  Result<std::vector<FileInfo>> ListFiles(const std::string& location) const;
  /// Adds the splits of one file.
  Status AddRanges(const FileInfo& file, const Partition& partition,
                   std::vector<Split>* splits) const;
};

/// Makes the enumerator of any scan but a Hive stream.
std::unique_ptr<SplitEnumerator> MakeFileEnumerator(std::shared_ptr<const FileScan> scan);
std::unique_ptr<SplitEnumerator> MakeHiveStreamEnumerator(std::shared_ptr<const FileScan> scan);
std::unique_ptr<SourceReader> MakeFileReader(std::shared_ptr<const FileScan> scan,
                                             const ReadContext& context);

}  // namespace inlet::files
