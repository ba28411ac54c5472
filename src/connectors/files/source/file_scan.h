#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "connectors/files/file_table.h"

namespace inlet::files {

/// A FileScan holds what a query reads of a table. Immutable.
struct FileScan {
  FileTable table;
  ScanRequest request;
  std::optional<Duration> monitor_interval;
  /// Takes a file's URI. Null if every file is read.
  std::function<bool(std::string_view)> path_filter;
};

std::unique_ptr<SplitEnumerator> MakeFileEnumerator(std::shared_ptr<const FileScan> scan);
std::unique_ptr<SourceReader> MakeFileReader(std::shared_ptr<const FileScan> scan,
                                             const ReadContext& context);

}  // namespace inlet::files
